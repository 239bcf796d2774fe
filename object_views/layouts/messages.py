"""What the decoders need of a `sensor_msgs` message, and the checks that they share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

MAX_CLOUD_POINTS = 4096 * 3072
"""The most points in a cloud or depth image: Azure Kinect's depth aligned to its largest colour image."""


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
