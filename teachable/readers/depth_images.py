"""One depth image at a time, for the tools that choose their own."""

from __future__ import annotations

from pathlib import Path

from object_views import Frame
from object_views.layouts import Intrinsics
from teachable.readers.camera_files import CAMERA_FILE, read_calibration
from teachable.readers.images import image_role
from teachable.readers.stills import StillFolder

__all__ = ["CAMERA_FILE", "is_depth_image", "read_camera", "read_depth_frame"]


def is_depth_image(path: Path) -> bool:
    return image_role(path) == "depth"


def read_depth_frame(path: Path) -> Frame:
    return StillFolder(path.parent).read(path)


def read_camera(path: Path) -> Intrinsics:
    """Return the intrinsics in a camera file. If it gives no size, their centre is the image's."""
    camera = read_calibration(path).intrinsics
    return camera.with_size([(round(2 * camera.cy) + 1, round(2 * camera.cx) + 1)])
