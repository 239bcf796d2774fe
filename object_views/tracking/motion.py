"""How the picture moved between two frames, by dense optical flow."""

from __future__ import annotations

from functools import cached_property

import cv2
import numpy as np

from object_views.grid.grid import Grid

COLOR_CHANGE, COLOR_SIDE = 24, 2
"""The scene has changed where a square of cells, of the second side, has by the first number of levels."""
DEPTH_CHANGE, DEPTH_SIDE = 0.02, 4
"""The same for depth, in metres at one metre. It grows with the square of the depth."""
MIN_SIDE = 64
"""The flow needs so many cells a side."""
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Motion:
    """Takes images of an earlier frame's cells to where those cells are now."""

    def __init__(self, before: Grid, now: Grid) -> None:
        self._before, self._now = before, now
        height, width = now.cells.depth.shape
        flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        flow.setFinestScale(1)
        flow.setPatchStride(6)
        greys = [cv2.cvtColor(grid.picture, cv2.COLOR_RGB2GRAY) for grid in (now, before)]
        self._source: np.ndarray = flow.calc(greys[0], greys[1], None)  # type: ignore[call-overload]
        self._shift = np.rint(np.median(self._source[::8, ::8], axis=(0, 1))).astype(int)
        self._source[..., 0] += np.arange(width, dtype=np.float32)
        self._source[..., 1] += np.arange(height, dtype=np.float32)[:, None]

    @classmethod
    def between(cls, before: Grid, now: Grid) -> Motion | None:
        """Return None if the two are not laid out alike."""
        layouts = {
            (grid.cells.depth.shape, grid.frame.colors is None, grid.colored_holes) for grid in (before, now)
        }
        return cls(before, now) if len(layouts) == 1 and min(now.cells.depth.shape) >= MIN_SIDE else None

    def carry(self, image: np.ndarray, interpolation: int = cv2.INTER_NEAREST, coarse: int = 1) -> np.ndarray:
        """Move an image whose values stand for `coarse` cells a side."""
        source = self._source if coarse == 1 else self._source[::coarse, ::coarse] / coarse
        return cv2.remap(image, source, None, interpolation, borderMode=cv2.BORDER_REPLICATE)

    @cached_property
    def changed(self) -> np.ndarray:
        """(h, w) where the motion does not explain the new frame, as where a thing has come or gone."""
        before, now = self._before.cells, self._now.cells
        red, green, blue = cv2.split(_excess(self.carry(before.colors), now.colors))
        depth = self.carry(before.depth)
        near = cv2.min(depth, now.depth)
        measured = near > 0
        repainted = (cv2.max(cv2.max(red, green), blue) > COLOR_CHANGE) & (measured | self._now.colored_holes)
        gaps = now.depth - depth
        sample = gaps[::8, ::8][measured[::8, ::8]]
        approach = np.median(sample) if len(sample) else 0
        moved = measured & (abs(gaps - approach) > DEPTH_CHANGE * cv2.max(near * near, 0.5) + abs(approach))
        return _squares(repainted, COLOR_SIDE) | _squares(moved, DEPTH_SIDE)

    @cached_property
    def unseen(self) -> np.ndarray:
        """(h, w) the strips that have come into the picture. The flow within them means nothing."""
        (across, down), (height, width) = self._shift, self._source.shape[:2]
        unseen = np.ones((height, width), bool)
        unseen[max(-down, 0) : height - max(down, 0), max(-across, 0) : width - max(across, 0)] = False
        return unseen


def _excess(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """By how much one image is brighter than anything within a cell of the same place in the other."""
    return cv2.max(*(cv2.subtract(a, cv2.dilate(b, _NEIGHBOURS)) for a, b in ((one, other), (other, one))))


def _squares(mask: np.ndarray, side: int) -> np.ndarray:
    return cv2.erode(mask.view(np.uint8), np.ones((side, side), np.uint8), borderValue=(0,)).view(bool)
