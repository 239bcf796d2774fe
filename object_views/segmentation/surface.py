"""The shape of the foreground at each cell: where it breaks off, and how it bends."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.grid import Grid
from object_views.segmentation.room import FOREGROUND, Room

STEEPEST = 5.0
"""Neighbours whose depths differ by more than this many cell sizes, 79° from the ray, lie across a jump."""
ARM = 0.01
"""Bends are measured between arms of this many metres, and of twice that."""
ARM_PER_NOISE = 4.0
"""Where noise is larger, an arm is this many of its deviations long."""
MIN_ARM_CELLS, MAX_ARM_CELLS = 2, 8


class Surface(NamedTuple):
    """A grid of n cells, flattened. Direction 0 is across the image, and 1 is down it.

    Attributes:
        foreground: Indices of the cells that may belong to objects.
        kinds: (n,) `Room.cells`.
        points: (n, 3) in optical axes, smoothed in the foreground.
        placed: (n, 3) the foreground's points in the room's axes.
        colors: (n, 3) RGB.
        linked: (2, n) whether a cell and the next lie on one surface.
        bends: (2, n) how far the surface turns, about in radians; positive where it is concave.
        wide_bends: (2, n) the same between arms twice as long.
        width: Cells in a row.
        cell_angle: As in the grid.
        noise: As in the room.
    """

    foreground: np.ndarray
    kinds: np.ndarray
    points: np.ndarray
    placed: np.ndarray
    colors: np.ndarray
    linked: np.ndarray
    bends: np.ndarray
    wide_bends: np.ndarray
    width: int
    cell_angle: float
    noise: float


def measure_surface(grid: Grid, room: Room) -> Surface:
    """Return the surface of all that is not the room."""
    kinds, width = room.cells.ravel(), room.cells.shape[1]
    foreground = np.flatnonzero(kinds == FOREGROUND)
    scale = width, float(grid.cell_angle), float(room.noise)
    linked = _link(grid.points.reshape(-1, 3), *scale)
    points, placed = _smooth(grid.points.reshape(-1, 3), foreground, room.axes, *scale)
    bends, wide_bends = _bend(points, foreground, linked, *scale)
    return Surface(
        foreground, kinds, points, placed, grid.colors.reshape(-1, 3), linked, bends, wide_bends, *scale
    )


@kernel
def _link(points: np.ndarray, width: int, cell_angle: float, noise: float) -> np.ndarray:
    linked = np.zeros((2, len(points)), np.bool_)
    for direction in range(2):
        following = points[width if direction else 1 :]
        for i in range(len(following)):
            near = min(points[i, 2], following[i, 2])
            linked[direction, i] = abs(points[i, 2] - following[i, 2]) < near * (
                STEEPEST * cell_angle + 3 * noise * near
            )
    return linked


@kernel
def _smooth(
    points: np.ndarray, foreground: np.ndarray, axes: np.ndarray, width: int, cell_angle: float, noise: float
) -> tuple[np.ndarray, np.ndarray]:
    """Average each cell with those pairs of opposite neighbours that continue its surface, which keeps edges."""
    smooth, placed = points.copy(), np.empty_like(points)
    for i in foreground:
        x, y, z, count = points[i, 0], points[i, 1], points[i, 2], np.float32(1)
        limit = z * (1.5 * cell_angle + 3 * noise * z)
        for stride in (1, width - 1, width, width + 1):
            a, b = i - stride, i + stride
            if abs(points[a, 2] + points[b, 2] - 2 * points[i, 2]) < limit:
                x += points[a, 0] + points[b, 0]
                y += points[a, 1] + points[b, 1]
                z += points[a, 2] + points[b, 2]
                count += np.float32(2)
        x, y, z = x / count, y / count, z / count
        smooth[i, 0], smooth[i, 1], smooth[i, 2] = x, y, z
        for axis in range(3):
            placed[i, axis] = axes[axis, 0] * x + axes[axis, 1] * y + axes[axis, 2] * z
    return smooth, placed


@kernel
def _bend(
    points: np.ndarray,
    foreground: np.ndarray,
    linked: np.ndarray,
    width: int,
    cell_angle: float,
    noise: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the bends at both scales. An arm ends early at a jump."""
    bends = np.zeros((2, 2, len(points)), np.float32)
    for direction in range(2):
        stride = width if direction else 1
        behind, ahead = _runs(linked[direction], stride)
        for i in foreground:
            x, y, z = points[i, 0], points[i, 1], points[i, 2]
            arm = int(max(ARM / z, ARM_PER_NOISE * noise * z) / cell_angle + 0.5)
            arm = min(max(arm, MIN_ARM_CELLS), MAX_ARM_CELLS)
            trust = min(behind[i], ahead[i], MIN_ARM_CELLS) / MIN_ARM_CELLS
            for scale in range(2 if trust else 0):
                a, b = i - min(behind[i], arm << scale) * stride, i + min(ahead[i], arm << scale) * stride
                ax, ay, az = x - points[a, 0], y - points[a, 1], z - points[a, 2]
                bx, by, bz = points[b, 0] - x, points[b, 1] - y, points[b, 2] - z
                lengths = np.sqrt(
                    (ax * ax + ay * ay + az * az) * (bx * bx + by * by + bz * bz) + np.float32(1e-30)
                )
                chord = np.sqrt(np.float32(max(2 - 2 * (ax * bx + ay * by + az * bz) / lengths, 0)))
                turn = az * by - ay * bz if direction else az * bx - ax * bz
                bends[scale, direction, i] = np.copysign(chord, turn) * trust
    return bends[0], bends[1]


@kernel
def _runs(linked: np.ndarray, stride: int) -> tuple[np.ndarray, np.ndarray]:
    """Return how many steps lead back, and ahead, from each cell without a jump; up to the longest arm."""
    behind, ahead = np.zeros(len(linked), np.uint8), np.zeros(len(linked), np.uint8)
    for i in range(len(linked) - stride):
        j = len(linked) - stride - 1 - i
        behind[np.uint32(i + stride)] = min(behind[i] + 1, 2 * MAX_ARM_CELLS) * linked[i]
        ahead[np.uint32(j)] = min(ahead[np.uint32(j + stride)] + 1, 2 * MAX_ARM_CELLS) * linked[np.uint32(j)]
    return behind, ahead
