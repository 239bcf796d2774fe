"""One frame of a camera, and the checks that turn what a caller passes into its arrays."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

FARTHEST = 1e8
"""No coordinate is greater. Those of UTM reach a tenth of it."""


@dataclass(frozen=True, eq=False)
class Frame:
    """Points in metres, and their colours.

    Attributes:
        points: (H, W, 3) or (N, 3), kept as float32. A hole is NaN, infinite or (0, 0, 0).
        colors: uint8 RGB of the same shape, or None.
        stamp: Time of capture in seconds.
        frame_id: Name of the coordinate frame.
        up: (3,) direction opposite to gravity, where known.
        pose: (4, 4) from the points' axes to a fixed frame, if known. Its z is `up`, if the scene agrees.
        fixed_frame: The name of that frame. Each has an object map of its own.
        viewpoint: (3,) position of the sensor, if that is not the origin.
    """

    points: np.ndarray
    colors: np.ndarray | None = None
    _: KW_ONLY
    stamp: float = 0.0
    frame_id: str = ""
    up: np.ndarray | None = None
    pose: np.ndarray | None = None
    fixed_frame: str = ""
    viewpoint: np.ndarray | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "points", as_points(self.points))
        if self.colors is not None:
            colors = as_colors(self.colors)
            if colors.shape != self.points.shape:
                raise ValueError(
                    f"colors must have the shape of points, {self.points.shape}, got {colors.shape}"
                )
            object.__setattr__(self, "colors", colors)
        if self.pose is not None:
            object.__setattr__(self, "pose", as_pose(self.pose))
        if self.viewpoint is not None:
            object.__setattr__(self, "viewpoint", as_vector("viewpoint", self.viewpoint))
        if self.up is None and self.pose is not None:
            object.__setattr__(self, "up", self.pose[2, :3])
        if self.up is not None:
            object.__setattr__(self, "up", as_direction("up", self.up))


def as_points(points: Any) -> np.ndarray:
    """Return `points`, (N, 3) or (H, W, 3), as writable, contiguous float32."""
    array = _rows_of_three("points", points)
    if array.dtype == np.float32 and array.flags.carray:
        return array
    with np.errstate(over="ignore", invalid="ignore"):  # What float32 cannot hold becomes a hole.
        return np.array(array, np.float32, order="C")


def as_colors(colors: Any) -> np.ndarray:
    """Return `colors`, (N, 3) or (H, W, 3), as writable, contiguous uint8."""
    array = _rows_of_three("colors", colors)
    if array.dtype != np.uint8 and array.size:
        low, high = array.min(), array.max()
        if not 0 <= low <= high <= 255 or (array.dtype.kind == "f" and 0 < high <= 1):
            raise ValueError(
                f"colors must be RGB from 0 to 255, got {array.dtype} from {low} to {high}; "
                "multiply colours from 0 to 1 by 255"
            )
    return array if array.dtype == np.uint8 and array.flags.carray else np.array(array, np.uint8, order="C")


def as_vector(name: str, vector: Any, length: int = 3) -> np.ndarray:
    """Return `vector` as (length,) finite float64."""
    array = np.asarray(vector, np.float64)
    if array.shape != (length,) or not all(abs(value) <= FARTHEST for value in array.tolist()):
        raise ValueError(f"{name} must be {length} finite numbers within ±{FARTHEST:g}, got {vector!r}")
    return array


def as_direction(name: str, vector: Any, length: int = 3) -> np.ndarray:
    """Return `vector` scaled to unit length; one that has it already stays the same to the last bit."""
    array = as_vector(name, vector, length)
    norm = math.hypot(*array.tolist())
    if norm == 0:
        raise ValueError(f"{name} must not be zero, got {vector!r}")
    return array if abs(norm - 1) < 1e-6 else array / norm


def as_pose(pose: Any) -> np.ndarray:
    """Return `pose` as a (4, 4) float64 rotation and translation."""
    array = np.asarray(pose, np.float64)
    rigid = array.shape == (4, 4) and (abs(array) <= FARTHEST).all() and np.allclose(array[3], (0, 0, 0, 1))
    if not (rigid and np.allclose(array[:3, :3] @ array[:3, :3].T, np.eye(3), atol=0.01)):
        raise ValueError(
            f"pose must be a 4 × 4 matrix of a rotation and a translation within ±{FARTHEST:g}, got {pose!r}"
        )
    if np.linalg.det(array[:3, :3]) < 0:
        raise ValueError(f"pose is mirrored, as if one of its frames were left-handed: {pose!r}")
    return array


def _rows_of_three(name: str, rows: Any) -> np.ndarray:
    array = np.asarray(rows)
    if array.shape == (0,):
        return array.reshape(0, 3)
    if array.ndim not in (2, 3) or array.shape[-1] != 3 or array.dtype.kind not in "fiu":
        raise ValueError(
            f"{name} must be numbers of shape (N, 3) or (H, W, 3), got {array.dtype} of shape {array.shape}"
        )
    return array


def sample_of(rows: np.ndarray, most: int) -> np.ndarray:
    """Return every so many pixels of (H, W, 3), or points of (N, 3), so that no more than `most` are left."""
    ratio = max(1, rows.size // 3) / most
    if rows.ndim == 2:
        return rows[:: math.ceil(ratio) | 1]  # An even step could keep to a few of the camera's columns.
    step = math.ceil(math.sqrt(ratio))
    return rows[::step, ::step]
