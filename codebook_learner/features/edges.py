"""Features of the edges in an object's picture. No turn in the image changes them, and no distance."""

from __future__ import annotations

import cv2
import numpy as np

PIXELS = 900
"""An object is scaled to about this area."""
MAX_SIDE = 256
"""Of the scaled picture, so that a sparse mask does not make a huge one."""
SHARP, FINE, COARSE, WINDOW = 0.5, 1.5, 4.0, 2.0
"""Deviations in pixels: of three blurs of the brightness, and of the window of the structure tensor."""


def edge_features(mask: np.ndarray, log_brightness: np.ndarray) -> np.ndarray:
    """(P, 4) for the pixels of the scaled object, from an (h, w) mask and the (N,) values of its pixels.

    A pixel's contrast with its surroundings, and of the gradients there: their energy, how far they agree in
    direction, and how far that is along the object. Pixels outside the mask play no part.
    """
    image = _scaled(mask, log_brightness)
    inside = image[..., 1] >= image[..., 1].max() / 2
    blurred = (_blurred(image, deviation) for deviation in (SHARP, FINE, COARSE))
    sharp, fine, coarse = (each[..., 0] / (each[..., 1] + 1e-6) for each in blurred)
    y, x = (cv2.Sobel(sharp, -1, *order, ksize=1) / 2 * inside for order in ((0, 1), (1, 0)))
    yy, xy, xx = (_blurred(product, WINDOW)[inside] for product in (y * y, x * y, x * x))
    energy = yy + xx + 1e-3
    doubled = (yy - xx + 2j * xy) / energy  # Twice the angle, so that opposite gradients agree.
    variances, axes = np.linalg.eigh(np.cov(inside.nonzero(), bias=True) + np.eye(2) / 12)
    elongation = np.sqrt(1 - variances[0] / variances[1])
    along = elongation * (doubled / complex(*axes[:, 1]) ** 2).real
    contrast = 2 * np.arcsinh(3 * (fine - coarse)[inside])
    return np.array([contrast, np.log(energy), 6 * abs(doubled), 4 * along]).T


def _scaled(mask: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Two channels: the values, which are 0 outside the mask, and the share of each pixel that is inside."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    mask = mask[top : top + height, left : left + width]
    image = np.zeros(mask.shape, np.float32)
    image[mask] = values
    scale = min(np.sqrt(PIXELS / len(values)), MAX_SIDE / max(width, height))
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    channels = image, mask.astype(np.float32)  # Together, OpenCV 4.5 refuses them if they are one row.
    return np.dstack([cv2.resize(channel, size, interpolation=interpolation) for channel in channels])


def _blurred(image: np.ndarray, deviation: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), deviation, borderType=cv2.BORDER_CONSTANT)
