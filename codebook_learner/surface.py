"""An object's surface as evenly spaced patches, whatever the camera's distance and resolution."""

from __future__ import annotations

import numpy as np
from numba import njit

GRID = 64
"""Cells along each side of the grid. Points beyond it are strays, and are left out."""


@njit(cache=True)
def cell_means(cells: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Average (N, C) values over the cubic cells of (N, 3) positions, given in cells from the grid's centre.

    Returns:
        The (P, C) means, in an order that does not depend on the points', and each point's (N,) row or -1.
    """
    keys = np.full(len(cells), -1, np.int32)
    row_of_key = np.zeros(GRID**3, np.int16)
    used = np.empty(len(cells), np.int32)
    count = 0
    for point in range(len(cells)):
        x, y, z = cells[point, 0] + GRID / 2, cells[point, 1] + GRID / 2, cells[point, 2] + GRID / 2
        if min(x, y, z) >= 0 and max(x, y, z) < GRID:
            key = keys[point] = (int(x) * GRID + int(y)) * GRID + int(z)
            if not row_of_key[key]:
                row_of_key[key] = 1
                used[count] = key
                count += 1
    for row, key in enumerate(np.sort(used[:count])):
        row_of_key[key] = row
    sums = np.zeros((count, values.shape[1]), np.float32)
    members = np.zeros((count, 1), np.float32)
    for point in range(len(cells)):
        if keys[point] >= 0:
            row = keys[point] = row_of_key[keys[point]]
            members[row, 0] += 1
            for column in range(values.shape[1]):
                sums[row, column] += values[point, column]
    return sums / members, keys


@njit(cache=True, fastmath=True)
def normals(points: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """The (P, 3) unsigned normals of (P, 3) points, and (P,) how far their surroundings are from flat."""
    xs, ys, zs = points[:, 0].copy(), points[:, 1].copy(), points[:, 2].copy()
    directions = np.empty_like(points)
    roughness = np.empty(len(points), np.float32)
    zero, reach = np.float32(0), np.float32(radius**2)
    for i in range(len(points)):
        total = mx = my = mz = xx = xy = xz = yy = yz = zz = zero
        for j in range(len(points)):
            x, y, z = xs[j] - xs[i], ys[j] - ys[i], zs[j] - zs[i]
            w = max(reach - x * x - y * y - z * z, zero)
            total, mx, my, mz = total + w, mx + w * x, my + w * y, mz + w * z
            xx, xy, xz = xx + w * x * x, xy + w * x * y, xz + w * x * z
            yy, yz, zz = yy + w * y * y, yz + w * y * z, zz + w * z * z
        scale = 1.0 / (total * reach)
        directions[i, 0], directions[i, 1], directions[i, 2], roughness[i] = _thinnest_axis(
            (xx - mx * mx / total) * scale + 1e-4,
            (xy - mx * my / total) * scale,
            (xz - mx * mz / total) * scale,
            (yy - my * my / total) * scale + 1e-4,
            (yz - my * mz / total) * scale,
            (zz - mz * mz / total) * scale + 1e-4,
        )
    return directions, roughness


@njit(cache=True, fastmath=True)
def _thinnest_axis(
    xx: float, xy: float, xz: float, yy: float, yz: float, zz: float
) -> tuple[float, float, float, float]:
    """A covariance's last eigenvector, by inverse iteration, and the share of the deviation along it."""
    a, b, c = yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy
    d, e, f = xx * zz - xz * xz, xy * xz - xx * yz, xx * yy - xy * xy
    x, y, z = (a, b, c) if a >= max(d, f) else (b, d, e) if d >= f else (c, e, f)
    for _ in range(4):
        x, y, z = a * x + b * y + c * z, b * x + d * y + e * z, c * x + e * y + f * z
    length = np.sqrt(x * x + y * y + z * z) + 1e-300
    x, y, z = x / length, y / length, z / length
    variance = xx * x * x + yy * y * y + zz * z * z + 2 * (xy * x * y + xz * x * z + yz * y * z)
    return x, y, z, np.sqrt(max(variance, 0.0) / (xx + yy + zz))
