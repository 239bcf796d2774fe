"""The upright box round the visible points of an object."""

from __future__ import annotations

import numpy as np

from object_views.box import Box
from object_views.kernel import kernel

STRAY = 0.003
"""The share of the points that may lie outside each face, as the flying pixels at an edge do."""


def fit_box(points: np.ndarray, axes: np.ndarray, base: float | None) -> Box:
    """Return the box round (N, 3) `points`.

    Args:
        points: Of one object.
        axes: (3, 3) rows: right, away and up. The box keeps the last, and its x points rather right than left.
        base: Height along "up" of the surface that the object stands on, down to which the box reaches; or None.
    """
    placed = points[:: 1 + len(points) // 1500] @ axes.T
    angle = _tightest_angle(placed[:: 1 + len(placed) // 400].copy())
    cosine, sine = np.cos(angle), np.sin(angle)
    turn = np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]])
    stray = int(STRAY * len(placed))
    ordered = np.sort((turn @ placed.T).astype(np.float32), axis=1)
    low, high = ordered[:, stray].astype(float), ordered[:, -1 - stray].astype(float)
    if base is not None:
        low[2] = min(base, high[2])
    turned, size = turn @ axes, high - low
    center = (low + high) / 2 @ turned
    if size[1] > size[0]:
        side = -1 if sine > 0 else 1
        turned, size = np.array([side * turned[1], -side * turned[0], turned[2]]), size[[1, 0, 2]]
    return Box(center, turned.T, size)


@kernel
def _tightest_angle(placed: np.ndarray) -> float:
    """Return the turn about z, within about ±45°, of the rectangle of least perimeter.

    Least area would not do: two faces of a box form a triangle, whose diagonal rectangle is just as small.
    """
    best, shortest = 0.0, np.inf
    for step, reach in ((5.0, 9), (0.5, 6)):
        middle = best
        for k in range(-reach, reach + 1):
            angle = middle + np.radians(k * step)
            cosine, sine = np.cos(angle), np.sin(angle)
            low_x = low_y = np.inf
            high_x = high_y = -np.inf
            for i in range(len(placed)):
                x, y = (
                    cosine * placed[i, 0] + sine * placed[i, 1],
                    cosine * placed[i, 1] - sine * placed[i, 0],
                )
                low_x, high_x, low_y, high_y = min(low_x, x), max(high_x, x), min(low_y, y), max(high_y, y)
            if high_x - low_x + high_y - low_y < shortest:
                best, shortest = angle, high_x - low_x + high_y - low_y
    return best
