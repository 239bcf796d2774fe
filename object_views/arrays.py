"""Checks that turn what a caller passes into the arrays that frames and views hold."""

from __future__ import annotations

import math
from typing import Any

import numpy as np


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
    if array.shape != (length,) or not all(map(math.isfinite, array.tolist())):
        raise ValueError(f"{name} must be {length} finite numbers, got {vector!r}")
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
    rigid = array.shape == (4, 4) and np.isfinite(array).all() and np.allclose(array[3], (0, 0, 0, 1))
    if not (rigid and np.allclose(array[:3, :3] @ array[:3, :3].T, np.eye(3), atol=0.01)):
        raise ValueError(f"pose must be a 4 × 4 matrix of a rotation and a translation, got {pose!r}")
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
