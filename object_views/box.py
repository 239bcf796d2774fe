"""The upright box round an object."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from object_views.frame import as_direction, as_vector

_CORNER_SIGNS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])


@dataclass(frozen=True, eq=False)
class Box:
    """An oriented box. It converts its own quaternions, as SciPy takes up to twelve times as long.

    Attributes:
        center: (3,) in metres.
        axes: (3, 3) rotation whose columns are x (the longer side), y and z (up from the surface).
        size: (3,) full extents along those axes.
    """

    center: np.ndarray
    axes: np.ndarray
    size: np.ndarray

    def __post_init__(self) -> None:
        axes = np.asarray(self.axes, np.float64)
        if axes.shape != (3, 3) or not np.isfinite(axes).all():
            raise ValueError(f"axes must be a 3 × 3 rotation, got {self.axes!r}")
        vars(self).update(
            center=as_vector("center", self.center), axes=axes, size=as_vector("size", self.size)
        )

    @classmethod
    def from_pose(cls, position: ArrayLike, quaternion: ArrayLike, size: ArrayLike) -> Box:
        """Return the box at `position` that is turned by `quaternion` (x, y, z, w)."""
        x, y, z, w = as_direction("quaternion", quaternion, length=4).tolist()
        axes = [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
        ]
        return cls(np.asarray(position), np.array(axes), np.asarray(size))

    @property
    def quaternion(self) -> np.ndarray:
        """The rotation `axes` as (x, y, z, w), with w ≥ 0."""
        (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = self.axes.tolist()
        # This is 4 q qᵀ. Each row is a multiple of q, best conditioned where the diagonal is largest.
        outer = np.array(
            [
                [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
                [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
                [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
                [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
            ]
        )
        row = outer[outer.diagonal().argmax()]
        return row / np.copysign(np.sqrt(row @ row), row[3])

    def transformed(self, rotation: ArrayLike, translation: ArrayLike) -> Box:
        """Return this box in the frame where a point p lies at `rotation @ p + translation`."""
        rotation = np.asarray(rotation)
        return Box(rotation @ self.center + np.asarray(translation), rotation @ self.axes, self.size)

    def turned(self, angle: float, swapping: bool = False) -> Box:
        """Return this box turned about its z by radians, if `swapping` with its first two sides swapped."""
        cosine, sine = np.cos(angle), np.sin(angle)
        axes = self.axes @ [[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]]
        return Box(self.center, axes, self.size[[1, 0, 2]] if swapping else self.size)

    def moved(self, pose: np.ndarray | None) -> Box:
        """As `transformed`, by a (4, 4) pose if there is one."""
        return self if pose is None else self.transformed(pose[:3, :3], pose[:3, 3])

    def corners(self) -> np.ndarray:
        """Return the (8, 3) corners. Bits 2, 1 and 0 of a row number mean the high side of x, y and z."""
        return self.center + (_CORNER_SIGNS * self.size / 2) @ self.axes.T
