"""Object views in the format of the Washington RGB-D Object Dataset.

A view is NAME_crop (colour), NAME_depthcrop with NAME_loc.txt, or both, and optionally NAME_maskcrop.
"""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from object_views import View
from object_views.layouts import Intrinsics, frame_from_depth
from teachable.readers.errors import ReadError
from teachable.readers.images import image_beside, image_name, image_role, read_color, read_depth, read_mask

KINECT = Intrinsics(width=640, height=480, fx=570.342, fy=570.342, cx=320.0, cy=240.0)
"""The data set's camera, with pixels counted from 1."""


def is_crop(path: Path) -> bool:
    return image_role(path) in ("crop", "depthcrop")


def read_crop(path: Path) -> View:
    """Read the view that `path` belongs to. Where depth missed the whole object, its colours remain."""
    color_path, depth_path, mask_path = (
        path if role == image_role(path) else image_beside(path, role)
        for role in ("crop", "depthcrop", "maskcrop")
    )
    color = read_color(color_path) if color_path else None
    depth = read_depth(depth_path) if depth_path else None
    mask = read_mask(mask_path) if mask_path else None
    shapes = {image.shape[:2] for image in (color, depth, mask) if image is not None}
    if len(shapes) > 1:
        raise ValueError(f"its colour, depth and mask images differ in size: {sorted(shapes)}")
    if mask is None:
        mask = np.ones(shapes.pop(), bool)

    if depth is not None and (sensed := mask & (depth > 0)).any():
        left, top = _read_corner(path.with_name(f"{image_name(path)}_loc.txt"))
        height, width = depth.shape
        camera = Intrinsics(width, height, KINECT.fx, KINECT.fy, KINECT.cx - left, KINECT.cy - top)
        points = frame_from_depth(depth, None, camera).points
        colors = None if color is None else color[sensed]
        return View(points[sensed], colors, mask=sensed, viewpoint=np.zeros(3))
    if color is None or not mask.any():
        raise ValueError("no pixel of the object has depth or colour")
    return View(colors=color[mask], mask=mask)


def _read_corner(path: Path) -> tuple[int, int]:
    if not path.exists():
        raise ReadError(path, "missing; a depth crop needs it, with the crop's top left corner as 'x,y'")
    text = path.read_text("utf-8-sig", "replace").strip()
    corner = re.fullmatch(r"(\d+)(?:\.0*)?[\s,;]+(\d+)(?:\.0*)?", text)
    if not corner:
        raise ReadError(path, f"should hold the crop's top left corner as 'x,y' in UTF-8, not {text[:40]!r}")
    return int(corner[1]), int(corner[2])
