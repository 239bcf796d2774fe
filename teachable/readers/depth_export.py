"""A frame as the depth image that it came from."""

from __future__ import annotations

import numpy as np

from object_views import Frame
from object_views.layouts import Intrinsics

_STEP = 4
_MAX_ERROR_PX = 1.0


def as_depth_image(frame: Frame) -> tuple[np.ndarray, Intrinsics] | None:
    """Return uint16 millimetres and the intrinsics that fit the points; None if next to none has depth.

    Raises:
        ValueError: If the points are not those of a pinhole camera's pixels, in optical axes.
    """
    if frame.points.ndim != 3:
        raise ValueError("an unorganised cloud cannot be sent as images; leave out --images")
    sample = frame.points[::_STEP, ::_STEP].astype(np.float64)
    rows, columns = np.nonzero(np.isfinite(sample).all(axis=2) & (sample[..., 2] != 0))
    if len(set(rows)) < 2 or len(set(columns)) < 2:
        return None
    x, y, z = sample[rows, columns].T
    (fx, cx), (fy, cy) = _fit(x / z, _STEP * columns), _fit(y / z, _STEP * rows)
    millimetres = np.rint(frame.points[..., 2] * 1000)
    depth = np.where((millimetres > 0) & (millimetres < 2**16), millimetres, 0).astype(np.uint16)
    return depth, Intrinsics(depth.shape[1], depth.shape[0], fx, fy, cx, cy)


def _fit(slopes: np.ndarray, pixels: np.ndarray) -> tuple[float, float]:
    focal, centre = np.polyfit(slopes, pixels, 1).tolist()
    if not (focal > 0 and np.abs(focal * slopes + centre - pixels).mean() < _MAX_ERROR_PX):
        raise ValueError(
            "only rectified frames in a camera's optical axes can be sent as images; leave out --images"
        )
    return focal, centre
