"""Pinhole cameras, and `CameraInfo` messages as such."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from object_views.layouts.messages import CameraInfoMessage, LayoutError

_SAME_RAYS_PX = 2.0


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera, in pixels. Its size is 0 × 0 where its source gives none."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    def __post_init__(self) -> None:
        if not (
            all(map(math.isfinite, (self.fx, self.fy, self.cx, self.cy))) and self.fx > 0 and self.fy > 0
        ):
            raise _not_calibrated(self.fx, self.fy, self.cx, self.cy)

    def resized(self, width: int, height: int) -> Intrinsics:
        """Return the camera whose image is this one's, scaled to another size."""
        x, y = width / self.width, height / self.height
        return Intrinsics(
            width, height, self.fx * x, self.fy * y, (self.cx + 0.5) * x - 0.5, (self.cy + 0.5) * y - 0.5
        )

    def with_size(self, shapes: Sequence[tuple[int, ...]]) -> Intrinsics:
        """Return the camera with a size: if need be, that of the image whose middle is its centre."""
        if self.width and self.height:
            return self
        height, width, *_ = min(shapes, key=lambda shape: abs(shape[1] / 2 - self.cx))
        if not (0 <= self.cx <= 0.75 * width and 0 <= self.cy <= 0.75 * height):
            raise LayoutError(
                f"the camera's centre ({self.cx:g}, {self.cy:g}) is not that of a {width} × {height} "
                "image; give the intrinsics of the depth image"
            )
        return replace(self, width=width, height=height)

    def has_rays_of(self, other: Intrinsics) -> bool:
        """Return whether two images show the same, but for their size, as aligned depth and colour do."""
        scaled = other.resized(self.width, self.height)
        differences = (self.fx - scaled.fx, self.fy - scaled.fy, self.cx - scaled.cx, self.cy - scaled.cy)
        return max(map(abs, differences)) <= _SAME_RAYS_PX


def is_rectified(topic: str) -> bool:
    """Return whether an image topic is rectified. By ROS's convention only `image_raw` is not."""
    return "rect" in topic.lower() or "raw" not in topic.lower()


def decode_camera_info(info: CameraInfoMessage, *, rectified: bool = True) -> Intrinsics:
    """Return the calibration of the image as it is sent, after the driver's cropping and binning.

    P describes a rectified image and K a raw one. If that one is zero or the identity, the other counts.
    """
    message: Any = info
    k, p = (getattr(info, name, getattr(info, name.upper(), [0] * 12)) for name in "kp")  # ROS 1: capitals.
    raw, projected = (k[0], k[4], k[2], k[5]), (p[0], p[5], p[2], p[6])
    choices = (projected, raw) if rectified else (raw, projected)
    if not (filled := [each for each in choices if each[0] > 1]):
        raise _not_calibrated(*raw)
    fx, fy, cx, cy = map(float, filled[0])
    bin_x, bin_y = max(int(message.binning_x), 1), max(int(message.binning_y), 1)
    roi = message.roi
    width, height = int(roi.width or info.width) // bin_x, int(roi.height or info.height) // bin_y
    return Intrinsics(
        width, height, fx / bin_x, fy / bin_y, (cx - roi.x_offset) / bin_x, (cy - roi.y_offset) / bin_y
    )


def _not_calibrated(fx: float, fy: float, cx: float, cy: float) -> LayoutError:
    return LayoutError(
        f"the camera is not calibrated: fx (K[0]) is {fx}, fy is {fy} and the centre is ({cx}, {cy}); "
        "calibrate it, or give its driver the calibration file"
    )
