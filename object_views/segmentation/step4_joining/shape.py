"""The measurements of one part by which it is judged to be an object, or a piece of one."""

from __future__ import annotations

from functools import cached_property

import cv2
import numpy as np

from object_views.segmentation.step3_parts.foreground import Foreground
from object_views.segmentation.step3_parts.parts import Parts

SAMPLES = 200
END_SHARE = 8
"""The lowest and the highest eighth of a part's points are its ends."""


class Shape:
    """One part. Measurements that need its points are taken when first asked for.

    Attributes:
        area: As the camera sees it, in square metres.
        thickness: Twice the area over the outline: the width of a rod, or half the side of a square.
        center, bottom, top: In the room's axes.
        raised: Whether it ends above its surface.
    """

    def __init__(self, foreground: Foreground, parts: Parts, part: int, raised: bool) -> None:
        self._foreground, self._cells = foreground, parts.cells(part)
        self.area, self.raised = float(parts.area[part]), raised
        self.thickness = 2 * (self.area * len(self._cells)) ** 0.5 / max(int(parts.outline[part]), 1)
        self.center = parts.center[part]
        self.bottom, self.top = float(parts.low[part, 2]), float(parts.high[part, 2])

    @property
    def lower_end(self) -> np.ndarray:
        """The lowest points, from the bottom up."""
        return self._points[: len(self._points) // END_SHARE + 1]

    @property
    def upper_end(self) -> np.ndarray:
        """The highest points."""
        return self._points[-(len(self._points) // END_SHARE + 1) :]

    @cached_property
    def width(self) -> float:
        """Seen from above, in metres."""
        return _width(self._points) + 1e-6

    def taper(self, end: np.ndarray) -> tuple[float, float]:
        """Return the width of an `end` seen from above: in metres, and as a share of the part's width."""
        width = _width(end)
        return width, width / self.width

    @cached_property
    def rod_axis(self) -> np.ndarray | None:
        """The direction of a part that is three times as long as wide, else None."""
        offsets = self._points - self.center
        _, spread, directions = cv2.eigen(offsets.T @ offsets)
        return directions[0] if spread[0, 0] > 3**2 * spread[1, 0] else None

    @cached_property
    def has_limbs(self) -> bool:
        """Whether the room shows through a tenth of the silhouette's convex hull."""
        pixels = np.column_stack(np.divmod(self._cells, self._foreground.width)[::-1]).astype(np.int32)
        kinds = self._foreground.kinds.reshape(-1, self._foreground.width)
        hull = cv2.fillConvexPoly(np.zeros(kinds.shape, np.uint8), cv2.convexHull(pixels), (1,))
        return bool(np.count_nonzero((kinds >= 0) & (hull > 0)) > len(pixels) / 10)

    @cached_property
    def _points(self) -> np.ndarray:
        points = self._foreground.placed.take(self._cells[:: 1 + len(self._cells) // SAMPLES], axis=0)
        return points.take(points[:, 2].argsort(), axis=0)


def _width(points: np.ndarray) -> float:
    x, y = points[:, 0], points[:, 1]
    return float(np.hypot(x.max() - x.min(), y.max() - y.min()))
