"""Text on a coloured ground, placed beside a thing and clear of other text."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from teachable.drawing.lettering import lettering

Color = tuple[int, int, int]

INK, PAPER = (16, 16, 20), (255, 255, 255)
MAX_TAG_LETTERS = 40


class Rectangle(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @property
    def center(self) -> tuple[int, int]:
        return self.left + self.width // 2, self.top + self.height // 2

    def overlaps(self, other: Rectangle) -> bool:
        return (
            -self.width < self.left - other.left < other.width
            and -self.height < self.top - other.top < other.height
        )


class Tags:
    """Writes on an (H, W, 3) picture, in letters that are `size` pixels high, and not over `kept_clear`."""

    def __init__(self, image: np.ndarray, size: int, kept_clear: Iterable[Rectangle] = ()) -> None:
        self._image = image
        self._size = size
        self._taken = list(kept_clear)
        self._written: list[tuple[np.ndarray, np.ndarray]] = []

    def caption(self, text: str) -> None:
        """Write in the lower left corner."""
        letters = lettering(text, self._size)
        top = max(len(self._image) - len(letters), 0)
        self._write(letters, Rectangle(0, top, *letters.shape[::-1]), PAPER, INK)

    def tag(self, text: str, item: Rectangle, color: Color) -> None:
        """Write above the item, or else below, across or off it: wherever that covers the fewest others."""
        letters = lettering(_shortened(text), self._size)
        (height, width), (rows, columns, _) = letters.shape, self._image.shape
        middle = item.left + (item.width - width) // 2
        above, below = item.top - height - 1, item.top + item.height + 1
        touching = [(middle, top) for top in (above, below, *range(item.top, below - 1, height // 2))]
        beside = (middle, item.left - width - 2, item.left + item.width + 2)
        steps = range(0, 4 * (height + 2), height + 2)
        farther = [(left, top) for step in steps for top in (above - step, below + step) for left in beside]
        places = [
            Rectangle(max(min(left, columns - width), 0), max(min(top, rows - height), 0), width, height)
            for left, top in touching + farther
        ]
        place = min(places, key=lambda place: sum(map(place.overlaps, self._taken)))
        if places.index(place) >= len(touching):
            self._line(place.center, item.center, color)
        self._write(letters, place, INK, color)

    def _line(self, start: tuple[int, int], end: tuple[int, int], color: Color) -> None:
        """It passes under the tags that are there already."""
        cv2.line(self._image, start, end, color, 1, cv2.LINE_AA)
        for window, pixels in self._written:
            window[:] = pixels

    def _write(self, letters: np.ndarray, place: Rectangle, ink: Color, paper: Color) -> None:
        self._taken.append(place)
        window = self._image[place.top : place.top + place.height, place.left : place.left + place.width]
        window[:] = paper + letters[: window.shape[0], : window.shape[1], None] * np.subtract(ink, paper)
        self._written.append((window, window.copy()))


def _shortened(text: str) -> str:
    """Keep both ends of a long text, since an id comes first and a confidence last."""
    half = MAX_TAG_LETTERS // 2
    return text if len(text) <= MAX_TAG_LETTERS else f"{text[:half]}…{text[1 - half :]}"
