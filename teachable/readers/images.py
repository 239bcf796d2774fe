"""Image files, and which of them are depth and colour by their names and those of their folders."""

from __future__ import annotations

import re
from pathlib import Path

import cv2
import numpy as np

from object_views.layouts.pictures import check_picture_size, decode_picture, open_picture, upright_rgba
from teachable.readers.files import ReadError, blaming, entries, require

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
DEPTH_SUFFIXES = (*IMAGE_SUFFIXES, ".npy", ".exr", ".depth")
DEPTH, COLOR = "depth", "colou?r|rgb"
_FOLDERS = {DEPTH: "(aligned_)?depths?|rgbd", COLOR: "(colou?r|rgb|image|jpegimage)s?|rgbd"}
_SUFFIXES = {DEPTH: DEPTH_SUFFIXES, COLOR: IMAGE_SUFFIXES}


def image_role(path: Path) -> str:
    """What follows the last underscore in an image's name, such as "depth"; empty for other files."""
    _, underscore, role = path.stem.rpartition("_")
    return role if underscore and path.suffix.lower() in IMAGE_SUFFIXES else ""


def image_name(path: Path) -> str:
    """The part of a name that the images of one capture share."""
    return path.stem.rpartition("_")[0]


def image_beside(path: Path, role: str) -> Path | None:
    """The image of the same capture that has another role, if there is one."""
    suffixes = (*IMAGE_SUFFIXES, *map(str.upper, IMAGE_SUFFIXES))
    candidates = (path.with_name(f"{image_name(path)}_{role}{suffix}") for suffix in suffixes)
    return next(filter(Path.exists, candidates), None)


def read_picture(path: Path, depth: np.ndarray | None = None) -> np.ndarray:
    """(H, W, 4) uint8 RGBA, turned as its EXIF tag says unless it then lies across its `depth` image."""
    with blaming(path):
        picture = open_picture(path.read_bytes())
        turned = upright_rgba(picture)
        lies_across = depth is not None and np.diff(depth.shape) * np.diff(turned.shape[:2]) < 0
        return upright_rgba(picture, turn=False) if lies_across else turned


def read_color(path: Path, depth: np.ndarray | None = None) -> np.ndarray:
    return cv2.cvtColor(read_picture(path, depth), cv2.COLOR_RGBA2RGB)


def read_depth(path: Path) -> np.ndarray:
    """(H, W) of whole millimetres, or of float metres."""
    suffix = path.suffix.lower()
    with blaming(path):
        depth = (
            _ARRAY_READERS[suffix](path) if suffix in _ARRAY_READERS else _decode(path, cv2.IMREAD_UNCHANGED)
        )
    if suffix in (".jpg", ".jpeg"):
        raise ReadError(path, "JPEG keeps 8 lossy bits, which is unusable as depth; save depth as 16-bit PNG")
    if depth.ndim != 2 or depth.dtype.kind not in "uif" or depth.dtype.itemsize < 2:
        raise ReadError(
            path, f"depth must be one 16-bit channel of millimetres, and this is {depth.dtype} {depth.shape}"
        )
    return depth


def _read_npy(path: Path) -> np.ndarray:
    return np.asarray(np.lib.format.open_memmap(path, "r").squeeze())


def _read_exr(path: Path) -> np.ndarray:
    """Record3D has depth in the red channel, and renderers in Z."""
    exr = require("OpenEXR", "Reading EXR")
    try:
        low, high = exr.File(str(path), header_only=True).header()["dataWindow"]
        check_picture_size(*(high - low + 1).tolist())
        channels = exr.File(str(path), separate_channels=True).channels()
    except RuntimeError as error:
        raise ValueError(f"not an EXR image ({error})") from error
    return np.asarray(channels[next((name for name in "ZR" if name in channels), min(channels))].pixels)


def _read_record3d(path: Path) -> np.ndarray:
    """The packed floats have the proportions of the JPEG beside them."""
    lzfse = require("lzfse", "Reading Record3D's depth")
    try:
        metres = np.frombuffer(lzfse.decompress(path.read_bytes()), "<f4")
    except lzfse.error as error:
        raise ValueError("not Record3D's depth, or cut short") from error
    width, height = open_picture(path.with_suffix(".jpg").read_bytes()).size
    return metres.reshape(round((len(metres) * height / width) ** 0.5), -1)


_ARRAY_READERS = {".npy": _read_npy, ".exr": _read_exr, ".depth": _read_record3d}


def read_mask(path: Path) -> np.ndarray:
    """(H, W) bool, from an image of 0 and 1, of black and white, or of transparent and opaque."""
    alpha = read_picture(path)[..., 3]
    mask = alpha if alpha.min() < 128 else _decode(path, cv2.IMREAD_GRAYSCALE | cv2.IMREAD_ANYDEPTH)
    return mask > mask.max() // 2


def _decode(path: Path, flags: int) -> np.ndarray:
    with blaming(path):
        return decode_picture(path.read_bytes(), flags)


def capture_name(path: Path) -> str:
    """Return what the images of one capture share: "7" for 7_depth.png, rgb-7.jpg or depth/7.png."""
    names = (_without_role(path, role) for role in (DEPTH, COLOR))
    return next((name for name in names if name is not None), path.stem)


def has_role(path: Path, role: str) -> bool:
    return path.suffix.lower() in _SUFFIXES[role] and _without_role(path, role) is not None


def recording_folder(image: Path) -> Path:
    """Return the folder that holds an image, or its depth/ or rgb/ folder."""
    folder = image.parent if image.parent.name not in ("", "..") else image.parent.resolve()
    if not any(_is_named(folder, role) for role in _FOLDERS):
        return image.parent
    has_both = all(any(has_role(path, role) for path in folder.iterdir()) for role in _FOLDERS)
    has_depth_folder = any(path.parent != folder.parent for path in find_images(folder.parent, DEPTH))
    return folder.parent if has_depth_folder and not has_both else image.parent


def find_images(folder: Path, role: str) -> list[Path]:
    """Return the images of a role in a folder, or else those in its subfolder for that role."""
    paths = entries(folder)
    if found := [path for path in paths if has_role(path, role)]:
        return found
    inner = next((entries(path) for path in paths if _is_named(path, role) and path.is_dir()), [])
    images = [path for path in inner if path.suffix.lower() in _SUFFIXES[role]]
    if arrays := [
        path for path in images if path.suffix.lower() in _ARRAY_READERS
    ]:  # Pictures beside them show them.
        return arrays
    return [path for path in images if has_role(path, role)] or [
        path for path in images if not any(has_role(path, other) for other in _FOLDERS)
    ]


def _is_named(folder: Path, role: str) -> bool:
    return bool(re.fullmatch(_FOLDERS[role], folder.name, re.IGNORECASE))


def _without_role(path: Path, role: str) -> str | None:
    match = re.fullmatch(rf"(?:(.*)[_.-])?(?:{role})|(?:{role})[_.-]?([\d.]+)", path.stem, re.IGNORECASE)
    return match and (match[1] or match[2] or "")
