"""A pixel, a box or a point in a frame, and which view it means."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from object_views.frame import Frame
from object_views.view import View

NEAR_PIXELS, NEAR_METRES = 4, 0.02
"""By how much a pixel, or a point, may miss its object."""
BOX_FIT, BOX_MARGINS = 0.75, (0, 4, 12)
"""A box means an object whose own, grown by one of these margins, overlaps it by this share of the union."""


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
