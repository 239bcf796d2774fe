"""The categories, with pictures of their views."""

from __future__ import annotations

import base64
import io
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from object_views import View
from teachable.drawing import portrait
from teachable.errors import DamagedError, ErrorCode, RequestError
from teachable.memory.lessons import StoredLessons
from teachable.readers.folders import natural_order
from teachable.terminal.progress import progress

MAX_PICTURES_EACH = 6
PICTURE_SIDE = 96
PICTURE_BUDGET = 3000
"""Keeps the page to a few megabytes. Every category gets one picture, however many there are."""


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
