"""A frame with its objects outlined and named."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import cv2
import numpy as np

from object_views import Frame, View
from teachable.drawing.lettering import lettering
from teachable.drawing.projection import Projection, relief

Color = tuple[int, int, int]

PALETTE: tuple[Color, ...] = (
    (255, 214, 10),
    (64, 224, 255),
    (255, 138, 200),
    (126, 240, 110),
    (255, 166, 77),
    (190, 168, 255),
    (130, 255, 214),
    (255, 150, 140),
)
INK, PAPER = (16, 16, 20), (255, 255, 255)
MAX_TAG_LETTERS = 40


class _Place(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    def overlaps(self, other: _Place) -> bool:
        return (
            -self.width < self.left - other.left < other.width
            and -self.height < self.top - other.top < other.height
        )


def annotate(frame: Frame, items: Sequence[tuple[str, View]], caption: str = "") -> np.ndarray:
    """Return an (H, W, 3) uint8 RGB picture of `frame`, with each view outlined and tagged with its text.

    An organised frame keeps its size, and any other is drawn as the sensor saw it. Views must be in the
    frame's axes; they may be thinned.
    """
    projection = Projection.of(frame.points)
    image = _backdrop(frame, projection)
    size = max(10, projection.height // 34)
    outlined = []
    for (text, view), color in zip(items, cycle(PALETTE)):
        if view.points is not None and len(pixels := projection.pixels(view.points)):
            outlined.append((text, color, _outline(image, pixels, color)))

    taken = []
    if caption:
        letters = lettering(caption, size)
        taken.append(_Place(0, max(projection.height - len(letters), 0), *letters.shape[::-1]))
        _write(image, letters, taken[0], PAPER, INK)
    for text, color, place in outlined:
        if text:
            letters = lettering(_shortened(text), size)
            taken.append(_free_place(place, letters, taken, projection))
            _write(image, letters, taken[-1], INK, color)
    return image


def _backdrop(frame: Frame, projection: Projection) -> np.ndarray:
    if frame.points.ndim == 2:
        return projection.render(frame.points, frame.colors, dot=2)[0]
    if frame.colors is None:
        return relief(frame.points[..., np.abs(projection.matrix[2]).argmax()])
    return frame.colors.copy()


def _outline(image: np.ndarray, pixels: np.ndarray, color: Color) -> _Place:
    """Draw round (N, 2) pixels, bridging the gaps that thinning left between them.

    Returns where the largest piece is, so that a stray speck does not draw the tag away.
    """
    place = _Place(*cv2.boundingRect(pixels))
    gap = int(np.sqrt(place.width * place.height / len(pixels))) + 1
    corner = np.array(place[:2]) - gap - 1
    mask = np.zeros((place.height + 2 * gap + 2, place.width + 2 * gap + 2), np.uint8)
    mask[pixels[:, 1] - corner[1], pixels[:, 0] - corner[0]] = 1
    closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((2 * gap + 1, 2 * gap + 1), np.uint8))
    contours, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=corner.tolist())
    smooth = [cv2.approxPolyDP(contour, 1.0, closed=True) for contour in contours]
    cv2.polylines(image, smooth, True, color, 1 if len(image) < 400 else 2, cv2.LINE_AA)
    return _Place(*cv2.boundingRect(max(contours, key=cv2.contourArea)))


def _shortened(text: str) -> str:
    """Keep both ends of a long text, since an id comes first and a confidence last."""
    half = MAX_TAG_LETTERS // 2
    return text if len(text) <= MAX_TAG_LETTERS else f"{text[:half]}…{text[1 - half :]}"


def _free_place(item: _Place, letters: np.ndarray, taken: list[_Place], picture: Projection) -> _Place:
    """Above the item, or else below it or across it: wherever the tag covers the fewest others."""
    height, width = letters.shape
    left = max(min(item.left + (item.width - width) // 2, picture.width - width), 0)
    tops = (
        item.top - height - 1,
        item.top + item.height + 1,
        *range(item.top, item.top + item.height, height // 2),
    )
    places = [_Place(left, max(min(top, picture.height - height), 0), width, height) for top in tops]
    return min(places, key=lambda place: sum(map(place.overlaps, taken)))


def _write(image: np.ndarray, letters: np.ndarray, place: _Place, ink: Color, paper: Color) -> None:
    window = image[place.top : place.top + place.height, place.left : place.left + place.width]
    window[:] = paper + letters[: window.shape[0], : window.shape[1], None] * np.subtract(ink, paper)
