"""Features of an object's picture. No turn in the image changes them, and no distance."""

from __future__ import annotations

import cv2
import numpy as np

from codebook_learner.features.shape import PAIR_PLACES

PIXELS = 900
"""An object is scaled to about this area."""

MAX_SIDE = 256
"""Of the scaled picture, so that a sparse mask does not make a huge one."""

SHARP, FINE, COARSE, WINDOW = 0.5, 1.5, 4.0, 2.0
"""Deviations in pixels: of three blurs of the brightness, and of the window of the structure tensor."""


class Picture:
    """The (N, C) values of the pixels of an (h, w) mask, scaled to PIXELS. The first is log brightness.

    Attributes:
        values: (P, C) of the scaled pixels.
    """

    def __init__(self, mask: np.ndarray, values: np.ndarray) -> None:
        left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
        mask = mask[top : top + height, left : left + width]
        scale = min(np.sqrt(PIXELS / len(values)), MAX_SIDE / max(width, height))
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        plane, pixels, planes = np.zeros(mask.shape, np.float32), np.flatnonzero(mask), []
        for channel in (*values.T, 1):  # Together, OpenCV 4.5 refuses them if they are one row.
            plane.ravel()[pixels] = channel
            planes.append(
                cv2.resize(plane, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
            )
        self._image = np.zeros((size[1] + 2, size[0] + 2, len(planes)), np.float32)
        self._image[1:-1, 1:-1] = cv2.merge(planes).reshape(size[1], size[0], -1)
        self._inside = self._image[..., -1] >= self._image[..., -1].max() / 2
        own = self._image[self._inside]
        self.values, self._offsets = own[:, :-1] / own[:, -1:], np.argwhere(self._inside).astype(float)
        self._offsets -= self._offsets.mean(axis=0)
        spread = self._offsets.T @ self._offsets / len(own) + np.eye(2) / 12
        self._variances, self._axes = np.linalg.eigh(spread)

    def places(self) -> np.ndarray:
        """(P, 2): each pixel's distances from the long axis and from the outline."""
        inset = cv2.distanceTransform(self._inside.view(np.uint8), cv2.DIST_L2, 3)[self._inside]
        return np.sqrt(np.column_stack([abs(self._offsets @ self._axes[:, 0]), inset])) * (1.5, 2)

    def outline(self) -> np.ndarray:
        """(M, 4) for chords between points of the outline: their length, and the angles of the normals."""
        borders = cv2.findContours(self._inside.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
        u, v = np.vstack(borders)[:, 0].T
        soft = _blurred(self._image[..., -1], 1.2)
        normals = cv2.Sobel(soft, -1, 1, 0)[v, u] + 1j * cv2.Sobel(soft, -1, 0, 1)[v, u]
        pairs = (PAIR_PLACES[:, :500] * len(u)).astype(np.intp)
        (starts, ends), (first, second) = (u + 1j * v)[pairs], (normals / (abs(normals) + 1e-6))[pairs]
        lengths = abs(ends - starts)
        along = (ends - starts).conj() / (lengths + 1e-6)
        a, b = (first * along).real, -(second * along).real
        return np.array(
            [3 * np.sqrt(lengths), 3 * (a + b), 4 * abs(a - b), 3 * (first * second.conj()).real]
        ).T

    def edges(self) -> np.ndarray:
        """(P, 4): each pixel's contrast with its surroundings, and the gradients there.

        Of these it has the energy, how far they agree in direction, and how far that is along the object.
        """
        inside, image = self._inside, np.ascontiguousarray(self._image[..., [0, -1]])
        blurred = (_blurred(image, deviation) for deviation in (SHARP, FINE, COARSE))
        sharp, fine, coarse = (each[..., 0] / (each[..., 1] + 1e-6) for each in blurred)
        y, x = (cv2.Sobel(sharp, -1, *order, ksize=1) / 2 * inside for order in ((0, 1), (1, 0)))
        yy, xy, xx = (_blurred(product, WINDOW)[inside] for product in (y * y, x * y, x * x))
        energy = yy + xx + 1e-3
        doubled = (yy - xx + 2j * xy) / energy  # Twice the angle, so that opposite gradients agree.
        elongation = np.sqrt(1 - self._variances[0] / self._variances[1])
        along = elongation * (doubled / complex(*self._axes[:, 1]) ** 2).real
        contrast = 2 * np.arcsinh(3 * (fine - coarse)[inside])
        return np.array([contrast, np.log(energy), 6 * abs(doubled), 4 * along]).T


def _blurred(image: np.ndarray, deviation: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), deviation, borderType=cv2.BORDER_CONSTANT)
