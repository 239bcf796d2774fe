"""The unit of depth images and clouds."""

from __future__ import annotations

import math

import numpy as np

from object_views.layouts.messages import LayoutError

MILLIMETRE = 0.001
_SAMPLES = 1000
_NEAREST, _MEDIAN, _WIDTH = 30.0, 200.0, 50.0
"""Ranges above the first two are no camera's in metres. A cloud narrower than the last may just lie far
from the origin of a map."""


def metres_per_unit(depth_scale: float, *, is_integer: bool) -> float:
    """Return what a `depth_scale` means. Tools write it in three ways, whose usual values do not overlap.

    Up to 0.01 it is metres a unit (RealSense), from 50 it is units a metre (Open3D, TUM), and in between it
    is millimetres a unit (BOP). For floats, 1 is metres.
    """
    if not 0 < depth_scale < math.inf:
        raise LayoutError(f"depth_scale must be above 0, such as 0.001 for millimetres, got {depth_scale!r}")
    if depth_scale < 0.0101 or (depth_scale == 1 and not is_integer):
        return depth_scale
    return 1 / depth_scale if depth_scale >= 50 else depth_scale * MILLIMETRE


def depth_unit(depth: np.ndarray, depth_scale: float | None) -> float:
    """Return the metres in a unit of a depth image. Unless stated, integers are millimetres (REP 118)."""
    is_integer = depth.dtype.kind != "f"
    if depth_scale is not None:
        return metres_per_unit(depth_scale, is_integer=is_integer)
    if is_integer:
        return MILLIMETRE
    sample = _sample(depth.reshape(-1, 1))
    return MILLIMETRE if _are_millimetres(sample[sample > 0]) else 1.0


def cloud_unit(points: np.ndarray, depth_scale: float | None) -> float:
    """Return the metres in a unit of a cloud: 1 unless stated, or unless only millimetres make sense."""
    if depth_scale is not None:
        return metres_per_unit(depth_scale, is_integer=False)
    sample = _sample(points.reshape(-1, 3))
    if not _are_millimetres(np.linalg.norm(sample, axis=1)):
        return 1.0
    return MILLIMETRE if np.ptp(np.quantile(sample, (0.02, 0.98), axis=0), axis=0).max() > _WIDTH else 1.0


def _sample(rows: np.ndarray) -> np.ndarray:
    """Return some of the rows that are no holes. An odd step does not keep to a few columns of an image."""
    with np.errstate(invalid="ignore"):
        sample = rows[:: len(rows) // _SAMPLES | 1].astype(np.float64)
    return sample[np.isfinite(sample).all(axis=1) & sample.any(axis=1)]


def _are_millimetres(ranges: np.ndarray) -> bool:
    ranges = np.sort(ranges)
    return bool(len(ranges) and ranges[len(ranges) // 50] > _NEAREST and ranges[len(ranges) // 2] > _MEDIAN)
