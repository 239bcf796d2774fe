"""A capture stored as NAME_depth.png, with NAME_color.* and camera.json beside it."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from object_views import Frame
from object_views.layouts import Intrinsics, frame_from_depth
from teachable.readers.errors import ReadError, blaming
from teachable.readers.images import image_beside, image_role, read_color, read_depth

CAMERA_FILE = "camera.json"
CAMERA_EXAMPLE = {"width": 640, "height": 480, "fx": 525.0, "fy": 525.0, "cx": 319.5, "cy": 239.5}

MILLIMETRE_SCALES = (0.001, 1, 1000)
"""The ways in which other tools' `depth_scale` says that depth is in millimetres."""


def is_depth_image(path: Path) -> bool:
    return image_role(path) == "depth"


def read_depth_frame(path: Path) -> Frame:
    depth = read_depth(path)
    color_path = image_beside(path, "color")
    color = read_color(color_path) if color_path else None
    return frame_from_depth(depth, color, read_camera(path.with_name(CAMERA_FILE)))


def read_camera(path: Path) -> Intrinsics:
    example = json.dumps(CAMERA_EXAMPLE)
    if not path.exists():
        raise ReadError(path, f"missing; depth images need the camera's intrinsics, such as {example}")
    try:
        camera = json.loads(path.read_bytes())
    except ValueError as error:
        raise ReadError(path, f"not JSON ({error}); it should look like {example}") from error
    if not isinstance(camera, dict):
        raise ReadError(path, f"should be one JSON object, such as {example}")
    if camera.get("depth_scale", 1) not in MILLIMETRE_SCALES:
        raise ReadError(path, f"depth_scale is {camera['depth_scale']!r}; convert the depth to millimetres")
    values: list[Any] = []
    for key in CAMERA_EXAMPLE:
        try:
            values.append(type(CAMERA_EXAMPLE[key])(float(camera[key])))
        except (KeyError, TypeError, ValueError, OverflowError):
            found = repr(camera[key]) if key in camera else "missing"
            raise ReadError(path, f"{key!r} is {found}; it should be a number, as in {example}") from None
    with blaming(path):
        return Intrinsics(*values)
