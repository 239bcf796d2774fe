"""Features of an object's shape and size. They are scaled so that a difference of 1 is just worth noting."""

from __future__ import annotations

import numpy as np

from codebook_learner.codebook.mixture import monomials
from object_views.kernel import kernel

PAIRS = 1000
# An additive recurrence on the plastic number covers all pairs more evenly than random draws do.
PAIR_PLACES = (np.arange(1, PAIRS + 1) * np.array([[0.7548776662466927], [0.5698402909980532]])) % 1
MAX_LENGTH = 4.0
"""In metres. Longer chords are not an object's, and count as this."""
SIZE_FREQUENCIES = (2, 5)
"""In radians for each unit of log extent: the first tells sizes far apart, the second those close by."""
SIZE_LENGTH = 3 * 2 * len(SIZE_FREQUENCIES)
STRAY_SHARE = 0.005
"""Of the points, left out at either end of an extent."""
MIN_EXTENT = 0.003
"""In metres, added to each extent: about the noise of a depth camera."""
PATCHES_PER_RADIUS = 10.0
"""Gives a compact object about 500 patches."""
REACH = 3.0
"""Radius of a patch's surroundings, in patches."""
GRID = 64
"""Cells along each side of the grid. Points beyond it are strays, and are left out."""
MIN_RADIUS = 1e-3
"""Of an object, in metres: gives a single point a grid."""


def size_code(points: np.ndarray) -> np.ndarray:
    """(SIZE_LENGTH,) of unit norm: waves of the log extents of (N, 3) points along their principal axes."""
    offsets = points.T.astype(np.float64, order="C")
    offsets -= offsets.mean(axis=1, keepdims=True)
    along = np.sort(
        (np.linalg.eigh(offsets @ offsets.T)[1].T @ offsets).clip(-MAX_LENGTH, MAX_LENGTH).astype(np.float32)
    )
    strays = int(STRAY_SHARE * len(points))
    phases = np.outer(np.log(along[:, -1 - strays] - along[:, strays] + MIN_EXTENT), SIZE_FREQUENCIES).ravel()
    return np.concatenate([np.cos(phases), np.sin(phases)]) / np.sqrt(len(phases))


def pair_features(surface: SurfacePatches) -> tuple[np.ndarray, np.ndarray]:
    """Describe the chords between pairs of patches.

    Returns:
        (PAIRS, 4) that no rotation changes: length, two angles with the normals, and the angle between
            these, signed by whether the surface bends one way or both.
        (PAIRS, 4) in the cloud's own axes: the chord, left and right alike, and that last angle.
    """
    pairs = (PAIR_PLACES * len(surface.points)).astype(np.intp)
    starts, ends = surface.points.T.take(pairs, axis=1).swapaxes(0, 1)
    first, second = surface.normals.T.take(pairs, axis=1).swapaxes(0, 1)
    chords = ends - starts
    lengths = np.sqrt((chords**2).sum(axis=0)) + 1e-6
    chords /= lengths
    a, b, between = (first * chords).sum(axis=0), (second * chords).sum(axis=0), (first * second).sum(axis=0)
    sizes = 100 * np.sqrt(np.minimum(lengths, MAX_LENGTH))
    bend = between * -np.sign(a * b)
    shape = np.array([sizes, 7 * (abs(a) + abs(b)), 10 * abs(abs(a) - abs(b)), 10 * bend])
    x, y, z = chords * np.copysign(sizes, chords[1])
    return shape.T, np.array([abs(x), y, z, 7 * abs(between)]).T


class SurfacePatches:
    """The means of (N, 3) positions, and of their (N, C) values, over the cells of a grid scaled to them.

    Attributes:
        points: (P, 3) about their own centre, in the unit of the positions.
        values: (P, C).
        surroundings: (P, C) the values, averaged round each patch.
        radius: Root mean square of the points.
        radii: (P,) distances from the centre, as shares of `radius`.
        normals: (P, 3) of either sign.
        roughness: (P,) 0 where the surroundings are flat, and 0.58 where they are a ball.
    """

    def __init__(self, positions: np.ndarray, values: np.ndarray) -> None:
        offsets = positions.T.astype(np.float64, order="C")
        offsets -= _quantile(offsets, 0.5)[:, None]
        distances = np.sqrt(np.einsum("dn,dn->n", offsets, offsets))
        cell = max(float(_quantile(distances, 0.8)), MIN_RADIUS) / PATCHES_PER_RADIUS
        offsets -= offsets[:, distances.argmin(), None]  # So that one point at least is on the grid.
        means = _cell_means(offsets / cell, np.ascontiguousarray(values, np.float32))
        cells, self.values = means[:, :3].copy(), means[:, 3:]
        terms = monomials(cells)[1:]
        around = _local_means(cells, np.ascontiguousarray(np.hstack([terms.T, self.values])))
        self.surroundings = around[:, len(terms) :]
        self.normals, self.roughness = _thinnest_axes(around)
        self.points = (cells - cells.mean(axis=0)) * cell
        squares = np.einsum("pd,pd->p", self.points, self.points)
        self.radius = max(float(np.sqrt(squares.mean())), MIN_RADIUS)
        self.radii = np.sqrt(squares) / self.radius


def _quantile(values: np.ndarray, share: float) -> np.ndarray:
    """Along the last axis; several times as fast as `np.quantile`, which interpolates."""
    rank = int(share * values.shape[-1])
    return np.partition(values, rank)[..., rank]


@kernel
def _cell_means(cells: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(P, 3 + C) means of (3, N) positions and (N, C) values over unit cells, sorted by the cells' x."""
    keys = np.full(len(values), -1, np.int32)
    row_of_key = np.zeros(GRID**3, np.int16)
    used = np.empty(len(values), np.int32)
    count = 0
    for point in range(len(values)):
        x, y, z = cells[0, point] + GRID / 2, cells[1, point] + GRID / 2, cells[2, point] + GRID / 2
        if min(x, y, z) >= 0 and max(x, y, z) < GRID:
            key = keys[point] = (int(x) * GRID + int(y)) * GRID + int(z)
            if not row_of_key[key]:
                row_of_key[key] = 1
                used[count] = key
                count += 1
    for row, key in enumerate(np.sort(used[:count])):
        row_of_key[key] = row
    sums = np.zeros((count, 3 + values.shape[1]))
    members = np.zeros((count, 1))
    for point in range(len(values)):
        if keys[point] >= 0:
            row = row_of_key[keys[point]]
            members[row, 0] += 1
            for axis in range(3):
                sums[row, axis] += cells[axis, point]
            for column in range(values.shape[1]):
                sums[row, 3 + column] += values[point, column]
    return sums / members


@kernel
def _local_means(cells: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(P, C) values averaged within REACH of each of the (P, 3) sorted cells, the nearer counting more."""
    sums = values * REACH**2
    totals = np.full((len(cells), 1), REACH**2)
    for i in range(len(cells)):
        for j in range(i + 1, len(cells)):
            x = cells[j, 0] - cells[i, 0]
            if x > REACH + 1:
                break
            weight = REACH**2 - x * x - (cells[j, 1] - cells[i, 1]) ** 2 - (cells[j, 2] - cells[i, 2]) ** 2
            if weight > 0:
                totals[i, 0] += weight
                totals[j, 0] += weight
                for column in range(values.shape[1]):
                    sums[i, column] += weight * values[j, column]
                    sums[j, column] += weight * values[i, column]
    return sums / totals


@kernel
def _thinnest_axes(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From rows that start x, y, z, xx, xy, xz, yy, yz, zz: the axis of least deviation, and its share."""
    axes = np.empty((len(moments), 3))
    shares = np.empty(len(moments))
    for row in range(len(moments)):
        m = moments[row]
        xx, yy, zz = m[3] - m[0] ** 2 + 1e-3, m[6] - m[1] ** 2 + 1e-3, m[8] - m[2] ** 2 + 1e-3
        xy, xz, yz = m[4] - m[0] * m[1], m[5] - m[0] * m[2], m[7] - m[1] * m[2]
        # Inverse iteration, with the adjugate for the inverse.
        a, b, c = yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy
        d, e, f = xx * zz - xz * xz, xy * xz - xx * yz, xx * yy - xy * xy
        x, y, z = (a, b, c) if a >= max(d, f) else (b, d, e) if d >= f else (c, e, f)
        for _ in range(4):
            x, y, z = a * x + b * y + c * z, b * x + d * y + e * z, c * x + e * y + f * z
        length = np.sqrt(x * x + y * y + z * z)
        x, y, z = x / length, y / length, z / length
        variance = xx * x * x + yy * y * y + zz * z * z + 2 * (xy * x * y + xz * x * z + yz * y * z)
        axes[row, 0], axes[row, 1], axes[row, 2] = x, y, z
        shares[row] = np.sqrt(variance / (xx + yy + zz))
    return axes, shares
