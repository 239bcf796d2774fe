"""Image files."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from teachable.readers.errors import ReadError

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")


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


def read_color(path: Path) -> np.ndarray:
    """(H, W, 3) uint8 RGB, with the pixels as the sensor stored them."""
    return cv2.cvtColor(_decode(path, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION), cv2.COLOR_BGR2RGB)


def read_depth(path: Path) -> np.ndarray:
    """(H, W) uint16 millimetres, or float32 metres."""
    depth = _decode(path, cv2.IMREAD_UNCHANGED)
    if path.suffix.lower() in (".jpg", ".jpeg"):
        raise ReadError(path, "JPEG keeps 8 lossy bits, which is unusable as depth; save depth as 16-bit PNG")
    if depth.ndim != 2 or depth.dtype not in (np.uint16, np.float32):
        raise ReadError(
            path, f"depth must be one 16-bit channel of millimetres, and this is {depth.dtype} {depth.shape}"
        )
    return depth


def read_mask(path: Path) -> np.ndarray:
    """(H, W) bool, from an image of 0 and 1, or of black and white."""
    mask = _decode(path, cv2.IMREAD_GRAYSCALE | cv2.IMREAD_ANYDEPTH)
    return mask > mask.max() // 2


def _decode(path: Path, flags: int) -> np.ndarray:
    content = np.fromfile(path, np.uint8)
    image = cv2.imdecode(content, flags) if content.size else None
    if image is None:
        raise ReadError(path, "not an image, or one cut short")
    return image
