"""Views of a stream of frames, which mostly show what the one before did."""

from __future__ import annotations

import cv2
import numpy as np

from object_views.frame import Frame
from object_views.segmentation.finder import Segmentation, segment, views_of
from object_views.segmentation.from_masks import views_of_masks
from object_views.segmentation.masks import Masks
from object_views.segmentation.step1_grid.grid import Grid
from object_views.segmentation.step1_grid.gridding import GriddedFrame, lay_on_grid
from object_views.settings import ViewSettings
from object_views.view import View

REFRESH_SECONDS = 0.25
"""A still scene is segmented anew after this long."""
COLOR_CHANGE, COLOR_SIDE = 24, 2
"""The scene has changed where a square of cells, of the second side, has by the first number of levels."""
DEPTH_CHANGE, DEPTH_SIDE = 0.02, 5
"""The same for depth, in metres at one metre. It grows with the square of the depth."""
MAX_CHANGES = 8
"""So many such squares are noise."""


class VideoSegmenter:
    """As `find_views`, but while nothing moves, it cuts each frame along the outlines of an earlier one.

    That takes about a third of the time, and noise cannot make a still thing come and go.

    Attributes:
        last: The last frame and its segmentation; None if it showed nothing, or the rules did not segment it.
    """

    def __init__(self) -> None:
        self.last: tuple[GriddedFrame, Segmentation] | None = None
        self._settings, self._stamp = ViewSettings(), 0.0

    def find_views(self, frame: Frame, settings: ViewSettings, masks: Masks | None = None) -> list[View]:
        """Return the views of the next frame."""
        before, self.last = self.last, None
        if masks is not None or settings.segmenter == "network":
            return views_of_masks(frame, masks, settings)
        if (gridded := lay_on_grid(frame, settings.min_range)) is None:
            return []
        reusable = 0 < frame.stamp - self._stamp < REFRESH_SECONDS and settings == self._settings
        if before and reusable and _is_unchanged(before[0].grid, gridded.grid, settings.max_range):
            # The depths of the segmented grid tell a thing's points from those behind it.
            gridded, found = gridded._replace(grid=before[0].grid), before[1]
        else:
            found, self._settings, self._stamp = segment(gridded, settings), settings, frame.stamp
        self.last = gridded, found
        return views_of(found, gridded, settings)


def _is_unchanged(before: Grid, now: Grid, max_range: float) -> bool:
    layouts = [(grid.points.shape, grid.origin, grid.colored, grid.colored_holes) for grid in (before, now)]
    if layouts[0] != layouts[1]:
        return False
    old, new = (cv2.extractChannel(grid.points, 2) for grid in (before, now))
    near = cv2.min(old, new)
    if cv2.countNonZero(new) < 0.9 * cv2.countNonZero(old):
        return False
    measured = (near > 0) & (near < max_range)
    moved = measured & (cv2.absdiff(old, new) > DEPTH_CHANGE * cv2.max(near * near, 0.5))
    red, green, blue = cv2.split(cv2.absdiff(before.colors, now.colors))
    repainted = (cv2.max(cv2.max(red, green), blue) > COLOR_CHANGE) & (measured | now.colored_holes)
    return _squares(moved, DEPTH_SIDE) + _squares(repainted, COLOR_SIDE) <= MAX_CHANGES


def _squares(mask: np.ndarray, side: int) -> int:
    return cv2.countNonZero(cv2.erode(mask.view(np.uint8), np.ones((side, side), np.uint8)))
