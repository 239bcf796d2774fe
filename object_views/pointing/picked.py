"""The things that were cut out by pointing, from frame to frame."""

from __future__ import annotations

from collections.abc import Callable, Collection

import numpy as np

from object_views.crop import Crop
from object_views.grid.grid import Grid
from object_views.pointing.cutting import region_of, view_of
from object_views.pointing.following import FollowedRegion
from object_views.pointing.masks import cells_of
from object_views.pointing.pointer import Pointer
from object_views.pointing.regions import is_background, thing_like
from object_views.segmentation.finder import Segmentation
from object_views.settings import ViewSettings
from object_views.tracking.tracker import MEMORY_FRAMES, MEMORY_SECONDS
from object_views.view import View

MAX_PICKED = 8
"""Each costs a frame about a millisecond, so one more takes the place of the oldest."""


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
