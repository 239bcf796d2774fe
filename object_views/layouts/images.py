"""Depth and colour images as frames. The one place that knows their encodings."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from object_views.frame import Frame
from object_views.kernel import kernel
from object_views.layouts.messages import (
    CameraInfoMessage,
    ImageMessage,
    LayoutError,
    check_point_count,
    rows_of_bytes,
    stamp_seconds,
)

_DEPTH_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}  # REP 118
_COLOR_ENCODINGS = {  # Bytes per pixel, and OpenCV's conversion to RGB.
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "8UC3": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
}
_ALIGN = (
    "use depth that is aligned to colour, such as RealSense's "
    "/camera/camera/aligned_depth_to_color/image_raw (align_depth.enable:=true)"
)


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera, in pixels."""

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
            raise LayoutError(
                f"the camera is not calibrated: fx (K[0]) is {self.fx}, fy is {self.fy} and the centre is "
                f"({self.cx}, {self.cy}); calibrate it, or give its driver the calibration file"
            )


def decode_images(depth: ImageMessage, color: ImageMessage | None, info: CameraInfoMessage) -> Frame:
    """Return the organised frame in a depth `Image`, its aligned colour `Image` and its `CameraInfo`.

    Raises:
        LayoutError: If an encoding or length is wrong, depth is not aligned, or the camera is not calibrated.
    """
    frame_id = depth.header.frame_id
    if color is not None:
        depth_frame, color_frame = frame_id.lstrip("/"), color.header.frame_id.lstrip("/")
        if depth_frame and color_frame and depth_frame != color_frame:
            raise LayoutError(f"depth is in frame {depth_frame!r} and colour in {color_frame!r}; {_ALIGN}")
    return frame_from_depth(
        _depth_pixels(depth),
        None if color is None else _color_pixels(color),
        _intrinsics(info),
        stamp=stamp_seconds(depth.header),
        frame_id=frame_id,
    )


def frame_from_depth(
    depth: np.ndarray, color: np.ndarray | None, intrinsics: Intrinsics, **frame_keywords: Any
) -> Frame:
    """Return the organised frame, in optical axes and with NaN in its holes, that a depth image shows.

    Args:
        depth: (H, W), integer millimetres or float metres.
        color: (H, W, 3) uint8 RGB, or None.
        intrinsics: Of the depth image.
        **frame_keywords: `stamp`, `frame_id` and `up` of the frame.
    """
    if depth.ndim != 2 or depth.dtype.kind not in "uif" or depth.dtype.itemsize < 2:
        raise LayoutError(
            "depth must be one channel of 16-bit millimetres or float metres, "
            f"got {depth.dtype} of shape {depth.shape}"
        )
    height, width = depth.shape
    check_point_count(width, height)
    if color is not None and color.shape[:2] != depth.shape:
        raise LayoutError(
            f"depth is {width} × {height} and colour {color.shape[1]} × {color.shape[0]}; {_ALIGN}"
        )
    if (intrinsics.width, intrinsics.height) != (width, height):
        raise LayoutError(
            f"depth is {width} × {height}, but the calibration is for "
            f"{intrinsics.width} × {intrinsics.height}; use the camera info that belongs to the depth image"
        )
    across = ((np.arange(width) - intrinsics.cx) / intrinsics.fx).astype(np.float32)
    down = ((np.arange(height) - intrinsics.cy) / intrinsics.fy).astype(np.float32)
    metres_per_unit = np.float32(1 if depth.dtype.kind == "f" else 0.001)
    points = _back_project(np.require(depth, np.float32, ["C", "A", "W"]), metres_per_unit, across, down)
    return Frame(points, color, **frame_keywords)


def _intrinsics(info: Any) -> Intrinsics:
    """Return the calibration of the image as it is sent, after the driver's cropping and binning."""
    fx, _, cx, _, fy, cy = map(float, (info.k if hasattr(info, "k") else info.K)[:6])
    bin_x, bin_y = max(int(info.binning_x), 1), max(int(info.binning_y), 1)
    roi = info.roi
    width, height = int(roi.width or info.width) // bin_x, int(roi.height or info.height) // bin_y
    return Intrinsics(
        width, height, fx / bin_x, fy / bin_y, (cx - roi.x_offset) / bin_x, (cy - roi.y_offset) / bin_y
    )


def _depth_pixels(image: ImageMessage) -> np.ndarray:
    if image.encoding not in _DEPTH_TYPES:
        raise LayoutError(
            f"the depth image's encoding is {image.encoding!r}; send one of {list(_DEPTH_TYPES)}"
        )
    kind = np.dtype((">" if image.is_bigendian else "<") + _DEPTH_TYPES[image.encoding])
    return _pixel_bytes(image, kind.itemsize).view(kind)[..., 0]


def _color_pixels(image: ImageMessage) -> np.ndarray:
    if image.encoding not in _COLOR_ENCODINGS:
        raise LayoutError(
            f"the colour image's encoding is {image.encoding!r}; send one of {list(_COLOR_ENCODINGS)}"
        )
    pixel_bytes, conversion = _COLOR_ENCODINGS[image.encoding]
    pixels = _pixel_bytes(image, pixel_bytes)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def _pixel_bytes(image: ImageMessage, pixel_bytes: int) -> np.ndarray:
    """Return the (H, W, pixel_bytes) payload of an image."""
    width, height = int(image.width), int(image.height)
    check_point_count(width, height)
    if width * height == 0:
        raise LayoutError(f"the image is empty, {width} × {height}; check the driver that sends it")
    rows = rows_of_bytes(image.data, height, width * pixel_bytes, int(image.step))
    return np.ascontiguousarray(rows).reshape(height, width, pixel_bytes)


@kernel
def _back_project(
    depth: np.ndarray, metres_per_unit: float, across: np.ndarray, down: np.ndarray
) -> np.ndarray:
    points = np.empty((len(down), len(across), 3), np.float32)
    for v in range(len(down)):
        for u in range(len(across)):
            z = depth[v, u] * metres_per_unit
            z = z if (z > 0) & (z < np.inf) else np.float32(np.nan)
            points[v, u, 0], points[v, u, 1], points[v, u, 2] = across[u] * z, down[v] * z, z
    return points
