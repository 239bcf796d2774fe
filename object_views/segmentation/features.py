"""What the network sees of a range image. None of it depends on which way is up."""

from __future__ import annotations

import cv2
import numpy as np

from object_views.kernel import kernel

CHANNELS = 10
NEAR_WINDOW, WIDE_WINDOW = 5, 21
"""Relief is measured against the mean of so many cells a side."""


def network_input(depth: np.ndarray, colors: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """Return (10, h, w) float32: colour, local contrast, holes, normals, two reliefs and the size of a cell.

    The weights were trained on exactly this, so a change here needs a new training.

    Args:
        depth: (h, w) float32 metres along the optical axis, 0 in a hole.
        colors: (h, w, 3) uint8, black where there is none.
        rays: x / z of column 0, its step per column, y / z of row 0 and its step per row.
    """
    seen = (depth > 0).astype(np.float32)
    inverse = seen / (depth + (1 - seen))  # Linear across a plane, which therefore has no relief.
    near, wide = (
        cv2.blur(inverse, (side, side)) / (cv2.blur(seen, (side, side)) + 1e-6)
        for side in (NEAR_WINDOW, WIDE_WINDOW)
    )
    grey = cv2.cvtColor(colors, cv2.COLOR_RGB2GRAY)
    exposure = cv2.sumElems(grey)[0] / max(cv2.countNonZero(grey), 1) + 20
    features = np.zeros((CHANNELS, *depth.shape), np.float32)
    for channel, plane in enumerate(cv2.split(colors)):
        cv2.addWeighted(plane, 1.5 / exposure, plane, 0, -1.2, features[channel], cv2.CV_32F)
    contrast = grey - cv2.boxFilter(grey, cv2.CV_32F, (NEAR_WINDOW, NEAR_WINDOW))
    features[3] = 2 * contrast / (abs(contrast) + 0.1 * exposure)
    features[4] = 1 - seen
    cell = (rays[1] + rays[3]) / 2
    features[5] = seen * cv2.log(depth * np.float32(cell / 0.003) + (1 - seen))
    _add_shape(features[6:], depth, np.pad(inverse, 1), near, wide, rays.astype(np.float32))
    return features


@kernel
def _add_shape(
    features: np.ndarray,
    depth: np.ndarray,
    inverse: np.ndarray,
    near: np.ndarray,
    wide: np.ndarray,
    rays: np.ndarray,
) -> None:
    """Write the normals' x and y, and both reliefs. `inverse` has a border of holes."""
    zero, two = np.float32(0), np.float32(2)
    for v in range(depth.shape[0]):
        above, row, below, y = inverse[v], inverse[v + 1], inverse[v + 2], rays[2] + rays[3] * np.float32(v)
        for u in range(depth.shape[1]):
            here, z = row[u + 1], depth[v, u]
            if z > zero:
                a = _slope(row[u], here, row[u + 2]) / rays[1]
                b = _slope(above[u + 1], here, below[u + 1]) / rays[3]
                c = here - a * (rays[0] + rays[1] * np.float32(u)) - b * y
                scale = two / np.sqrt(a * a + b * b + c * c)
                small, large = (here - near[v, u]) * z * z, (here - wide[v, u]) * z * z
                features[0, v, u], features[1, v, u] = a * scale, b * scale
                features[2, v, u] = two * small / (abs(small) + np.float32(0.003))
                features[3, v, u] = two * large / (abs(large) + np.float32(0.012))


@kernel
def _slope(before: float, here: float, after: float) -> float | np.floating:
    """The central difference, or a one-sided one beside a hole."""
    if before > 0 and after > 0:
        return (after - before) * np.float32(0.5)
    return after - here if after > 0 else here - before if before > 0 else np.float32(0)
