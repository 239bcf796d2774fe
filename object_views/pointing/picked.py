"""The things that were cut out by pointing, followed from frame to frame by their pictures."""

from __future__ import annotations

from collections.abc import Callable, Collection

import cv2
import numpy as np

from object_views.crop import Crop
from object_views.grid.grid import Grid
from object_views.pointing.cutting import region_of, view_of
from object_views.pointing.pointer import Pointer, cells_of
from object_views.pointing.regions import is_background, thing_like
from object_views.segmentation.finder import Segmentation
from object_views.settings import ViewSettings
from object_views.tracking.tracker import MEMORY_FRAMES, MEMORY_SECONDS
from object_views.view import View

MAX_PICKED = 8
"""Each costs a frame about a millisecond, so one more takes the place of the oldest."""
RIM = 3
"""So many cells round a region are part of its picture, since its outline is often all that shows."""
REACH = 24
"""How many cells a region may move from one frame to the next."""
FOUND, RENEW = 0.65, 0.85
"""From the first correlation up, a picture is found again. Below the second it has aged, and is replaced."""


class PickedThings:
    """Keeps each thing's id for as long as its picture is found, or hidden only briefly."""

    def __init__(self, new_id: Callable[[], int]) -> None:
        self._new_id = new_id
        self._regions: dict[int, FollowedRegion] = {}
        self._last_seen: dict[int, tuple[float, int]] = {}
        self._frames = 0

    def pick(self, pointer: Pointer, found: Segmentation, settings: ViewSettings) -> dict[int, View]:
        """Cut out what is pointed at, and return its view by its id; nothing if there is none."""
        return self._keep(region_of(pointer, found, settings), found)

    def pick_mask(self, mask: Crop, drawn_on: Grid, found: Segmentation, max_size: float) -> dict[int, View]:
        """As `pick`, for a mask that was drawn on this frame or an earlier one."""
        region = cells_of(mask, drawn_on)
        if region is not None and drawn_on is not found.grid:
            region = FollowedRegion(region, drawn_on).find(found.grid)
        if region is None or is_background(region, found, max_size):
            return {}
        return self._keep(region, found)

    def _keep(self, region: np.ndarray | None, found: Segmentation) -> dict[int, View]:
        if region is None or (view := view_of(region, found)) is None:
            return {}
        key = self._new_id()
        self._regions[key] = FollowedRegion(region, found.grid)
        self._last_seen[key] = found.grid.frame.stamp, self._frames
        self.drop(list(self._regions)[:-MAX_PICKED])
        return {key: view}

    def follow(self, found: Segmentation) -> dict[int, View]:
        """Return the views of those that are in the next frame."""
        stamp, views = found.grid.frame.stamp, {}
        self._frames += 1
        for key, (seen_at, seen_in) in list(self._last_seen.items()):
            missed = self._frames - 1 - seen_in
            if stamp < seen_at or missed > MEMORY_FRAMES or (missed and stamp - seen_at > MEMORY_SECONDS):
                self.drop([key])
            elif (region := self._regions[key].find(found.grid)) is not None:
                self._last_seen[key] = stamp, self._frames
                if (thing := thing_like(region, found.outlines.labels)) is not None:
                    region, self._regions[key] = thing, FollowedRegion(thing, found.grid)
                if view := view_of(region, found):
                    views[key] = view
        return views

    def drop(self, keys: Collection[int]) -> None:
        for key in self._regions.keys() & keys:
            del self._regions[key], self._last_seen[key]


def is_covered(view: View, others: Collection[View]) -> bool:
    """Tell whether most of a view's points are in `others`, which were cut from the same frame."""
    taken = [other.indices for other in others if other.indices is not None]
    if not taken or view.indices is None:
        return False
    return bool(np.isin(view.indices[:: 1 + len(view) // 100], np.concatenate(taken)).mean() > 0.5)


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
