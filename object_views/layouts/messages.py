"""What the decoders need of a `sensor_msgs` message, the checks that they share, and the unit of depth."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

MAX_CLOUD_POINTS = 4096 * 3072
"""The most points in a cloud or depth image: Azure Kinect's depth aligned to its largest colour image."""
MILLIMETRE = 0.001
_SAMPLES = 1000
_NEAREST, _MEDIAN, _WIDTH = 30.0, 200.0, 50.0
"""Ranges above the first two are no camera's in metres. A cloud narrower than the last may just lie far
from the origin of a map."""


class LayoutError(ValueError):
    """A message that cannot be read as a frame. The text names the cause and the remedy."""


class CloudMessage(Protocol):
    """A `PointCloud2`."""

    header: Any
    height: int
    width: int
    fields: Sequence[Any]
    is_bigendian: bool
    point_step: int
    row_step: int
    data: Any


class ImageMessage(Protocol):
    """An `Image`."""

    header: Any
    height: int
    width: int
    encoding: str
    is_bigendian: int
    step: int
    data: Any


class CameraInfoMessage(Protocol):
    """A `CameraInfo`. Its matrix is `k` in ROS 2 and `K` in ROS 1."""

    header: Any
    height: int
    width: int


def stamp_seconds(header: Any) -> float:
    """Return the time in a `Header`."""
    return header.stamp.sec + header.stamp.nanosec * 1e-9


def check_point_count(width: int, height: int) -> None:
    """Refuse a cloud or image past `MAX_CLOUD_POINTS`, before any of it is read."""
    if max(width * height, width, height) > MAX_CLOUD_POINTS:
        raise LayoutError(
            f"{width} × {height} points are more than the limit of {MAX_CLOUD_POINTS:,}; "
            "lower the camera's resolution"
        )


def rows_of_bytes(data: Any, height: int, row_bytes: int, row_step: int) -> np.ndarray:
    """Return the (height, row_bytes) payload of a message without row padding, as a read-only view.

    A `row_step` that does not fit the data is ignored: some drivers remove the holes and leave it as it was.
    """
    buffer = np.frombuffer(data, np.uint8)
    if len(buffer) < height * row_bytes:
        raise LayoutError(
            f"the message holds {len(buffer):,} bytes, but its width, height and step need "
            f"{height * row_bytes:,}; check the driver that sends it"
        )
    if row_step < row_bytes or len(buffer) < (height - 1) * row_step + row_bytes:
        row_step = row_bytes
    return np.lib.stride_tricks.as_strided(buffer, (height, row_bytes), (row_step, 1), writeable=False)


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
