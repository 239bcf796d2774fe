"""A memory's contexts and object map."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from context_learner import ContextSettings
from teachable.drawing import map_picture
from teachable.memory.category_table import CategoryTable
from teachable.places.stored_map import StoredMap
from teachable.places.wording import describe_misplaced
from teachable.recognition.stored_contexts import StoredContexts
from teachable.report.gallery import data_uri
from teachable.results import ContextInfo


class Places(NamedTuple):
    """`picture` is a data URI, or empty where there are no `things`. `misplaced` holds sentences."""

    contexts: list[ContextInfo]
    things: int
    picture: str
    misplaced: list[str]


def read_places(folder: Path, table: CategoryTable, settings: ContextSettings) -> Places:
    """Read them under today's labels, also those that changed while their nodes were down."""
    with (
        closing(StoredContexts(folder, settings, read_only=True)) as contexts,
        closing(StoredMap(folder, read_only=True)) as stored_map,
    ):
        contexts.follow(table)
        stored_map.follow(table)
        contexts.publish(stored_map.use_context_model)
        stored_map.use_contexts(contexts.contexts)
        entries = stored_map.entries()
        misplaced = stored_map.misplaced() if entries else []
        picture = data_uri(Image.fromarray(map_picture(entries, misplaced)), lossless=True) if entries else ""
        return Places(
            contexts.list_contexts(), len(entries), picture, list(map(describe_misplaced, misplaced))
        )
