"""Following a region that segmentation does not find, by its picture."""

from __future__ import annotations

import cv2
import numpy as np

from object_views.grid.grid import Grid

RIM = 3
"""So many cells round a region are part of its picture, since its outline is often all that shows."""
REACH = 24
"""How many cells a region may move from one frame to the next."""
FOUND, RENEW = 0.65, 0.85
"""From the first correlation up, a picture is found again. Below the second it has aged, and is replaced."""


class FollowedRegion:
    """Finds some cells again in later frames, by template matching. Their outline keeps its shape."""

    def __init__(self, region: np.ndarray, grid: Grid) -> None:
        rimmed = cv2.dilate(region.view(np.uint8), np.ones((2 * RIM + 1,) * 2, np.uint8))
        self._left, self._top, self._width, self._height = cv2.boundingRect(rimmed)
        self._region, self._rimmed = region[self._window()], rimmed[self._window()] > 0
        self._template = grid.picture[self._window()].copy()

    def find(self, grid: Grid) -> np.ndarray | None:
        """Return the (h, w) cells in a new frame; None if nothing near looks like them."""
        image, left, top = grid.picture, max(self._left - REACH, 0), max(self._top - REACH, 0)
        near = image[top : self._top + self._height + REACH, left : self._left + self._width + REACH]
        if near.shape[0] < self._height or near.shape[1] < self._width:
            return None
        across, down = cv2.minMaxLoc(cv2.matchTemplate(near, self._template, cv2.TM_CCOEFF_NORMED))[3]
        seen = near[down : down + self._height, across : across + self._width]
        # The region alone decides: a patterned table would match just as well with the thing gone.
        now, before = (np.ascontiguousarray(part[self._rimmed][None]) for part in (seen, self._template))
        correlation = cv2.matchTemplate(now, before, cv2.TM_CCOEFF_NORMED).item()
        if correlation < FOUND:
            return None
        self._left, self._top = left + across, top + down
        if correlation < RENEW:
            self._template = seen.copy()
        region = np.zeros(image.shape[:2], bool)
        region[self._window()] = self._region
        return region

    def _window(self) -> tuple[slice, slice]:
        return np.s_[self._top : self._top + self._height, self._left : self._left + self._width]
