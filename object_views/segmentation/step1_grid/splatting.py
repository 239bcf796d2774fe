"""The cells of a thinned cloud, whose points are farther apart than cells are."""

from __future__ import annotations

import numpy as np

from object_views.kernel import kernel

RADIUS = 1.9
"""A point stands for a disc of this many times the usual distance to its neighbour."""
THICKNESS = 2.0
"""Discs that are less than this many radii behind the nearest one are of the same surface."""
MAX_REACH = 12
"""Of a disc, in cells."""


@kernel
def splat(
    points: np.ndarray,
    colors: np.ndarray,
    across: np.ndarray,
    down: np.ndarray,
    spacing: float,
    min_range: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the points and colours of the cells with the slopes `across` and `down`, in optical axes.

    Each is the weighted mean of the discs that cover it on the nearest surface, so a plane stays a plane.
    """
    height, width, radius = len(down), len(across), RADIUS * spacing
    nearest, sums = np.full((height, width), np.inf, np.float32), np.zeros((height, width, 7), np.float32)
    for summing in (False, True):
        for i in range(len(points)):
            x, y, z = points[i, 0], points[i, 1], points[i, 2]
            column, row = (
                (x / z - across[0]) / (across[1] - across[0]),
                (y / z - down[0]) / (down[1] - down[0]),
            )
            if not (
                z > 0
                and min_range**2 < x * x + y * y + z * z < 1e4
                and 0 <= row < height
                and 0 <= column < width
            ):
                continue
            reach = min(max(radius / z / (across[1] - across[0]), 1.0), MAX_REACH)
            for v in range(max(int(row - reach) + 1, 1), min(int(row + reach) + 1, height - 1)):
                for u in range(max(int(column - reach) + 1, 1), min(int(column + reach) + 1, width - 1)):
                    weight = 1 - ((v - row) ** 2 + (u - column) ** 2) / reach**2
                    if not summing:
                        nearest[v, u] = min(nearest[v, u], z if weight > 0.5 else np.inf)
                    elif weight > 0 and (
                        nearest[v, u] == np.inf or abs(z - nearest[v, u]) < THICKNESS * radius
                    ):
                        sums[v, u, 6] += weight**2
                        for k in range(3):
                            sums[v, u, k] += weight**2 * points[i, k]
                            sums[v, u, 3 + k] += weight**2 * colors[i, k] if len(colors) else 0
    cells, cell_colors = np.zeros((height, width, 3), np.float32), np.zeros((height, width, 3), np.uint8)
    for v in range(height):
        for u in range(width):
            for k in range(3 if sums[v, u, 6] > 0 else 0):
                cells[v, u, k], cell_colors[v, u, k] = (
                    sums[v, u, k] / sums[v, u, 6],
                    sums[v, u, 3 + k] / sums[v, u, 6],
                )
    return cells, cell_colors
