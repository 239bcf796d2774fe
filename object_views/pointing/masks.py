"""Pointing with the help of masks that a model has drawn."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from object_views.crop import Crop
from object_views.frame import Frame
from object_views.grid.grid import Grid
from object_views.pointing.pointer import NEAR_METRES, Pointer
from object_views.pointing.regions import MIN_CELLS
from object_views.view import View

AGREEMENT = 0.85
"""A mask shows an object that was found already if they overlap with this F."""


class Aim(NamedTuple):
    """A pointer with its frame and that frame's views, kept while a model looks at them."""

    pointer: Pointer
    frame: Frame
    views: Mapping[int, View]
    grid: Grid | None

    def in_picture(self) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None] | None:
        """Return the camera's picture, and either a pixel or a box in it; None if there is no picture."""
        pointer, points, colors = self.pointer, self.frame.points, self.frame.colors
        if colors is None or self.grid is None or not self.grid.is_image:
            return None
        if pointer.point is None:
            return colors, pointer.pixel, pointer.box
        offsets = points - pointer.point.astype(np.float32)
        squares = np.fmin(np.einsum("hwi,hwi->hw", offsets, offsets), np.inf)
        row, column = np.unravel_index(squares.argmin(), squares.shape)
        return (colors, np.array([column, row]), None) if squares.min() < NEAR_METRES**2 else None


def choose_with_masks(
    pointer: Pointer, views: Mapping[int, View], masks: Sequence[Crop]
) -> tuple[int | None, Crop | None]:
    """Return the id of the view that is meant, or else the mask to cut out, or neither."""
    key = pointer.choose(views)
    found = views[key].crop if key else None
    if not masks or (found and _overlap(found, masks[0]) > AGREEMENT):
        return key, None
    return None, masks[0]


def cells_of(mask: Crop, grid: Grid) -> np.ndarray | None:
    """Return the (h, w) cells under a mask; None for too few to follow."""
    shift = np.array([[1, 0, mask.left], [0, 1, mask.top]], float)
    cells = grid.to_cells(cv2.warpAffine(mask.mask.astype(np.float32), shift, grid.raster.shape[::-1])) >= 0.5
    return cells if cells.sum() >= MIN_CELLS else None


def _overlap(one: Crop, other: Crop) -> float:
    rows, columns = np.nonzero(one.mask)
    rows, columns = rows + one.top - other.top, columns + one.left - other.left
    inside = (rows >= 0) & (rows < other.mask.shape[0]) & (columns >= 0) & (columns < other.mask.shape[1])
    return float(2 * other.mask[rows[inside], columns[inside]].sum() / (len(rows) + other.mask.sum()))
