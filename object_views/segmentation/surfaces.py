"""Which way is up, and how far down each thing reaches."""

from __future__ import annotations

import numpy as np

from object_views.box import Box
from object_views.grid.grid import Grid
from object_views.kernel import kernel
from object_views.segmentation.network import COARSE

TRIES, SAMPLES, MIN_SAMPLES = 60, 500, 25
FLATNESS = 0.006
"""A point lies on a plane within so many metres, at one metre. It grows with the depth."""
AGREEMENT = np.cos(np.radians(12))
BESIDE = 0.025
"""What a thing stands on shows within so many metres of its footprint."""


def find_level_plane(grid: Grid, level: np.ndarray) -> np.ndarray | None:
    """Return the unit normal and the distance of the largest `level` surface, in optical axes, by RANSAC."""
    depth = grid.cells.depth[::COARSE, ::COARSE]
    rows, columns = np.nonzero((level > 0.5) & (depth > 0))
    if len(rows) < MIN_SAMPLES:
        return None
    every = 1 + len(rows) // SAMPLES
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
    up = up if plane is None else plane[:3]
    right = np.eye(3)[int(abs(up[0]) > 0.9)]
    right = right - up * (right @ up)
    right /= np.linalg.norm(right)
    return plane, np.array([right, np.cross(up, right), up])


def down_to_support(box: Box, around: np.ndarray) -> Box:
    """Extend a box down to what it stands on, if some of the (N, 3) points `around` its thing show that."""
    gap = _gap_below((around - box.center) @ box.axes, box.size)
    return Box(box.center - box.axes[:, 2] * gap / 2, box.axes, box.size + np.array([0, 0, gap]))


@kernel
def _gap_below(points: np.ndarray, size: np.ndarray) -> float:
    """Return the median distance from a box's bottom down to the points beside it, which are in its axes."""
    gaps = [
        -size[2] / 2 - z
        for x, y, z in points
        if abs(x) < size[0] / 2 + BESIDE and abs(y) < size[1] / 2 + BESIDE
    ]
    gaps = sorted([gap for gap in gaps if -FLATNESS < gap < 2 * size.max()])
    return max(gaps[len(gaps) // 2], -size[2] / 2) if len(gaps) else 0.0
