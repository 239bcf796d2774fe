"""From the labelled cells of an object back to its points, at the camera's full resolution."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_views.frame import Frame
from object_views.kernel import kernel
from object_views.segmentation.grid import Grid
from object_views.segmentation.raster import X_FORWARD, Raster

SAME_DEPTH = 0.012
"""A point belongs to its own cell if their depths differ by less than this share, else to a neighbour."""
ASTRAY = 0.04
"""A point that differs by more than this share from every cell around belongs to nothing."""


class Cutout(NamedTuple):
    """The fields of a `View` that come straight from the frame."""

    indices: np.ndarray
    points: np.ndarray
    colors: np.ndarray | None
    mask: np.ndarray | None


def cut_out(
    frame: Frame, raster: Raster, grid: Grid, labels: np.ndarray, label: int, cells: np.ndarray
) -> Cutout:
    """Return the points of `frame` that have `label` in the (n,) `labels`, in and around `cells`."""
    colors = np.empty((0, 3), np.uint8) if frame.colors is None else frame.colors.reshape(-1, 3)
    points = frame.points.reshape(-1, 3)
    indices, mask = _select(
        points,
        raster.first,
        raster.following,
        0 if raster.to_optical is X_FORWARD else 2,
        grid,
        labels.reshape(grid.points.shape[:2]),
        int(label),
        cells,
    )
    return Cutout(
        indices,
        _take(points, indices),
        None if frame.colors is None else _take(colors, indices),
        None if len(raster.following) else mask,
    )


@kernel
def _take(rows: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Return `rows[indices]` of (N, 3) rows, several times as fast as NumPy does."""
    taken = np.empty((len(indices), 3), rows.dtype)
    for k in range(len(indices)):
        i = np.uint32(indices[k])
        taken[k, 0], taken[k, 1], taken[k, 2] = rows[i, 0], rows[i, 1], rows[i, 2]
    return taken


@kernel
def _select(
    points: np.ndarray,
    first: np.ndarray,
    following: np.ndarray,
    forward: int,
    grid: Grid,
    labels: np.ndarray,
    label: int,
    cells: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the object's points, row by row, and the tight mask of their pixels."""
    centers, step, (row, column), (height, width) = grid.points, grid.step, grid.origin, labels.shape
    top, bottom, left, right = height, 0, width, 0
    for member in cells:
        line, place = divmod(int(np.int64(member)), width)
        top, bottom = min(top, line - 1), max(bottom, line + 2)
        left, right = min(left, place - 1), max(right, place + 2)
    top, bottom = max(row + max(top, 1) * step, 0), min(row + min(bottom, height - 1) * step, first.shape[0])
    left, right = max(left, 1), min(right, width - 1)
    mask = np.zeros((max(bottom - top, 0), (right - left) * step), np.bool_)
    indices, count = np.empty(max(len(following), mask.size), np.int64), 0
    for pixel_v in range(top, bottom):
        v = np.uint32((pixel_v - row) // step)
        above, here, below, pixels, marks = (
            labels[v - 1],
            labels[v],
            labels[v + 1],
            first[pixel_v],
            mask[pixel_v - top],
        )
        for cell in range(left, right):
            u, west, east = np.uint32(cell), np.uint32(cell - 1), np.uint32(cell + 1)
            if (
                label != here[u]
                and label != here[west]
                and label != here[east]
                and label != above[u]
                and label != below[u]
            ):
                continue
            own_depth, start = centers[v, u, 2], column + cell * step
            for pixel_u in range(max(start, 0), min(start + step, len(pixels))):
                index = pixels[np.uint32(pixel_u)]
                while index >= 0:
                    i = np.uint32(index)
                    depth, owner = points[i, np.uint32(forward)], here[u]
                    gap = abs(depth - own_depth)
                    if gap > np.float32(SAME_DEPTH) * depth:
                        for dv, du in ((-1, 0), (1, 0), (0, -1), (0, 1)):
                            if abs(depth - centers[v + dv, u + du, 2]) < gap:
                                gap, owner = abs(depth - centers[v + dv, u + du, 2]), labels[v + dv, u + du]
                    if (
                        owner == label
                        and gap < np.float32(ASTRAY) * depth
                        and abs(points[i, 0]) + abs(points[i, 1]) + abs(points[i, 2]) < 10 * depth
                    ):
                        indices[np.uint32(count)], marks[np.uint32(pixel_u - column - left * step)] = i, True
                        count += 1
                    index = following[i] if len(following) else -1
    return indices[:count].copy(), _trimmed(mask)


@kernel
def _trimmed(mask: np.ndarray) -> np.ndarray:
    while mask.size and not mask[0].any():
        mask = mask[1:]
    while mask.size and not mask[-1].any():
        mask = mask[:-1]
    while mask.size and not mask[:, 0].any():
        mask = mask[:, 1:]
    while mask.size and not mask[:, -1].any():
        mask = mask[:, :-1]
    return mask.copy()
