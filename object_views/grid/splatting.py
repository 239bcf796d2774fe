"""The images of a cloud that is not on a camera's rays, such as one that was thinned to voxels."""

from __future__ import annotations

import numpy as np

from object_views.kernel import kernel

RADIUS = 1.5
"""A point stands for a disc of this many times the usual distance to its neighbour."""
THICKNESS = 0.015
"""Discs that are less than their diameter, or so many metres, behind the nearest are of the same surface."""
MAX_REACH = 12
"""Of a disc, in pixels."""


@kernel
def splat(
    points: np.ndarray, colors: np.ndarray, shape: tuple[int, int], rays: np.ndarray, spacing: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return depth and colour: the weighted mean of the nearest surface's discs over each pixel."""
    (height, width), radius = shape, RADIUS * spacing
    nearest, sums = np.full(shape, np.inf, np.float32), np.zeros((height, width, 5), np.float32)
    for summing in (False, True):
        for i in range(len(points)):
            z = points[i, 2]
            column, row = (points[i, 0] / z - rays[0]) / rays[1], (points[i, 1] / z - rays[2]) / rays[3]
            reach = min(max(radius / z / rays[1], 1.0), MAX_REACH)
            for v in range(max(int(row - reach + 1), 0), min(int(row + reach) + 1, height)):
                for u in range(max(int(column - reach + 1), 0), min(int(column + reach) + 1, width)):
                    weight = 1 - ((v - row) ** 2 + (u - column) ** 2) / reach**2
                    if not summing:
                        nearest[v, u] = min(nearest[v, u], z if weight > 0.6 else np.inf)
                    elif weight > 0 and (
                        nearest[v, u] == np.inf or abs(z - nearest[v, u]) < max(2 * radius, THICKNESS)
                    ):
                        sums[v, u, 4] += weight**2
                        sums[v, u, 3] += weight**2 * z
                        for channel in range(3):
                            sums[v, u, channel] += weight**2 * colors[i, channel]
    means = sums[..., :4] / (sums[..., 4:] + np.float32(1e-20))
    return means[..., 3].copy(), means[..., :3].astype(np.uint8)
