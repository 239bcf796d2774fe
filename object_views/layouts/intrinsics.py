"""Pinhole cameras, `CameraInfo` messages as such, and depth as another camera would have measured it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from object_views.kernel import kernel
from object_views.layouts.messages import CameraInfoMessage, LayoutError

_SAME_RAYS_PX = 2.0
_OVERLAP = 1.25
"""Each pixel is drawn this much too large, so that noise and slant open no gaps between neighbours."""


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


def register_depth(
    metres: np.ndarray, depth_camera: Intrinsics, color_camera: Intrinsics, depth_to_color: np.ndarray
) -> np.ndarray:
    """Return float32 depth in the colour camera's pixels, infinite where the depth camera saw nothing.

    Each depth pixel covers every colour pixel under it, and the nearest surface wins.
    """
    to_pixels = _matrix(color_camera)
    turn = to_pixels @ depth_to_color[:3, :3] @ np.linalg.inv(_matrix(depth_camera))
    half_width, half_height = 0.5 * _OVERLAP * np.abs(turn[:2, :2]).sum(axis=1)
    registered = np.full((color_camera.height, color_camera.width), np.inf, np.float32)
    _draw(metres, turn, to_pixels @ depth_to_color[:3, 3], half_width, half_height, registered)
    return registered


def _matrix(camera: Intrinsics) -> np.ndarray:
    return np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])


@kernel
def _draw(
    depth: np.ndarray,
    turn: np.ndarray,
    shift: np.ndarray,
    half_width: float,
    half_height: float,
    registered: np.ndarray,
) -> None:
    height, width = registered.shape
    for v in range(depth.shape[0]):
        for u in range(depth.shape[1]):
            z = depth[v, u]
            moved = (turn[2, 0] * u + turn[2, 1] * v + turn[2, 2]) * z + shift[2]
            if not (0 < z < 4 * moved < np.inf):  # A hole, or a point right at the colour camera's lens.
                continue
            inverse = 1 / moved
            x = ((turn[0, 0] * u + turn[0, 1] * v + turn[0, 2]) * z + shift[0]) * inverse
            y = ((turn[1, 0] * u + turn[1, 1] * v + turn[1, 2]) * z + shift[1]) * inverse
            across, down = half_width * z * inverse, half_height * z * inverse
            if not (-across <= x < width + across and -down <= y < height + down):
                continue
            for row in range(max(int(y - down + 1), 0), min(int(y + down) + 1, height)):
                for column in range(max(int(x - across + 1), 0), min(int(x + across) + 1, width)):
                    registered[row, column] = min(registered[row, column], moved)
