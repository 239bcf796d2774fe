"""A frame with its objects outlined and named."""

from __future__ import annotations

import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import cycle
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from object_views import Frame, View
from teachable_core.drawing.projection import Projection, relief

Color = tuple[int, int, int]
INK, PAPER = (16, 16, 20), (255, 255, 255)
MAX_TAG_LETTERS = 40
USUAL_FONT = "DejaVuSans.ttf"
FIRST_UNUSUAL_CHARACTER = "\u0530"
"""The usual font has Latin, Greek and Cyrillic, which end here."""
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


@lru_cache(maxsize=512)
def lettering(text: str, size: int) -> np.ndarray:
    """(h, w) float32 coverage, from 0 to 1, of one line of text in a margin."""
    text = " ".join(text.split())
    font = _font(frozenset(letter for letter in text if letter >= FIRST_UNUSUAL_CHARACTER), size)
    if not isinstance(font, ImageFont.FreeTypeFont):
        text = text.encode("latin-1", "replace").decode("latin-1")  # All that Pillow's bitmap font has.
    margin = size // 3
    image = Image.new("L", (font.getmask(text).size[0] + 2 * margin + 1, size + 2 * margin))
    ImageDraw.Draw(image).text((margin, image.height / 2), text, fill=255, font=font, anchor="lm")
    return np.asarray(image, np.float32) / 255


@lru_cache(maxsize=64)
def _font(unusual: frozenset[str], size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    if unusual:
        with suppress(OSError, subprocess.SubprocessError):
            return ImageFont.truetype(_installed_font_with(unusual), size)
    with suppress(OSError):
        return ImageFont.truetype(USUAL_FONT, size)
    return ImageFont.load_default()


def _installed_font_with(letters: frozenset[str]) -> str:
    codes = " ".join(f"{ord(letter):x}" for letter in sorted(letters))
    command = ["fc-match", "--format=%{file}", f"sans:charset={codes}"]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=2).stdout


def annotate(frame: Frame, items: Sequence[tuple[str, View]], caption: str = "") -> np.ndarray:
    """Return an (H, W, 3) uint8 RGB picture of `frame`, with each view outlined and tagged with its text.

    An organised frame keeps its size, and any other is drawn as the sensor saw it. Views must be in the
    frame's axes; they may be thinned.
    """
    projection = Projection.of(frame.points)
    image = _backdrop(frame, projection)
    outlined = []
    for (text, view), color in zip(items, cycle(PALETTE)):
        if view.crop and frame.points.ndim == 3:  # A lens may bend the picture.
            pixels = np.argwhere(view.crop.mask)[:, ::-1] + (view.crop.left, view.crop.top)
            outlined.append((text, color, _outline(image, pixels.astype(np.int32, order="C"), color)))
        elif view.points is not None and len(pixels := projection.pixels(view.points)):
            outlined.append((text, color, _outline(image, pixels, color)))

    tags = Tags(image, max(10, projection.height // 34))
    if caption:
        tags.caption(caption)
    for text, color, place in outlined:
        if text:
            tags.tag(text, place, color)
    return image


def _backdrop(frame: Frame, projection: Projection) -> np.ndarray:
    if frame.points.ndim == 2:
        return projection.render(frame.points, frame.colors, dot=2)[0]
    if frame.colors is None:
        return relief(frame.points[..., np.abs(projection.matrix[2]).argmax()])
    return frame.colors.copy()


def _outline(image: np.ndarray, pixels: np.ndarray, color: Color) -> Rectangle:
    """Draw round (N, 2) pixels, bridging the gaps that thinning left between them.

    Returns where the largest piece is, so that a stray speck does not draw the tag away.
    """
    place = Rectangle(*cv2.boundingRect(pixels))
    gap = int(np.sqrt(place.width * place.height / len(pixels))) + 1
    corner = np.array(place[:2]) - gap - 1
    mask = np.zeros((place.height + 2 * gap + 2, place.width + 2 * gap + 2), np.uint8)
    mask[pixels[:, 1] - corner[1], pixels[:, 0] - corner[0]] = 1
    closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((2 * gap + 1, 2 * gap + 1), np.uint8))
    contours, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=corner.tolist())
    smooth = [cv2.approxPolyDP(contour, 1.0, closed=True) for contour in contours]
    cv2.polylines(image, smooth, True, color, 1 if len(image) < 400 else 2, cv2.LINE_AA)
    return Rectangle(*cv2.boundingRect(max(contours, key=cv2.contourArea)))
