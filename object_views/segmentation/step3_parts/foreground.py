"""The shape of the foreground at each cell: where it breaks off, and how it bends."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.step1_grid.grid import Grid
from object_views.segmentation.step2_background.support_planes import FOREGROUND, Background

STEEPEST = 3.5
"""Neighbours whose depths differ by more than this many cell sizes, besides noise, lie across a jump."""
ARM = 0.01
"""Bends are measured between arms of this many metres, and of twice that."""
ARM_PER_NOISE = 4.0
"""Where noise is larger, an arm is this many of its deviations long."""
MIN_ARM_CELLS, MAX_ARM_CELLS = 2, 8


class Foreground(NamedTuple):
    """A grid of n cells, flattened. Direction 0 is across the image, and 1 is down it.

    Attributes:
        cells: Indices of the cells that may belong to objects.
        kinds: (n,) `Background.cells`.
        at_edge: (n,) as in the grid.
        points: (n, 3) in optical axes, smoothed in the foreground.
        placed: (n, 3) the foreground's points in the room's axes.
        colors: (n, 3) RGB.
        linked: (2, n) whether a foreground cell and the next lie on one surface.
        bends: (2, n) the sine of the angle by which the foreground turns; positive where it is concave.
        wide_bends: (2, n) the same between arms twice as long.
        colored: As in the grid.
        width: Cells in a row.
        cell_angle: As in the grid.
        noise: As in the room.
    """

    cells: np.ndarray
    kinds: np.ndarray
    at_edge: np.ndarray
    points: np.ndarray
    placed: np.ndarray
    colors: np.ndarray
    linked: np.ndarray
    bends: np.ndarray
    wide_bends: np.ndarray
    colored: bool
    width: int
    cell_angle: float
    noise: float


def measure_foreground(grid: Grid, background: Background) -> Foreground:
    """Return the surface of all that is not the room."""
    kinds, width = background.cells.ravel(), background.cells.shape[1]
    foreground = np.flatnonzero(kinds == FOREGROUND).astype(np.uint32)
    scale = width, float(grid.cell_angle), float(background.noise)
    linked, behind, ahead = _link(grid.points.reshape(-1, 3), foreground, kinds, *scale)
    points, placed = _smooth(
        grid.points.reshape(-1, 3), foreground, background.axes.astype(np.float32), *scale
    )
    bends, wide_bends = _bend(points, foreground, behind, ahead, *scale)
    return Foreground(
        foreground,
        kinds,
        grid.at_edge.ravel(),
        points,
        placed,
        grid.colors.reshape(-1, 3),
        linked,
        bends,
        wide_bends,
        grid.colored,
        *scale,
    )


@kernel
def _link(
    points: np.ndarray, foreground: np.ndarray, kinds: np.ndarray, width: int, cell_angle: float, noise: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return `Foreground.linked`, and how many steps lead back and ahead from each cell without a jump."""
    linked = np.zeros((2, len(points)), np.bool_)
    behind, ahead = np.zeros((2, len(points)), np.uint8), np.zeros((2, len(points)), np.uint8)
    for direction in range(2):
        stride, link, back, on = (
            np.uint32(width if direction else 1),
            linked[direction],
            behind[direction],
            ahead[direction],
        )
        for i in foreground:
            j = i + stride
            near = min(points[i, 2], points[j, 2])
            if (
                abs(points[i, 2] - points[j, 2]) < near * (STEEPEST * cell_angle + 3 * noise * near)
                and kinds[j] == kinds[i]
            ):
                link[i], back[j] = True, min(back[i] + 1, 2 * MAX_ARM_CELLS)
        for i in foreground[::-1]:
            on[i] = min(on[i + stride] + 1, 2 * MAX_ARM_CELLS) * link[i]
    return linked, behind, ahead


@kernel
def _smooth(
    points: np.ndarray, foreground: np.ndarray, axes: np.ndarray, width: int, cell_angle: float, noise: float
) -> tuple[np.ndarray, np.ndarray]:
    """Average each cell with the pairs of opposite neighbours that continue its surface, to keep edges."""
    smooth, placed = points.copy(), np.empty_like(points)
    for i in foreground:
        x, y, z, count = points[i, 0], points[i, 1], points[i, 2], np.float32(1)
        limit = z * (1.5 * cell_angle + 3 * noise * z)
        for stride in (1, width - 1, width, width + 1):
            a, b = np.uint32(i - stride), np.uint32(i + stride)
            if abs(points[a, 2] + points[b, 2] - 2 * points[i, 2]) < limit:
                x += points[a, 0] + points[b, 0]
                y += points[a, 1] + points[b, 1]
                z += points[a, 2] + points[b, 2]
                count += np.float32(2)
        share = np.float32(1) / count
        x, y, z = x * share, y * share, z * share
        smooth[i, 0], smooth[i, 1], smooth[i, 2] = x, y, z
        for axis in range(3):
            placed[i, axis] = axes[axis, 0] * x + axes[axis, 1] * y + axes[axis, 2] * z
    return smooth, placed


@kernel
def _bend(
    points: np.ndarray,
    foreground: np.ndarray,
    behind: np.ndarray,
    ahead: np.ndarray,
    width: int,
    cell_angle: float,
    noise: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the sines of the bends at both scales. An arm ends early at a jump."""
    bends = np.empty((2, 2, len(points)), np.float32)
    for i in foreground:
        z = points[i, 2]
        arm = int(max(ARM / z, ARM_PER_NOISE * noise * z) / cell_angle + 0.5)
        arm = min(max(arm, MIN_ARM_CELLS), MAX_ARM_CELLS)
        for direction in range(2):
            stride, back, on = width if direction else 1, behind[direction, i], ahead[direction, i]
            trust = np.float32(min(back, on, MIN_ARM_CELLS) / MIN_ARM_CELLS)
            for scale in range(2):
                a, b = (
                    np.uint32(i - min(back, arm << scale) * stride),
                    np.uint32(i + min(on, arm << scale) * stride),
                )
                side_a, depth_a = points[i, direction] - points[a, direction], z - points[a, 2]
                side_b, depth_b = points[b, direction] - points[i, direction], points[b, 2] - z
                cross, dot = (
                    depth_a * side_b - side_a * depth_b,
                    max(side_a * side_b + depth_a * depth_b, np.float32(1e-12)),
                )
                bends[scale, direction, i] = trust * cross / np.sqrt(cross * cross + dot * dot)
    return bends[0], bends[1]
