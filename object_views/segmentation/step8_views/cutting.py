"""From the labelled cells of an object back to its points, at the camera's full resolution."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_views.frame import Frame
from object_views.kernel import kernel
from object_views.segmentation.step1_grid.grid import Grid
from object_views.segmentation.step1_grid.raster import X_FORWARD, Raster

SAME_DEPTH = 0.012
"""A point belongs to its own cell if their depths differ by less than this share, else to a neighbour."""
ASTRAY = 0.04
"""A point that differs by more than this share from every cell around belongs to nothing."""


class Cutout(NamedTuple):
    """The fields of a `View` that come straight from the frame, and the pixel at which its mask begins."""

    indices: np.ndarray
    points: np.ndarray
    colors: np.ndarray | None
    mask: np.ndarray | None
    corner: tuple[int, int]


def take_points(
    frame: Frame,
    raster: Raster,
    grid: Grid,
    labels: np.ndarray,
    depths: np.ndarray,
    label: int,
    window: tuple[int, int, int, int],
) -> Cutout:
    """Return the points of `frame` that have `label` in the (h, w) `labels`, in and around a `window`.

    Where holes have colours, they belong to the object too, and get the `depths` of their cells.
    """
    colors = np.empty((0, 3), np.uint8) if frame.colors is None else frame.colors.reshape(-1, 3)
    points = frame.points.reshape(-1, 3)
    indices, filled, mask, left, top = _select(
        points,
        raster.first,
        raster.following,
        0 if raster.to_optical is X_FORWARD else 2,
        grid,
        labels,
        depths,
        int(label),
        window,
    )
    points, colors = _take(
        points, colors, indices, filled, raster.first.shape[1], raster.rays, raster.to_optical
    )
    return Cutout(
        indices,
        points,
        colors if grid.colored else None,
        None if len(raster.following) or raster.spacing else mask,
        (left, top),
    )


@kernel
def _take(
    points: np.ndarray,
    colors: np.ndarray,
    indices: np.ndarray,
    filled: np.ndarray,
    width: int,
    rays: np.ndarray,
    to_optical: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the points and colours at `indices`. A hole gets the point on its ray at its `filled` depth."""
    taken, painted = np.empty((len(indices), 3), np.float32), np.empty((len(indices), 3), np.uint8)
    for k in range(len(indices)):
        i, z = np.uint32(indices[k]), filled[k]
        taken[k, 0], taken[k, 1], taken[k, 2] = points[i, 0], points[i, 1], points[i, 2]
        if len(colors):
            painted[k, 0], painted[k, 1], painted[k, 2] = colors[i, 0], colors[i, 1], colors[i, 2]
        if z > 0:
            x, y = z * (rays[0] + rays[1] * (i % width)), z * (rays[2] + rays[3] * (i // width))
            for axis in range(3):
                taken[k, axis] = x * to_optical[0, axis] + y * to_optical[1, axis] + z * to_optical[2, axis]
    return taken, painted


@kernel
def _select(
    points: np.ndarray,
    first: np.ndarray,
    following: np.ndarray,
    forward: int,
    grid: Grid,
    labels: np.ndarray,
    depths: np.ndarray,
    label: int,
    window: tuple[int, int, int, int],
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int, int]:
    """Return the indices row by row, the depth of each that is a hole or else 0, a mask, and its corner."""
    centers, step, (row, column), (height, width) = grid.points, grid.step, grid.origin, labels.shape
    top, bottom, left, right = window[0] - 1, window[1] + 2, window[2] - 1, window[3] + 2
    top, bottom = max(row + max(top, 1) * step, 0), min(row + min(bottom, height - 1) * step, first.shape[0])
    left, right = max(left, 1), min(right, width - 1)
    mask = np.zeros((max(bottom - top, 0), (right - left) * step), np.bool_)
    indices, count = np.empty(max(len(following), mask.size), np.int64), 0
    filled = np.zeros(len(indices), np.float32)
    for pixel_v in range(top, bottom):
        v = np.uint32((pixel_v - row) // step)
        above, here, below = labels[v - 1], labels[v], labels[v + 1]
        pixels, marks = first[pixel_v], mask[pixel_v - top]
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
                    if not 0 < abs(points[i, 0]) + abs(points[i, 1]) + abs(points[i, 2]) < 10 * depth:
                        belongs = owner == label and grid.colored_holes and depths[v, u] > 0
                        filled[np.uint32(count)] = depths[v, u] if belongs else 0
                    else:
                        if gap > np.float32(SAME_DEPTH) * depth:
                            for dv, du in ((-1, 0), (1, 0), (0, -1), (0, 1)):
                                if abs(depth - centers[v + dv, u + du, 2]) < gap:
                                    gap = abs(depth - centers[v + dv, u + du, 2])
                                    owner = labels[v + dv, u + du]
                        belongs = owner == label and gap < np.float32(ASTRAY) * depth
                    if belongs:
                        indices[np.uint32(count)], marks[np.uint32(pixel_u - column - left * step)] = i, True
                        count += 1
                    index = following[i] if len(following) else -1
    mask, skipped_columns, skipped_rows = _trimmed(mask)
    return (
        indices[:count].copy(),
        filled[:count],
        mask,
        column + left * step + skipped_columns,
        top + skipped_rows,
    )


@kernel
def _trimmed(mask: np.ndarray) -> tuple[np.ndarray, int, int]:
    left = top = 0
    while mask.size and not mask[0].any():
        mask, top = mask[1:], top + 1
    while mask.size and not mask[-1].any():
        mask = mask[:-1]
    while mask.size and not mask[:, 0].any():
        mask, left = mask[:, 1:], left + 1
    while mask.size and not mask[:, -1].any():
        mask = mask[:, :-1]
    return mask.copy(), left, top
