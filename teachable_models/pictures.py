"""From a view, or its crop, to the square picture that a network takes."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from object_views import Crop, View
from object_views.light import in_white_light

IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
"""The mean and deviation of each colour, as most networks were trained."""
BACKGROUND = 128
MARGIN = 1.1


def squared(crop: Crop, side: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a (side, side, 3) picture, padded in the colour of its edge, and how much of a pixel is mask."""
    assert crop.image is not None
    image, (height, width) = crop.image, crop.mask.shape
    size = max(height, width)
    edge = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    picture, mask = np.empty((size, size, 3), np.uint8), np.zeros((size, size), np.float32)
    picture[:] = np.median(edge, axis=0)
    top, left = (size - height) // 2, (size - width) // 2
    window = np.s_[top : top + height, left : left + width]
    picture[window], mask[window] = image, crop.mask
    return resized(picture, side), cv2.resize(mask, (side, side), interpolation=cv2.INTER_AREA)


def resized(image: np.ndarray, side: int) -> np.ndarray:
    shrinking = max(image.shape[:2]) > side
    return cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)


def normalized(picture: np.ndarray, mean: object, deviation: object) -> np.ndarray:
    """From (S, S, 3) uint8 to (1, 3, S, S) float32."""
    values = (picture / np.float32(255) - np.asarray(mean)) / np.asarray(deviation)
    return np.ascontiguousarray(values.transpose(2, 0, 1)[None], np.float32)


def unit(vector: np.ndarray) -> np.ndarray:
    return np.asarray(vector / np.linalg.norm(vector), np.float32)


def crop_of(view: View) -> Crop | None:
    """Return the camera's own crop in white light, or else one that is drawn from the view's colours."""
    if view.crop and view.crop.image is not None:
        image = in_white_light(view.crop.image, view.white)
        return view.crop if view.white is None else replace(view.crop, image=image)
    if (drawn := picture(view, 224)) is None:
        return None
    mask = (drawn != BACKGROUND).any(axis=2)
    return Crop(0, 0, mask if mask.any() else ~mask, drawn)


def picture(view: View, side: int) -> np.ndarray | None:
    """Return (side, side, 3) uint8 RGB; None for a view without colours, or with nothing but colours."""
    if view.colors is None:
        return None
    if view.mask is not None:
        pixels, colors = np.argwhere(view.mask), view.colors
    elif view.points is not None:
        pixels, colors = _project(view.points.astype(np.float64), view.colors)
    else:
        return None
    pixels = pixels - pixels.min(axis=0)
    extent = pixels.max(axis=0) + 1
    size = int(extent.max() * MARGIN) + 2
    rows, columns = (pixels + (size - extent) // 2).T
    image = np.full((size, size, 3), BACKGROUND, np.uint8)
    image[rows, columns] = colors
    drawn = np.zeros((size, size), np.uint8)
    drawn[rows, columns] = 1
    gaps = cv2.morphologyEx(drawn, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)) > drawn
    sums = cv2.blur(image * drawn[..., None].astype(np.float32), (3, 3))
    image[gaps] = sums[gaps] / cv2.blur(drawn.astype(np.float32), (3, 3))[gaps, None]
    return cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA if size > side else cv2.INTER_CUBIC)


def _project(points: np.ndarray, colors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(N, 2) pixels and their colours, far to near, as seen from the origin.

    A cloud round the origin has lost its camera, and is seen from its flattest side.
    """
    centre = points.mean(axis=0)
    offsets = points - centre
    variances, axes = np.linalg.eigh(offsets.T @ offsets / len(points))
    distance = np.linalg.norm(centre)
    ahead = centre / distance if distance**2 > 4 * variances.sum() else axes[:, 0]
    down = np.array([0.0, 1, 0] if abs(ahead[2]) > 0.7 else [0.0, 0, -1])  # Optical axes, or z up.
    right = np.cross(down, ahead)
    right /= np.linalg.norm(right)
    flat = offsets @ np.array([np.cross(ahead, right), right]).T
    extent = np.ptp(flat, axis=0).max() + 1e-9
    order = np.argsort(-offsets @ ahead)
    return np.floor(flat[order] * np.sqrt(len(points)) / extent).astype(np.intp), colors[order]
