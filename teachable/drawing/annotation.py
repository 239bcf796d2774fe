"""A frame with its objects outlined and named."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle

import cv2
import numpy as np

from object_views import Frame, View
from teachable.drawing.projection import Projection, relief
from teachable.drawing.tags import Color, Rectangle, Tags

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


def annotate(frame: Frame, items: Sequence[tuple[str, View]], caption: str = "") -> np.ndarray:
    """Return an (H, W, 3) uint8 RGB picture of `frame`, with each view outlined and tagged with its text.

    An organised frame keeps its size, and any other is drawn as the sensor saw it. Views must be in the
    frame's axes; they may be thinned.
    """
    projection = Projection.of(frame.points)
    image = _backdrop(frame, projection)
    outlined = []
    for (text, view), color in zip(items, cycle(PALETTE)):
        if view.points is not None and len(pixels := projection.pixels(view.points)):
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
