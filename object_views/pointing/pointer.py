"""A pixel, a box or a point in a frame, and which view it means, also with a model's masks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from object_views.crop import Crop
from object_views.frame import Frame
from object_views.grid.grid import Grid
from object_views.pointing.regions import MIN_CELLS
from object_views.view import View

NEAR_PIXELS, NEAR_METRES = 4, 0.02
"""By how much a pixel, or a point, may miss its object."""
BOX_FIT, BOX_MARGINS = 0.75, (0, 4, 12)
"""A box means an object whose own, grown by one of these margins, overlaps it by this share of the union."""
AGREEMENT = 0.85
"""A mask shows an object that was found already if they overlap with this F."""


class PointingError(ValueError):
    """A pixel, box or point that cannot lie in the frame."""


@dataclass(frozen=True, eq=False)
class Pointer:
    """Exactly one of three ways to point. `Pointer.into` checks them against a frame.

    Attributes:
        pixel: (u, v) in the frame as the camera sent it.
        box: Left, top, right and bottom, in the same pixels. The last two lie just outside it.
        point: (x, y, z) in the axes of the frame's points.
    """

    pixel: np.ndarray | None = None
    box: np.ndarray | None = None
    point: np.ndarray | None = None

    @classmethod
    def into(
        cls,
        frame: Frame,
        pixel: Sequence[float] | None = None,
        box: Sequence[float] | None = None,
        point: Sequence[float] | None = None,
    ) -> Pointer:
        """Return a pointer into `frame`. A box may be dragged from any corner, and over the frame's edge."""
        if sum(given is not None for given in (pixel, box, point)) != 1:
            raise PointingError("Give exactly one of pixel, box and point.")
        if point is not None:
            return cls(point=_numbers("point", point, "x, y, z"))
        if frame.points.ndim != 3 or len(frame.points) == 1:
            raise PointingError("This cloud has no pixel layout. Give a point, or use the camera's images.")
        size = np.array(frame.points.shape[1::-1])
        outside = f"is outside the frame of {size[0]} × {size[1]} pixels."
        if pixel is not None:
            at = np.floor(_numbers("pixel", pixel, "u, v"))
            if (at < 0).any() or (at >= size).any():
                raise PointingError(f"The pixel {pixel} {outside}")
            return cls(pixel=at.astype(int))
        corners = _numbers("box", box, "left, top, right, bottom").reshape(2, 2)
        corners = np.rint(np.clip(np.sort(corners, axis=0), 0, size)).astype(int)
        if (corners[0] == corners[1]).any():
            raise PointingError(f"The box {box} is empty, or {outside}")
        return cls(box=corners.ravel())

    def choose(self, views: Mapping[int, View]) -> int | None:
        """Return the id of the view that is pointed at, if any. Of two at one spot, it is the smaller."""
        misses = {key: (self._miss(view), len(view)) for key, view in views.items()}
        return min((key for key in misses if misses[key][0] <= 1), key=misses.__getitem__, default=None)

    def _miss(self, view: View) -> float:
        """Return by how much a view is missed, as a share of what is allowed."""
        if self.point is not None and view.points is not None:
            return float(np.linalg.norm(view.points - self.point, axis=1).min()) / NEAR_METRES
        if view.crop is None:
            return np.inf
        if self.box is not None:
            grown = (view.crop.bounds + margin * np.array([-1, -1, 1, 1]) for margin in BOX_MARGINS)
            return (1 - max(_overlap(self.box, bounds) for bounds in grown)) / (1 - BOX_FIT)
        assert self.pixel is not None
        offsets = np.argwhere(view.crop.mask)[:, ::-1] + (view.crop.left, view.crop.top) - self.pixel
        return float(np.abs(offsets).max(axis=1).min()) / NEAR_PIXELS


def _numbers(name: str, values: object, parts: str) -> np.ndarray:
    try:
        numbers = np.array(values, float).reshape(parts.count(",") + 1)
    except (TypeError, ValueError):
        numbers = np.array(np.nan)
    if not np.isfinite(numbers).all():
        raise PointingError(f"The {name} is {values!r}. Give it as the numbers {parts}.")
    return numbers


def _overlap(one: np.ndarray, other: np.ndarray) -> float:
    common = np.maximum(np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2]), 0).prod()
    return float(common / ((one[2:] - one[:2]).prod() + (other[2:] - other[:2]).prod() - common))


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
    if not masks or (found and _mask_overlap(found, masks[0]) > AGREEMENT):
        return key, None
    return None, masks[0]


def cells_of(mask: Crop, grid: Grid) -> np.ndarray | None:
    """Return the (h, w) cells under a mask; None for too few to follow."""
    shift = np.array([[1, 0, mask.left], [0, 1, mask.top]], float)
    cells = grid.to_cells(cv2.warpAffine(mask.mask.astype(np.float32), shift, grid.raster.shape[::-1])) >= 0.5
    return cells if cells.sum() >= MIN_CELLS else None


def _mask_overlap(one: Crop, other: Crop) -> float:
    rows, columns = np.nonzero(one.mask)
    rows, columns = rows + one.top - other.top, columns + one.left - other.left
    inside = (rows >= 0) & (rows < other.mask.shape[0]) & (columns >= 0) & (columns < other.mask.shape[1])
    return float(2 * other.mask[rows[inside], columns[inside]].sum() / (len(rows) + other.mask.sum()))
