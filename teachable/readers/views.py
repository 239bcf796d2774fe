"""Files that hold one object each, and folders of them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from object_views import View
from object_views.layouts import Intrinsics, frame_from_depth
from object_views.layouts.pictures import decode_photograph
from object_views.photographs import SIDE, scaled_down
from teachable.readers.clouds import is_cloud, read_cloud_view
from teachable.readers.files import ReadError, blaming, entries, read_text
from teachable.readers.images import (
    DEPTH,
    IMAGE_SUFFIXES,
    find_images,
    image_beside,
    image_name,
    image_role,
    read_depth,
    read_mask,
    read_picture,
    recording_folder,
)
from teachable_core.errors import RequestError
from teachable_core.models import ModelClient, wait
from teachable_core.seeing import finder

VIEW_FORMATS = "a photograph, .pcd, .ply, NAME_crop.png or NAME_depthcrop.png"
_MASK_NAME = re.compile(r"(.*)[_.-](mask|maskcrop|label)", re.IGNORECASE)
KINECT = Intrinsics(width=640, height=480, fx=570.342, fy=570.342, cx=320.0, cy=240.0)
"""The data set's camera, with pixels counted from 1."""


class LabelledPath(NamedTuple):
    """A view file, what kind of thing it shows, and which one of that kind."""

    category: str
    instance: str
    path: Path


def read_view(
    path: str | Path, *, depth_scale: float | None = None, cut_out: Callable[[np.ndarray], View] | None = None
) -> View:
    """Read one object from a photograph, a PCD or PLY file, or a Washington-style crop.

    Args:
        depth_scale: The unit of a cloud that is not in metres, such as 0.001.
        cut_out: Finds the thing in a photograph, as `Perception.cut_out` does.
    """
    path = Path(path)
    path.stat()  # A missing file is reported as such, whatever its name.
    with blaming(path):
        if is_cloud(path):
            return read_cloud_view(path, depth_scale)
        if is_photograph(path):
            picture = _read_photograph(path)
            try:
                return cut_out(picture) if cut_out else wait(finder.cut_out(picture, ModelClient()))
            except RequestError as error:
                raise ValueError(str(error)) from error
        if is_crop(path):
            return read_crop(path)
    raise ReadError(path, f"not an object view, which is {VIEW_FORMATS}")


def is_photograph(path: Path) -> bool:
    """A picture that is no mask and has no depth. A crop with a mask is read as it is."""
    if is_crop(path):
        return not (image_beside(path, "depthcrop") or image_beside(path, "maskcrop"))
    return _is_picture(path) and not find_images(recording_folder(path), DEPTH)


def _read_photograph(path: Path) -> np.ndarray:
    """Return it as RGBA, with NAME_mask.png as its alpha channel if there is one."""
    picture = scaled_down(decode_photograph(path.read_bytes(), SIDE))
    for other in entries(path.parent):
        if (name := _MASK_NAME.fullmatch(other.stem)) and name[1] == path.stem:
            mask = read_mask(other).view(np.uint8)
            if abs(np.log(mask.shape[0] * picture.shape[1] / mask.shape[1] / picture.shape[0])) > 0.02:
                raise ReadError(other, f"has other proportions than {path.name}; save both the same way up")
            picture[..., 3] = cv2.resize(255 * mask, picture.shape[1::-1], interpolation=cv2.INTER_AREA)
    return picture


def find_labelled_views(folder: str | Path) -> list[LabelledPath]:
    """List the views in folder/category/[instance/]file, in natural order, without reading them.

    The instance is the category where there is no such level.
    """
    folder = Path(folder)
    found = [
        LabelledPath(category.name, category.name if path.parent == category else path.parent.name, path)
        for category in filter(Path.is_dir, entries(folder))
        for subfolder in (category, *filter(Path.is_dir, entries(category)))
        for path in view_files(subfolder)
    ]
    if not found:
        raise ReadError(folder, f"no views at CATEGORY/FILE or CATEGORY/OBJECT/FILE; FILE is {VIEW_FORMATS}")
    return found


def view_files(folder: Path) -> Iterator[Path]:
    """One file for each view directly in `folder`, also where a view is stored as several."""
    seen, is_recording = set(), bool(find_images(recording_folder(folder / "any"), DEPTH))
    for path in entries(folder):
        if is_cloud(path) or is_crop(path) or (not is_recording and _is_picture(path)):
            name = image_name(path) if is_crop(path) else path.stem if is_cloud(path) else path.name
            if name not in seen:
                seen.add(name)
                yield path


def _is_picture(path: Path) -> bool:
    return path.suffix.lower() in (*IMAGE_SUFFIXES, ".heic", ".heif") and not _MASK_NAME.fullmatch(path.stem)


def is_crop(path: Path) -> bool:
    return image_role(path) in ("crop", "depthcrop")


def read_crop(path: Path) -> View:
    """Read the view that `path` belongs to. Where depth missed the whole object, its colours remain.

    In the Washington RGB-D Object Dataset, a view is NAME_crop (colour), NAME_depthcrop with NAME_loc.txt, or
    both, and optionally NAME_maskcrop.
    """
    color_path, depth_path, mask_path = (
        path if role == image_role(path) else image_beside(path, role)
        for role in ("crop", "depthcrop", "maskcrop")
    )
    depth = read_depth(depth_path) if depth_path else None
    picture = read_picture(color_path, depth) if color_path else None
    color = None if picture is None else picture[..., :3]
    mask = read_mask(mask_path) if mask_path else None if picture is None else picture[..., 3] > 127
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
    text = read_text(path, "replace").strip()
    corner = re.fullmatch(r"(\d+)(?:\.0*)?[\s,;]+(\d+)(?:\.0*)?", text)
    if not corner:
        raise ReadError(path, f"should hold the crop's top left corner as 'x,y' in UTF-8, not {text[:40]!r}")
    return int(corner[1]), int(corner[2])
