"""Which way is up, and the upright box round an object, down to what it stands on."""

from __future__ import annotations

import numpy as np

from object_views.box import Box
from object_views.grid.grid import Grid
from object_views.kernel import kernel
from object_views.segmentation.network import COARSE

SAMPLES, ANGLES = 1200, 64
_TURNS = (np.arange(2 * ANGLES) / ANGLES - 0.5) * np.pi / 2
_COSINES, _SINES = np.cos(_TURNS).astype(np.float32), np.sin(_TURNS).astype(np.float32)
STRAY = 0.003
"""The share of the points that may lie outside each face, as the flying pixels at an edge do."""
TRIES, PLANE_SAMPLES, MIN_SAMPLES = 60, 500, 25
FLATNESS = 0.006
"""A point lies on a plane within so many metres, at one metre. It grows with the depth."""
AGREEMENT = np.cos(np.radians(12))
BESIDE = 0.025
"""What a thing stands on shows within so many metres of its footprint."""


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
        low[axis] = -_nth_greatest(placed[axis], -1.0, stray)
        high[axis] = _nth_greatest(placed[axis], 1.0, stray)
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


def find_level_plane(grid: Grid, level: np.ndarray) -> np.ndarray | None:
    """Return the unit normal and the distance of the largest `level` surface, in optical axes, by RANSAC."""
    depth = grid.cells.depth[::COARSE, ::COARSE]
    rows, columns = np.nonzero((level > 0.5) & (depth > 0))
    if len(rows) < MIN_SAMPLES:
        return None
    every = 1 + len(rows) // PLANE_SAMPLES
    points = grid.cells.points(rows[::every] * COARSE, columns[::every] * COARSE)
    tolerance = FLATNESS * np.maximum(points[:, 2], 0.5)
    a, b, c = points[np.random.default_rng(0).integers(len(points), size=(3, TRIES))]
    normals = np.cross(b - a, c - a)
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    inliers = abs(normals @ points.T - (normals * a).sum(axis=1, keepdims=True)) < tolerance * lengths
    chosen = inliers[inliers.sum(axis=1).argmax()]
    for _ in range(2):
        if chosen.sum() < MIN_SAMPLES:
            return None
        center = points[chosen].mean(axis=0)
        normal = np.linalg.eigh(np.cov(points[chosen].T))[1][:, 0]
        chosen = abs((points - center) @ normal) < tolerance
    normal *= -np.sign(normal @ center) or 1
    return np.append(normal, -normal @ center)


def level_axes(grid: Grid, plane: np.ndarray | None) -> tuple[np.ndarray | None, np.ndarray]:
    """Return the `plane` if it counts as level, and (3, 3) rows in optical axes: right, away, and up.

    The frame's own `up` counts, made exact by a level `plane` that agrees with it. One that only comes from a
    pose gives way to the plane, since not every fixed frame has z up. With neither, the image's top is up.
    """
    frame = grid.frame
    up = np.array([0.0, -1, 0]) if frame.up is None else frame.up @ grid.sensor.rotation
    is_guess = frame.up is None or (frame.pose is not None and frame.up @ frame.pose[2, :3] > 0.99)
    plane = plane if plane is not None and (is_guess or plane[:3] @ up > AGREEMENT) else None
    return plane, upright_axes(up if plane is None else plane[:3])


def upright_axes(up: np.ndarray) -> np.ndarray:
    """Return (3, 3) rows: right, away, and the unit vector `up`."""
    right = np.eye(3)[int(abs(up[0]) > 0.9)]
    right = right - up * (right @ up)
    right /= np.linalg.norm(right)
    return np.array([right, up[[1, 2, 0]] * right[[2, 0, 1]] - up[[2, 0, 1]] * right[[1, 2, 0]], up])


def down_to_support(box: Box, around: np.ndarray) -> Box:
    """Extend a box down to what it stands on, if some of the (N, 3) points `around` its thing show that."""
    gap = _gap_below((around - box.center) @ box.axes, box.size)
    return Box(box.center - box.axes[:, 2] * gap / 2, box.axes, box.size + np.array([0, 0, gap]))


@kernel
def _gap_below(points: np.ndarray, size: np.ndarray) -> float:
    """Return how far below a box the points beside it are, if they are level. They are in its axes."""
    gaps = [
        -size[2] / 2 - z
        for x, y, z in points
        if abs(x) < size[0] / 2 + BESIDE and abs(y) < size[1] / 2 + BESIDE
    ]
    gaps = sorted([gap for gap in gaps if -FLATNESS < gap < 2 * size.max()])
    is_level = len(gaps) > 0 and gaps[3 * len(gaps) // 4] - gaps[len(gaps) // 4] < 1.5 * FLATNESS
    return max(gaps[len(gaps) // 2], -size[2] / 2) if is_level else 0.0
