"""The upright box round the visible points of an object."""

from __future__ import annotations

import numpy as np

from object_views.box import Box
from object_views.kernel import kernel

SAMPLES, ANGLES = 1200, 64
_TURNS = (np.arange(2 * ANGLES) / ANGLES - 0.5) * np.pi / 2
_COSINES, _SINES = np.cos(_TURNS).astype(np.float32), np.sin(_TURNS).astype(np.float32)
STRAY = 0.003
"""The share of the points that may lie outside each face, as the flying pixels at an edge do."""


def fit_box(points: np.ndarray, axes: np.ndarray) -> Box:
    """Return the box round (N, 3) `points`.

    Args:
        points: Of one object.
        axes: (3, 3) rows: right, away and up. The box keeps the last, and its x leans to the right.
    """
    cosine, sine, low, high = _tightest(points, np.ascontiguousarray(axes))
    turn = np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]])
    turned, size = turn @ axes, high - low
    center = (low + high) / 2 @ turned
    if size[1] > size[0]:
        side = -1 if sine > 0 else 1
        turned, size = np.array([side * turned[1], -side * turned[0], turned[2]]), size[[1, 0, 2]]
    return Box(center, turned.T, size)


@kernel
def _tightest(points: np.ndarray, axes: np.ndarray) -> tuple[float, float, np.ndarray, np.ndarray]:
    """Return cosine and sine of the box's turn about z, and its low and high corner in the turned axes."""
    count = min(len(points), SAMPLES)
    placed = np.empty((3, count), np.float32)
    for k in range(count):
        i = k * len(points) // count
        for axis in range(3):
            placed[axis, k] = (
                axes[axis, 0] * points[i, 0] + axes[axis, 1] * points[i, 1] + axes[axis, 2] * points[i, 2]
            )
    angle = _tightest_angle(placed[0, ::3], placed[1, ::3])
    cosine, sine = np.cos(angle), np.sin(angle)
    for k in range(count):
        placed[0, k], placed[1, k] = (
            cosine * placed[0, k] + sine * placed[1, k],
            cosine * placed[1, k] - sine * placed[0, k],
        )
    low, high, stray = np.empty(3), np.empty(3), int(STRAY * count)
    for axis in range(3):
        low[axis], high[axis] = (
            -_nth_greatest(placed[axis], -1.0, stray),
            _nth_greatest(placed[axis], 1.0, stray),
        )
    return cosine, sine, low, high


@kernel
def _nth_greatest(values: np.ndarray, sign: float, n: int) -> float:
    """Return the greatest of `sign * values` after the first `n`, for a small n."""
    greatest = np.full(n + 1, -np.inf)
    for value in values:
        if sign * value > greatest[n]:
            rank = n
            while rank > 0 and greatest[rank - 1] < sign * value:
                greatest[rank], rank = greatest[rank - 1], rank - 1
            greatest[rank] = sign * value
    return greatest[n]


@kernel
def _tightest_angle(xs: np.ndarray, ys: np.ndarray) -> float:
    """Return the turn about z, within ±45°, of the rectangle of least perimeter.

    Least area would not do: two faces of a box form a triangle, whose diagonal rectangle is just as small.
    """
    low, high = np.full(2 * ANGLES, np.inf, np.float32), np.full(2 * ANGLES, -np.inf, np.float32)
    for i in range(len(xs)):
        x, y = xs[i], ys[i]
        for k in range(len(low)):
            along = _COSINES[k] * x + _SINES[k] * y
            low[k], high[k] = along if along < low[k] else low[k], along if along > high[k] else high[k]
    best, shortest = 0, np.inf
    for k in range(ANGLES):
        perimeter = high[k] - low[k] + high[k + ANGLES] - low[k + ANGLES]
        if perimeter < shortest:
            best, shortest = k, perimeter
    return _TURNS[best]
