"""A view in the compact form in which it is stored."""

from __future__ import annotations

import hashlib
from dataclasses import replace

import cv2
import numpy as np

from object_views import Crop, View
from object_views.layouts.pictures import check_picture_size, decode_picture
from teachable_core.memory.database import Arrays

GRID = 2.0**-14
"""Points are stored as multiples of this many metres: 0.06 mm, far below a depth camera's noise."""
MAX_PICTURE_SIDE = 256
"""A larger crop is stored at this many pixels, which is more than pretrained models take."""

MOST_BYTES = 2**25
"""Of a view's arrays. Its masks take less even if they are as large as the largest frame."""
CROP_ARRAYS = "crop_window", "crop_mask", "crop_jpeg"
_JPEG_QUALITY = 85
_FARTHEST = 2.0**24 * GRID  # From here on, every float32 is on the grid.


def view_id_of(view: View) -> int:
    """Name a view by its content, in 53 bits so that the number is exact in JSON and YAML."""
    digest = hashlib.sha256()
    for rows, dtype in ((view.points, "<f4"), (view.colors, "u1")):
        digest.update(b"-" if rows is None else np.asarray(rows, dtype).tobytes())
    return int.from_bytes(digest.digest()[:8], "big") >> 11 or 1


def rounded(view: View) -> View:
    """Return the view as the memory will give it back: points on the grid, and no empty edge to its mask."""
    points, mask = view.points, view.mask
    if points is not None and np.abs(points).max() < _FARTHEST:
        points = np.rint(points / GRID) * GRID + 0.0  # The sum turns -0 into 0.
    if mask is not None:
        left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
        mask = mask[top : top + height, left : left + width]
    return replace(view, points=points, mask=mask)


def view_arrays(view: View) -> Arrays:
    """Lay a `rounded` view out so that it compresses well: as steps from each point to the next."""
    arrays = {"mask": view.mask, "viewpoint": view.viewpoint, "up": view.up, "white": view.white}
    if view.points is not None and np.abs(view.points).max() < _FARTHEST:
        arrays["point_steps"] = _steps((view.points / GRID).astype("<i4"))
    else:
        arrays["points"] = view.points
    if view.colors is not None:
        arrays["color_steps"] = _steps(view.colors.view(np.int8))
    if crop := view.crop:
        arrays["crop_window"] = np.array([crop.left, crop.top, *crop.mask.shape[::-1]])
        arrays["crop_mask"] = np.packbits(crop.mask)
        arrays["crop_jpeg"] = None if crop.image is None else _jpeg(crop.image)
    return {name: array for name, array in arrays.items() if array is not None}


def view_from(arrays: Arrays) -> View:
    """Also reads format 1, which has plain `points` and `colors`."""
    points, colors, crop = arrays.get("points"), arrays.get("colors"), None
    if "point_steps" in arrays:
        points = _sums(arrays["point_steps"]) * GRID
    if "color_steps" in arrays:
        colors = _sums(arrays["color_steps"]).view(np.uint8)
    if "crop_window" in arrays:
        left, top, width, height = arrays["crop_window"].tolist()
        check_picture_size(width, height)
        pixels = np.unpackbits(arrays["crop_mask"])[: width * height].reshape(height, width)
        image = _image(arrays["crop_jpeg"], width, height) if "crop_jpeg" in arrays else None
        crop = Crop(left, top, pixels, image)
    mask, viewpoint, up, white = map(arrays.get, ("mask", "viewpoint", "up", "white"))
    return View(points, colors, mask=mask, viewpoint=viewpoint, up=up, crop=crop, white=white)


def _steps(rows: np.ndarray) -> np.ndarray:
    """From (N, 3) signed integers to (bytes, 3, N): their differences, with the sign in the lowest bit."""
    steps = np.diff(rows, axis=0, prepend=np.zeros_like(rows[:1]))
    folded = (steps << 1) ^ (steps >> (8 * rows.itemsize - 1))
    return np.ascontiguousarray(np.ascontiguousarray(folded).view(np.uint8).reshape(len(rows), 3, -1).T)


def _sums(planes: np.ndarray) -> np.ndarray:
    folded = np.ascontiguousarray(planes.T).view(f"<u{len(planes)}")[..., 0]
    steps = ((folded >> 1) ^ -(folded & 1)).view(f"<i{len(planes)}")
    return steps.cumsum(axis=0, dtype=steps.dtype)


def _jpeg(image: np.ndarray) -> np.ndarray:
    scale = min(MAX_PICTURE_SIDE / max(image.shape[:2]), 1.0)
    size = tuple(max(round(side * scale), 1) for side in image.shape[1::-1])
    small = cv2.resize(image[..., ::-1].copy(), size, interpolation=cv2.INTER_AREA)  # OpenCV takes BGR.
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].ravel()


def _image(jpeg: np.ndarray, width: int, height: int) -> np.ndarray:
    small = decode_picture(jpeg.tobytes(), cv2.IMREAD_COLOR)
    return cv2.resize(small[..., ::-1].copy(), (width, height), interpolation=cv2.INTER_CUBIC)
