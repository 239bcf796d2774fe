"""Reads a memory, and fills in the page."""

from __future__ import annotations

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np
from PIL import Image

from context_learner import ContextSettings
from object_views import View
from teachable.drawing import map_picture, portrait
from teachable.readers.files import natural_order
from teachable.report.word_maps import word_maps
from teachable_core.config.settings import Settings
from teachable_core.contexts.stored import StoredContexts
from teachable_core.errors import DamagedError, ErrorCode, RequestError
from teachable_core.memory.folder import LESSONS_FILE, memory_folder, write_private
from teachable_core.memory.lessons import StoredLessons
from teachable_core.memory.records import CategoryTable
from teachable_core.models import ModelClient
from teachable_core.objects.recognizer import Recognizer
from teachable_core.objects.words import StoredCodebook
from teachable_core.places.stored import StoredMap
from teachable_core.progress import progress
from teachable_core.results import ContextInfo, LabelReview, MapEntry, MisplacedEntry

MAX_WORD_EXAMPLES = 200
MAX_PICTURES_EACH = 6
PICTURE_SIDE = 96
REVIEW_BUDGET = 2000
PICTURE_BUDGET = 3000
"""Keeps the page to a few megabytes. Every category gets one picture, however many there are."""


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
        contexts, entries, misplaced = read_places(folder, store.table, settings.contexts)
        examples = [
            (store.table.labels.get(store.category_of(view_id) or 0, ""), view)
            for view_id, view in spread_views(store, store.view_ids(), MAX_WORD_EXAMPLES)
        ]
    picture = data_uri(Image.fromarray(map_picture(entries, misplaced)), lossless=True) if entries else ""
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
        confused=[review for review in read_reviews(folder, settings) if review.confused_with],
        codebook=codebook,
        word_maps=word_maps(codebook, settings.objects.method, examples) if codebook else [],
        context_count=len(contexts),
        context_tree=context_tree(contexts),
        places={
            "things": len(entries),
            "picture": picture,
            "misplaced": [entry.sentence for entry in misplaced],
        },
    )
    write_private(Path(path), page)


def read_places(
    folder: Path, table: CategoryTable, settings: ContextSettings
) -> tuple[list[ContextInfo], list[MapEntry], list[MisplacedEntry]]:
    """Read contexts and map under today's labels, also those that changed while their nodes were down."""
    with (
        closing(StoredContexts(folder, settings, read_only=True)) as contexts,
        closing(StoredMap(folder, read_only=True)) as stored_map,
    ):
        contexts.follow(table)
        stored_map.follow(table)
        contexts.publish(stored_map.use_context_model)
        stored_map.use_contexts(contexts.contexts)
        entries = stored_map.entries()
        return contexts.contexts.listed(), entries, stored_map.misplaced() if entries else []


def read_reviews(folder: Path, settings: Settings) -> list[LabelReview]:
    """Review every label, by as many of its views as `REVIEW_BUDGET` allows."""
    with closing(
        Recognizer(folder, settings.objects, read_only=True, models=ModelClient.of(settings.nodes))
    ) as recognizer:
        labels = sorted(recognizer.table.ids, key=natural_order)
        each = max(REVIEW_BUDGET // max(len(labels), 1), 2)
        return [recognizer.review_labels([label], each)[0] for label in progress(labels, "Reviewing")]


class ContextNode(NamedTuple):
    context: ContextInfo
    children: list[ContextNode]


def context_tree(contexts: Sequence[ContextInfo]) -> list[ContextNode]:
    """The contexts that have no parent, with those below them; on each level the most seen comes first."""
    nodes = {context.id: ContextNode(context, []) for context in contexts}
    roots: list[ContextNode] = []
    for node in sorted(nodes.values(), key=lambda node: -node.context.scenes):
        parent = nodes.get(node.context.parent_id)
        (parent.children if parent else roots).append(node)
    return roots


class Card(NamedTuple):
    """A category. `pictures` maps view ids to data URIs."""

    label: str
    view_count: int
    pictures: dict[int, str]


def cards(store: StoredLessons) -> list[Card]:
    table = store.table
    each = min(max(PICTURE_BUDGET // max(len(table.labels), 1), 1), MAX_PICTURES_EACH)
    made = []
    for label in progress(sorted(table.ids, key=natural_order), "Drawing the views"):
        category = table.ids[label]
        views = spread_views(store, store.view_ids(category), each)
        pictures = {key: data_uri(_picture(view)) for key, view in views}
        made.append(Card(label, table.view_counts[category], pictures))
    return made


def spread_views(store: StoredLessons, view_ids: list[int], most: int) -> Iterator[tuple[int, View]]:
    """Views from the oldest to the newest, without any that are damaged or were forgotten meanwhile."""
    for index in np.linspace(0, len(view_ids) - 1, min(most, len(view_ids))).round().astype(int):
        try:
            yield view_ids[index], store.view(view_ids[index])
        except RequestError as error:
            if error.code is not ErrorCode.UNKNOWN_ID and not isinstance(error, DamagedError):
                raise


def data_uri(picture: Image.Image, *, lossless: bool = False) -> str:
    file = io.BytesIO()
    picture.save(file, "WEBP", lossless=lossless, quality=75, method=2)
    return "data:image/webp;base64," + base64.b64encode(file.getvalue()).decode()


def _picture(view: View) -> Image.Image:
    """The camera's own crop where there is one, and otherwise a picture drawn from the points."""
    if view.crop is None or view.crop.image is None:
        return Image.fromarray(portrait(view, PICTURE_SIDE))
    photo = Image.fromarray(view.crop.image).convert("RGBA")
    square = Image.new("RGBA", (max(photo.size),) * 2)
    square.paste(photo, ((square.width - photo.width) // 2, (square.height - photo.height) // 2))
    return square.resize((PICTURE_SIDE, PICTURE_SIDE))
