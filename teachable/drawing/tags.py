"""Text on a coloured ground, placed beside a thing and clear of other text."""

from __future__ import annotations

from typing import NamedTuple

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

    def overlaps(self, other: Rectangle) -> bool:
        return (
            -self.width < self.left - other.left < other.width
            and -self.height < self.top - other.top < other.height
        )


class Tags:
    """Writes on an (H, W, 3) picture, in letters that are `size` pixels high."""

    def __init__(self, image: np.ndarray, size: int) -> None:
        self._image = image
        self._size = size
        self._taken: list[Rectangle] = []

    def caption(self, text: str) -> None:
        """Write in the lower left corner."""
        letters = lettering(text, self._size)
        top = max(len(self._image) - len(letters), 0)
        self._write(letters, Rectangle(0, top, *letters.shape[::-1]), PAPER, INK)

    def tag(self, text: str, item: Rectangle, color: Color) -> None:
        """Write above the item, or else below it or across it: wherever that covers the fewest others."""
        letters = lettering(_shortened(text), self._size)
        (height, width), (rows, columns, _) = letters.shape, self._image.shape
        left = max(min(item.left + (item.width - width) // 2, columns - width), 0)
        below = item.top + item.height + 1
        across = range(item.top, item.top + item.height, height // 2)
        tops = (item.top - height - 1, below, *across, item.top - 2 * height - 2, below + height + 1)
        places = [Rectangle(left, max(min(top, rows - height), 0), width, height) for top in tops]
        self._write(letters, min(places, key=lambda place: sum(map(place.overlaps, self._taken))), INK, color)

    def _write(self, letters: np.ndarray, place: Rectangle, ink: Color, paper: Color) -> None:
        self._taken.append(place)
        window = self._image[place.top : place.top + place.height, place.left : place.left + place.width]
        window[:] = paper + letters[: window.shape[0], : window.shape[1], None] * np.subtract(ink, paper)


def _shortened(text: str) -> str:
    """Keep both ends of a long text, since an id comes first and a confidence last."""
    half = MAX_TAG_LETTERS // 2
    return text if len(text) <= MAX_TAG_LETTERS else f"{text[:half]}…{text[1 - half :]}"
