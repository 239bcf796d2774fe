"""Depth and colour images as frames. The one place that knows their encodings."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np

from object_views.frame import Frame, as_pose
from object_views.kernel import kernel
from object_views.layouts.geometry import fitted_to_image
from object_views.layouts.intrinsics import (
    Intrinsics,
    decode_camera_info,
    is_rectified,
    pixel_rays,
    register_depth,
)
from object_views.layouts.messages import (
    CameraInfoMessage,
    ImageMessage,
    LayoutError,
    check_point_count,
    depth_unit,
    rows_of_bytes,
    stamp_seconds,
)

DEPTH_ENCODINGS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}  # REP 118
LABEL_ENCODINGS = {"mono8": "u1", "8UC1": "u1", "mono16": "u2", "16UC1": "u2", "32SC1": "i4"}
COLOR_ENCODINGS = {  # Bytes per pixel, and OpenCV's conversion to RGB.
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "8UC3": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    **dict.fromkeys(("yuv422", "uyvy"), (2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (2, cv2.COLOR_YUV2RGB_YUY2)),
    "nv12": (1, cv2.COLOR_YUV2RGB_NV12),
    "nv21": (1, cv2.COLOR_YUV2RGB_NV21),
}
_SAME_SURFACE = 0.02  # Of the depth.
_ALIGN = (
    "use depth that is aligned to colour, such as RealSense's "
    "/camera/camera/aligned_depth_to_color/image_raw (align_depth.enable:=true)"
)


def decode_images(
    depth: ImageMessage,
    color: ImageMessage | None,
    info: CameraInfoMessage,
    *,
    color_info: CameraInfoMessage | None = None,
    depth_to_color: np.ndarray | None = None,
    topics: tuple[str, str] = ("", ""),
    depth_scale: float | None = None,
) -> Frame:
    """Return the organised frame in a depth `Image`, a colour `Image` and the depth's `CameraInfo`.

    It has the pixels of the larger image. Depth that is not aligned is registered, and gets the colour's
    pixels and frame.

    Args:
        depth: 16-bit millimetres, or float metres or millimetres.
        color: At any size, or None.
        info: Of the depth image.
        color_info: Of the colour image. Needed if depth is not aligned.
        depth_to_color: (4, 4) from the depth's optical frame to the colour's. Needed if these differ.
        topics: Of depth and colour. Their names tell whether the images are raw, and so bent by the lens.
        depth_scale: The unit of depth, if it is another.

    Raises:
        LayoutError: If an encoding or length is wrong, a camera is not calibrated, or depth is not aligned
            and cannot be registered.
    """
    pixels, frame_id = _one_channel("depth", depth, DEPTH_ENCODINGS), depth.header.frame_id
    colors = None if color is None else _color_pixels(color)
    transform = np.eye(4) if depth_to_color is None else as_pose(depth_to_color)
    is_moved = not np.allclose(transform, np.eye(4), atol=1e-4)
    # Depth that is aligned to rectified colour is rectified too. A D405's `image_rect_raw` is not.
    follows_color = color is not None and not is_moved and "rect" in topics[1] and "raw" not in topics[1]
    shapes = [image.shape for image in (pixels, colors) if image is not None]
    camera = _camera(info, is_rectified(topics[0]) or follows_color, shapes)
    if color is not None:
        _check_registrable(frame_id, color.header.frame_id, color_info, depth_to_color)
    if color is not None and color_info is not None:
        color_camera = _camera(color_info, is_rectified(topics[1]), shapes[1:])
        if is_moved or not camera.has_rays_of(color_camera):
            _check_calibrated_size("depth", pixels, camera)
            _check_calibrated_size("colour", colors, color_camera)
            metres = np.multiply(pixels, depth_unit(pixels, depth_scale), dtype=np.float32)
            pixels = register_depth(metres, camera, color_camera, transform)
            camera, depth_scale, frame_id = color_camera, 1.0, color.header.frame_id
    return frame_from_depth(
        pixels, colors, camera, depth_scale=depth_scale, stamp=stamp_seconds(depth.header), frame_id=frame_id
    )


def frame_from_depth(
    depth: np.ndarray,
    color: np.ndarray | None,
    intrinsics: Intrinsics,
    *,
    depth_scale: float | None = None,
    **frame_keywords: Any,
) -> Frame:
    """Return the organised frame, in optical axes and with NaN in its holes, that a depth image shows.

    Args:
        depth: (H, W), integer millimetres, or float metres or millimetres.
        color: uint8 RGB that shows the same as `depth`, at any size; or None.
        intrinsics: Of either image.
        depth_scale: The unit of depth, if it is another.
        **frame_keywords: `stamp`, `frame_id`, `up` and `pose` of the frame.
    """
    if depth.ndim != 2 or depth.dtype.kind not in "uif" or depth.dtype.itemsize < 2:
        raise LayoutError(
            "depth must be one channel of 16-bit millimetres or float metres, "
            f"got {depth.dtype} of shape {depth.shape}"
        )
    check_point_count(*depth.shape[::-1])
    intrinsics = intrinsics.with_size([image.shape for image in (depth, color) if image is not None])
    if color is None or color.shape[:2] != (intrinsics.height, intrinsics.width):
        _check_calibrated_size("depth", depth, intrinsics)
    unit = np.float32(depth_unit(depth, depth_scale))
    if color is not None and color.shape[:2] != depth.shape:
        depth, color = _at_one_size(depth, color)
        intrinsics = intrinsics.resized(*depth.shape[::-1])
    points = _back_project(np.require(depth, np.float32, ["C", "A", "W"]), unit, pixel_rays(intrinsics))
    return Frame(points, color, **frame_keywords)


def decode_labels(image: ImageMessage, shape: tuple[int, ...]) -> np.ndarray:
    """Return the labels of an `Image`, in which 0 is no thing, at the `shape` of its frame."""
    labels = _one_channel("label", image, LABEL_ENCODINGS).astype(np.int32)
    if len(shape) != 2 or shape[0] == 1:
        raise LayoutError("masks need a frame with pixels; use the camera's images, or an organised cloud")
    if not _same_proportions(labels.shape, shape):
        sizes = f"the label image is {image.width} × {image.height} and its frame {shape[1]} × {shape[0]}"
        raise LayoutError(f"{sizes}; send labels for the whole picture, without padding")
    if labels.min() < 0:
        raise LayoutError(f"the label image holds {labels.min()}; send 0 for no thing")
    return cv2.resize(labels, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def _camera(info: Any, rectified: bool, shapes: list[tuple[int, ...]]) -> Intrinsics:
    camera = decode_camera_info(info, rectified=rectified)
    return camera.with_size(shapes) if info.roi.width else fitted_to_image(camera, shapes)


def _same_proportions(one: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Drivers round a size by a few pixels."""
    return abs(other[1] * one[0] - other[0] * one[1]) < 0.02 * other[0] * one[1]


def _check_registrable(depth_frame: str, color_frame: str, color_info: object, transform: object) -> None:
    depth_frame, color_frame = depth_frame.lstrip("/"), color_frame.lstrip("/")
    differ = depth_frame and color_frame and depth_frame != color_frame
    missing = []
    if color_info is None and (differ or transform is not None):
        missing.append("the colour image's CameraInfo")
    if transform is None and differ:
        missing.append("the transform between the two frames (TF)")
    if missing:
        raise LayoutError(
            f"depth is in frame {depth_frame!r} and colour in {color_frame!r}, and registering them needs "
            f"{' and '.join(missing)}; provide that, or {_ALIGN}"
        )


def _check_calibrated_size(name: str, image: Any, camera: Intrinsics) -> None:
    height, width = image.shape[:2]
    if (camera.width, camera.height) != (width, height):
        raise LayoutError(
            f"{name} is {width} × {height}, but the calibration is for {camera.width} × {camera.height}; "
            f"use the camera info that belongs to the {name} image"
        )


def _at_one_size(depth: np.ndarray, color: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return aligned images at the larger one's size. Depth is interpolated, but not over edges or holes."""
    (height, width), (rows, columns) = depth.shape, color.shape[:2]
    check_point_count(columns, rows)
    if not _same_proportions(depth.shape, color.shape):
        raise LayoutError(f"depth is {width} × {height} and colour {columns} × {rows}; {_ALIGN}")
    if width > columns:
        return depth, cv2.resize(color, (width, height))
    depth = np.where((depth > 0) & (depth < np.inf), depth, np.nan).astype(np.float32)
    nearest, between = (
        cv2.resize(depth, (columns, rows), interpolation=how)
        for how in (cv2.INTER_NEAREST_EXACT, cv2.INTER_LINEAR)
    )
    return np.where(np.abs(between - nearest) < _SAME_SURFACE * nearest, between, nearest), color


def _one_channel(name: str, image: ImageMessage, encodings: dict[str, str]) -> np.ndarray:
    if image.encoding not in encodings:
        raise LayoutError(f"the {name} image's encoding is {image.encoding!r}; send one of {list(encodings)}")
    kind = np.dtype((">" if image.is_bigendian else "<") + encodings[image.encoding])
    return _pixel_bytes(image, kind.itemsize).view(kind)[..., 0]


def _color_pixels(image: ImageMessage) -> np.ndarray:
    if image.encoding not in COLOR_ENCODINGS:
        raise LayoutError(
            f"the colour image's encoding is {image.encoding!r}; send one of {list(COLOR_ENCODINGS)}"
        )
    pixel_bytes, conversion = COLOR_ENCODINGS[image.encoding]
    is_planar = image.encoding.startswith("nv")  # Half as many rows of colour follow those of brightness.
    if (image.width % 2 and (pixel_bytes == 2 or is_planar)) or (image.height % 2 and is_planar):
        side = "width" if image.width % 2 else "height"
        raise LayoutError(
            f"a {image.encoding} image needs an even {side}, and this one has {getattr(image, side)}"
        )
    pixels = _pixel_bytes(image, pixel_bytes, image.height // 2 if is_planar else 0)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def _pixel_bytes(image: ImageMessage, pixel_bytes: int, more_rows: int = 0) -> np.ndarray:
    """Return the (H, W, pixel_bytes) payload of an image."""
    width, height = int(image.width), int(image.height)
    check_point_count(width, height)
    if width * height == 0:
        raise LayoutError(f"the image is empty, {width} × {height}; check the driver that sends it")
    rows = rows_of_bytes(image.data, height + more_rows, width * pixel_bytes, int(image.step))
    return np.ascontiguousarray(rows).reshape(-1, width, pixel_bytes)


@kernel
def _back_project(depth: np.ndarray, metres_per_unit: float, rays: np.ndarray) -> np.ndarray:
    points = np.empty((depth.shape[0], depth.shape[1], 3), np.float32)
    for v in range(depth.shape[0]):
        for u in range(depth.shape[1]):
            x, y, z = rays[v, u, 0], rays[v, u, 1], depth[v, u] * metres_per_unit
            z = z if (z > 0) & (z < np.inf) & (x == x) else np.float32(np.nan)
            points[v, u, 0], points[v, u, 1], points[v, u, 2] = x * z, y * z, z
    return points
