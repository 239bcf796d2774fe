"""From an object's crop to a network's input."""

from __future__ import annotations

import cv2
import numpy as np

from object_views import Crop

IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
"""The mean and deviation of each colour, as most networks were trained."""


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
