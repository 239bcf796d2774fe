"""The planes in a grid, grown over its blocks."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.step1_grid.grid import BLOCK, Grid

MIN_BLOCKS = 24
MAX_PLANES = 24
SEED_STRIDE = 5
NORMAL_AGREEMENT = np.cos(np.radians(35))
"""A block's own normal is noisy, and only has to rule out surfaces that cross the plane."""
WARP = 0.004
STEREO_NOISE = 0.006
"""While planes grow, a block may be off by `WARP` metres plus this times its depth squared, along its ray."""


@dataclass(frozen=True, eq=False)
class Plane:
    """The points p with `normal @ p + distance == 0`.

    Attributes:
        normal: (3,) unit vector towards the camera's side.
        distance: From the camera, in metres.
        blocks: (n,) flat indices of the blocks on it.
        points: (n, 3) the points of those blocks.
        rim: (n,) whether a block is the first or last of its row. These span the convex hull.
        length, width: Sides of the rectangle that spreads as its largest connected piece does, in metres.
    """

    normal: np.ndarray
    distance: float
    blocks: np.ndarray
    points: np.ndarray
    rim: np.ndarray
    length: float
    width: float


def find_planes(grid: Grid, small: float, large: float) -> list[Plane]:
    """Return the plane with the most blocks, then those longer than `small`.

    A plane longer than `large` takes in its loose pieces.
    """
    points = _block_points(grid.points, BLOCK)
    normals, roughness = _block_normals(points)
    row_length = points.shape[1]
    points = points.reshape(-1, 3)
    seeds = np.flatnonzero(roughness < np.inf)[::SEED_STRIDE]
    seeds = seeds[np.argsort(roughness[seeds], kind="stable")]
    owner, fits = _grow_planes(points, normals, seeds, row_length)
    order = np.argsort(-fits[:, 6], kind="stable")
    _join_coplanar(points, owner, fits, order, float(large))
    planes = []
    wanted = (fits[order, 6] > 0) & ((fits[order, 4] > min(large, small)) | (order == order[:1]))
    for index in order[wanted][:MAX_PLANES]:
        blocks = np.flatnonzero(owner == index)
        planes.append(_plane(fits[index], blocks, points.take(blocks, axis=0), row_length))
    return sorted(planes, key=lambda plane: -len(plane.blocks))


def joined(one: Plane, other: Plane, grid: Grid) -> Plane:
    """Return the plane that fits the blocks of both."""
    blocks, first = np.unique(np.r_[one.blocks, other.blocks], return_index=True)
    points = np.vstack([one.points, other.points])[first]
    slopes = np.linalg.lstsq(points / points[:, 2:], 1 / points[:, 2], rcond=None)[0]  # As in `_fit`.
    sides = np.sqrt(12 * np.linalg.eigvalsh(np.cov(points.T))[:0:-1])
    fit = np.r_[np.r_[-slopes, 1] / np.linalg.norm(slopes), sides]
    return _plane(fit, blocks, points, grid.points.shape[1] // BLOCK + 2)


def _plane(fit: np.ndarray, blocks: np.ndarray, points: np.ndarray, row_length: int) -> Plane:
    rows, rim = blocks // row_length, np.ones(len(blocks), bool)
    rim[1:-1] = rows[:-2] != rows[2:]
    return Plane(fit[:3], fit[3], blocks, points, rim, *fit[4:6])


@kernel
def _block_points(cells: np.ndarray, side: int) -> np.ndarray:
    """Return the mean of the middle cells of each block, with a border of holes."""
    blocks = np.zeros((cells.shape[0] // side + 2, cells.shape[1] // side + 2, 3))
    for v in range(blocks.shape[0] - 2):
        for u in range(blocks.shape[1] - 2):
            top, left = v * side + side // 2 - 1, u * side + side // 2 - 1
            near, far = np.inf, 0.0
            for k in range(4):
                depth = cells[top + k // 2, left + k % 2, 2]
                near, far = min(near, depth), max(far, depth)
            if far < 1.05 * near:
                for k in range(4):
                    for axis in range(3):
                        blocks[v + 1, u + 1, axis] += cells[top + k // 2, left + k % 2, axis] / 4
    return blocks


@kernel
def _block_normals(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each block's normal and roughness, flattened; at an edge, 0 and inf."""
    height, width = points.shape[:2]
    normals, roughness = np.zeros((height * width, 3)), np.full(height * width, np.inf)
    for v in range(1, height - 1):
        for u in range(1, width - 1):
            z, west, east = points[v, u, 2], points[v, u - 1, 2], points[v, u + 1, 2]
            north, south = points[v - 1, u, 2], points[v + 1, u, 2]
            if min(z, west, east, north, south) == 0:
                continue
            # Inverse depth is linear in the image on any plane.
            bend = abs(1 / west + 1 / east - 2 / z) + abs(1 / north + 1 / south - 2 / z)
            if bend * z > 0.15:
                continue
            ax, ay, az = (
                points[v + 1, u, 0] - points[v - 1, u, 0],
                points[v + 1, u, 1] - points[v - 1, u, 1],
                south - north,
            )
            bx, by, bz = (
                points[v, u + 1, 0] - points[v, u - 1, 0],
                points[v, u + 1, 1] - points[v, u - 1, 1],
                east - west,
            )
            nx, ny, nz = ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx
            norm = np.sqrt(nx * nx + ny * ny + nz * nz) + 1e-30
            i = v * width + u
            normals[i, 0], normals[i, 1], normals[i, 2], roughness[i] = nx / norm, ny / norm, nz / norm, bend
    return normals, roughness


@kernel
def _offset(points: np.ndarray, i: int, plane: np.ndarray) -> float:
    """Return how far block `i` is from `plane`, in tolerances."""
    height = plane[0] * points[i, 0] + plane[1] * points[i, 1] + plane[2] * points[i, 2] + plane[3]
    return abs(height) / (WARP + STEREO_NOISE * points[i, 2] * plane[3])


@kernel
def _fit(points: np.ndarray, members: np.ndarray, plane: np.ndarray) -> None:
    """Fit `plane` by least squares in inverse depth, where a stereo camera's noise is even."""
    su = sv = sw = suu = suv = svv = suw = svw = 0.0
    for i in members:
        w = 1 / points[i, 2]
        u, v = points[i, 0] * w, points[i, 1] * w
        su, sv, sw = su + u, sv + v, sw + w
        suu, suv, svv, suw, svw = suu + u * u, suv + u * v, svv + v * v, suw + u * w, svw + v * w
    n = len(members)
    suu, suv, svv = suu - su * su / n, suv - su * sv / n, svv - sv * sv / n
    suw, svw = suw - su * sw / n, svw - sv * sw / n
    determinant = suu * svv - suv * suv
    if determinant > 1e-4 * (suu + svv) ** 2:
        a, b = (suw * svv - svw * suv) / determinant, (svw * suu - suw * suv) / determinant
        c = (sw - a * su - b * sv) / n
        distance = 1 / np.sqrt(a * a + b * b + c * c)
        plane[0], plane[1], plane[2], plane[3] = -a * distance, -b * distance, -c * distance, distance


@kernel
def _sides(points: np.ndarray, members: np.ndarray) -> tuple[float, float]:
    """Return the sides of the rectangle with the same covariance as the flat set `members`."""
    mean, moments = np.zeros(3), np.zeros((3, 3))
    for i in members:
        for j in range(3):
            mean[j] += points[i, j] / len(members)
            for k in range(3):
                moments[j, k] += points[i, j] * points[i, k] / len(members)
    trace = square = 0.0
    for j in range(3):
        trace += moments[j, j] - mean[j] ** 2
        for k in range(3):
            square += (moments[j, k] - mean[j] * mean[k]) ** 2
    spread = np.sqrt(max(2 * square - trace**2, 0.0))
    return np.sqrt(6 * (trace + spread)), np.sqrt(6 * max(trace - spread, 0.0))


@kernel
def _grow_plane(
    points: np.ndarray,
    normals: np.ndarray,
    owner: np.ndarray,
    members: np.ndarray,
    plane: np.ndarray,
    row_length: int,
) -> int:
    """Grow from `members[0]`, refitting on the way, and return the number of members."""
    count, fitted, visited, swept = 1, 4, 0, 0
    while visited < count:
        for stride in (-1, 1, -row_length, row_length):
            i = members[visited] + stride
            if owner[i] >= 0 or points[i, 2] == 0 or _offset(points, i, plane) > 1:
                continue
            agreement = normals[i, 0] * plane[0] + normals[i, 1] * plane[1] + normals[i, 2] * plane[2]
            if agreement > NORMAL_AGREEMENT:
                owner[i], members[count] = owner[members[0]], i
                count += 1
        visited += 1
        if count >= 2 * fitted or (visited == count and count > fitted):
            _fit(points, members[:count], plane)
            fitted = count
        if (
            visited == count and count > 1.2 * swept + 8
        ):  # The better fit may accept blocks that were refused.
            visited, swept = 0, count
    return count


@kernel
def _grow_planes(
    points: np.ndarray, normals: np.ndarray, seeds: np.ndarray, row_length: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each block's plane or -1, and per plane its normal, distance, length, width and block count."""
    owner, tried = np.full(len(points), -1, np.int64), np.zeros(len(points), np.bool_)
    members = np.empty(len(points), np.int64)
    fits, found = np.zeros((len(points) // MIN_BLOCKS + 1, 7)), 0
    for seed in seeds:
        if owner[seed] >= 0 or tried[seed]:
            continue
        plane = fits[found]
        plane[3] = 0
        for axis in range(3):
            plane[axis] = normals[seed, axis]
            plane[3] -= normals[seed, axis] * points[seed, axis]
        owner[seed], members[0] = found, seed
        count = _grow_plane(points, normals, owner, members, plane, row_length)
        if count >= MIN_BLOCKS:
            plane[4], plane[5] = _sides(points, members[:count])
            plane[6] = count
            found += 1
        else:
            for i in members[:count]:
                owner[i], tried[i] = -1, True
    return owner, fits[:found]


@kernel
def _join_coplanar(
    points: np.ndarray, owner: np.ndarray, fits: np.ndarray, order: np.ndarray, large: float
) -> None:
    """Give the first and each large plane the smaller ones in it, such as the floor beyond a table."""
    for rank in range(len(order)):
        host = fits[order[rank]]
        if host[6] == 0 or (rank > 0 and host[4] < large):
            continue
        offsets = np.zeros(len(fits))
        for i in range(len(points)):
            if owner[i] >= 0:
                offsets[owner[i]] += _offset(points, i, host)
        members, count = np.empty(len(points), np.int64), 0
        for other in order[rank + 1 :]:
            if offsets[other] < fits[other, 6]:
                host[4], host[5], fits[other, 6] = (
                    max(host[4], fits[other, 4]),
                    max(host[5], fits[other, 5]),
                    0,
                )
        for i in range(len(points)):
            if owner[i] == order[rank] or (owner[i] >= 0 and fits[owner[i], 6] == 0):
                owner[i], members[count] = order[rank], i
                count += 1
        _fit(points, members[:count], host)
