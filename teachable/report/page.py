"""Reads a memory, and fills in the page."""

from __future__ import annotations

from contextlib import closing
from datetime import datetime
from pathlib import Path

import jinja2

from teachable.config.settings import Settings
from teachable.memory import LESSONS_FILE, memory_folder
from teachable.memory.lessons import StoredLessons
from teachable.recognition.stored_codebook import StoredCodebook
from teachable.report.context_tree import context_tree
from teachable.report.gallery import cards, spread_views
from teachable.report.places import read_places
from teachable.report.word_maps import word_maps

MAX_WORD_EXAMPLES = 200


def write_report(memory_dir: str | Path, path: str | Path, settings: Settings | None = None) -> None:
    """Write the categories, map, contexts and codebook of a memory, which may be in use, to `path`.

    Args:
        settings: Which method's codebook and contexts to show; by default the default ones.
    """
    folder, settings = memory_folder(memory_dir), settings or Settings()
    with closing(StoredCodebook(folder, settings.objects, read_only=True)) as keeper:
        codebook = keeper.codebook
    with closing(StoredLessons(folder / LESSONS_FILE, read_only=True)) as store:
        categories = cards(store)
        places = read_places(folder, store.table, settings.contexts)
        examples = [
            (store.table.labels.get(store.category_of(view_id) or 0, ""), view)
            for view_id, view in spread_views(store, store.view_ids(), MAX_WORD_EXAMPLES)
        ]
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html").render(
        folder=folder,
        written=datetime.now().astimezone(),
        categories=categories,
        codebook=codebook,
        word_maps=word_maps(codebook, settings.objects.method, examples) if codebook else [],
        context_count=len(places.contexts),
        context_tree=context_tree(places.contexts),
        places=places,
    )
    Path(path).write_text(page, encoding="utf-8")
