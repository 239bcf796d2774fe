"""Cameras and their lenses, also from `CameraInfo`, and depth as another camera would have measured it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from object_views.kernel import kernel
from object_views.layouts.messages import CameraInfoMessage, LayoutError

_SAME_RAYS_PX = 2.0
_RADIAL_MODELS = (
    "",
    "plumb_bob",
    "rational_polynomial",
    *(f"{kind}brown conrady" for kind in ("", "inverse ", "modified ")),
)
_FISHEYE_MODELS = ("equidistant", "fisheye", "kannala brandt4")
"""As ROS and the RealSense Viewer call them."""

_OVERLAP = 1.25
"""Each pixel is drawn this much too large, so that noise and slant open no gaps between neighbours."""


@dataclass(frozen=True)
class Intrinsics:
    """A camera, in pixels. Its size is 0 × 0 where its source gives none.

    Attributes:
        distortion: The lens's coefficients in OpenCV's order, or none.
        fisheye: Whether they are the four of the equidistant model.
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    fisheye: bool = False

    def __post_init__(self) -> None:
        if not (
            all(map(math.isfinite, (self.fx, self.fy, self.cx, self.cy))) and self.fx > 0 and self.fy > 0
        ):
            raise _not_calibrated(self.fx, self.fy, self.cx, self.cy)

    def resized(self, width: int, height: int) -> Intrinsics:
        """Return the camera whose image is this one's, scaled to another size."""
        return replace(self.scaled(width / self.width, height / self.height), width=width, height=height)

    def scaled(self, x: float, y: float) -> Intrinsics:
        cx, cy = (self.cx + 0.5) * x - 0.5, (self.cy + 0.5) * y - 0.5
        return replace(self, fx=self.fx * x, fy=self.fy * y, cx=cx, cy=cy)

    def with_lens(self, model: str, coefficients: Sequence[float]) -> Intrinsics:
        """Return the camera with a `distortion_model` and the D of a `CameraInfo`."""
        if not any(coefficients):
            return self
        fisheye = model.lower() in _FISHEYE_MODELS
        known, count = fisheye or model.lower() in _RADIAL_MODELS, 4 if fisheye else 14
        if not (known and np.isfinite(coefficients).all()) or any(coefficients[count:]):
            raise LayoutError(
                f"the lens is {model!r} with {list(map(float, coefficients))}; calibrate it as plumb_bob, "
                "rational_polynomial or equidistant, or use rectified images"
            )
        return replace(self, distortion=(*map(float, coefficients), *[0.0] * count)[:count], fisheye=fisheye)

    def with_size(self, shapes: Sequence[tuple[int, ...]]) -> Intrinsics:
        """Return the camera with a size: if need be, that of the image whose middle is nearest its centre."""
        if self.width and self.height:
            return self
        height, width, *_ = min(shapes, key=lambda shape: abs(shape[1] / 2 - self.cx))
        return replace(self, width=width, height=height)

    def has_rays_of(self, other: Intrinsics) -> bool:
        """Return whether two images show the same, but for their size, as aligned depth and colour do."""
        scaled = other.resized(self.width, self.height)
        differences = (self.fx - scaled.fx, self.fy - scaled.fy, self.cx - scaled.cx, self.cy - scaled.cy)
        return max(map(abs, differences)) <= _SAME_RAYS_PX


def is_rectified(topic: str) -> bool:
    """Return whether an image topic is rectified. Only `image_raw` is not, and the RealSense Viewer's."""
    return "rect" in topic.lower() or not ("raw" in topic.lower() or "/image/data" in topic)


@lru_cache(maxsize=4)
def pixel_rays(camera: Intrinsics) -> np.ndarray:
    """Return (H, W, 2) float32: x / z and y / z of what each pixel sees. NaN where the lens model fails."""
    pixels = np.indices((camera.height, camera.width), np.float32)[::-1].transpose(1, 2, 0)
    if not camera.distortion:
        return ((pixels - (camera.cx, camera.cy)) / (camera.fx, camera.fy)).astype(np.float32)
    matrix, lens, flat = _matrix(camera), np.array(camera.distortion), pixels.reshape(-1, 1, 2).copy()
    opencv: Any = cv2.fisheye if camera.fisheye else cv2
    if camera.fisheye:
        rays = opencv.undistortPoints(flat, matrix, lens)
    else:  # The usual five iterations are too few for the corners. OpenCV 5 has joined two functions.
        undistort = getattr(cv2, "undistortPointsIter", opencv.undistortPoints)
        rays = undistort(flat, matrix, lens, R=None, P=None, criteria=(cv2.TERM_CRITERIA_COUNT, 50, 0))
    for start in range(0, len(rays), 2**16):  # In parts, as OpenCV also returns a large Jacobian.
        part = np.s_[start : start + 2**16]
        seen_at, _ = opencv.projectPoints(
            np.insert(rays[part], 2, 1, axis=2), np.zeros(3), np.zeros(3), matrix, lens
        )
        rays[part][abs(seen_at - flat[part]).max(axis=2) > 0.5] = np.nan
    return np.asarray(rays.reshape(pixels.shape))


def decode_camera_info(info: CameraInfoMessage, *, rectified: bool = True) -> Intrinsics:
    """Return the calibration of the image as it is sent, after the driver's cropping and binning.

    P describes a rectified image and K a raw one. If that one is zero or the identity, the other counts.
    D bends only a raw one.
    """
    message: Any = info
    k, p, d = (getattr(info, name, getattr(info, name.upper(), [0] * 12)) for name in "kpd")  # ROS 1 has K.
    raw, projected = (k[0], k[4], k[2], k[5]), (p[0], p[5], p[2], p[6])
    choices = (projected, raw) if rectified else (raw, projected)
    if not (filled := [each for each in choices if each[0] > 1]):
        raise _not_calibrated(*raw)
    fx, fy, cx, cy = map(float, filled[0])
    bin_x, bin_y = max(int(message.binning_x), 1), max(int(message.binning_y), 1)
    roi = message.roi
    width, height = int(roi.width or info.width) // bin_x, int(roi.height or info.height) // bin_y
    camera = Intrinsics(
        width, height, fx / bin_x, fy / bin_y, (cx - roi.x_offset) / bin_x, (cy - roi.y_offset) / bin_y
    )
    return camera if rectified else camera.with_lens(getattr(info, "distortion_model", ""), d)


def _not_calibrated(fx: float, fy: float, cx: float, cy: float) -> LayoutError:
    return LayoutError(
        f"the camera is not calibrated: fx (K[0]) is {fx}, fy is {fy} and the centre is ({cx}, {cy}); "
        "calibrate it, or give its driver the calibration file"
    )


def register_depth(
    metres: np.ndarray, depth_camera: Intrinsics, color_camera: Intrinsics, depth_to_color: np.ndarray
) -> np.ndarray:
    """Return float32 depth in the colour camera's pixels, infinite or 0 where the depth camera saw nothing.

    Each depth pixel covers every colour pixel under it, and the nearest surface wins.
    """
    to_pixels = _matrix(color_camera)
    pixel_size = np.abs((to_pixels @ depth_to_color[:3, :3])[:2, :2]) @ (
        1 / depth_camera.fx,
        1 / depth_camera.fy,
    )
    margin = (
        color_camera.width // 4 if color_camera.distortion else 0
    )  # A lens can see past the pinhole's edge.
    to_pixels[:2, 2] += margin
    turn, shift = np.split(to_pixels @ depth_to_color[:3], [3], axis=1)
    registered = np.full(
        (color_camera.height + 2 * margin, color_camera.width + 2 * margin), np.inf, np.float32
    )
    _draw(
        metres, pixel_rays(depth_camera), turn.copy(), shift.ravel(), *0.5 * _OVERLAP * pixel_size, registered
    )
    if not color_camera.distortion:
        return registered
    sources = cv2.transform(np.nan_to_num(pixel_rays(color_camera), nan=-100), to_pixels[:2])
    return cv2.remap(registered, sources[..., 0], sources[..., 1], cv2.INTER_NEAREST)


def _matrix(camera: Intrinsics) -> np.ndarray:
    return np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])


@kernel
def _draw(
    depth: np.ndarray,
    rays: np.ndarray,
    turn: np.ndarray,
    shift: np.ndarray,
    half_width: float,
    half_height: float,
    registered: np.ndarray,
) -> None:
    height, width = registered.shape
    for i in range(depth.shape[0]):
        for j in range(depth.shape[1]):
            u, v, z = rays[i, j, 0], rays[i, j, 1], depth[i, j]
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
