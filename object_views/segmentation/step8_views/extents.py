"""Where each labelled thing lies on the grid, and how far away its cells without depth are."""

from __future__ import annotations

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.step1_grid.grid import Grid

MIN_HOLES = 0.08
"""A thing with a smaller share of holes keeps to its measured points. Those holes are its own shadow."""


@kernel
def find_windows(labels: np.ndarray, count: int) -> np.ndarray:
    """Return (count, 4) the first and last row, and the first and last column, of each label."""
    windows = np.empty((count, 4), np.int64)
    for label in range(count):
        windows[label, 0], windows[label, 1], windows[label, 2], windows[label, 3] = (
            labels.size,
            -1,
            labels.size,
            -1,
        )
    for v in range(labels.shape[0]):
        for u in range(labels.shape[1]):
            label = labels[v, u]
            if label >= 0:
                windows[label, 0], windows[label, 1] = min(windows[label, 0], v), v
                windows[label, 2], windows[label, 3] = min(windows[label, 2], u), max(windows[label, 3], u)
    return windows


@kernel
def fill_depths(
    grid: Grid, labels: np.ndarray, lies_on: np.ndarray, support: np.ndarray, planes: np.ndarray
) -> np.ndarray:
    """Return the (h, w) depth of each labelled cell, also in holes; 0 throughout a thing that has few.

    A hole has the depth of the nearest measured cell with its label, but is not under the surface behind it.
    In a flat thing it is on the surface that the thing `lies_on`.
    """
    (across, down), width = grid.rays, labels.shape[1]
    depths, label = np.zeros(labels.size, np.float32), labels.ravel()
    points, behind = grid.points.reshape(-1, 3), support.ravel()
    queue, count, visited = np.empty(labels.size, np.int32), 0, 0
    lack = np.zeros(len(lies_on))
    for i in range(width, labels.size - width):
        if label[i] >= 0:
            lack[label[i]] += (points[i, 2] == 0) - MIN_HOLES
    if not (lack > 0).any():
        return depths.reshape(labels.shape)
    for i in range(width, labels.size - width):
        if label[i] >= 0 and points[i, 2] > 0 and lack[label[i]] > 0:
            depths[i] = points[i, 2]
            if min(points[i - 1, 2], points[i + 1, 2], points[i - width, 2], points[i + width, 2]) == 0:
                queue[count], count = i, count + 1
    while visited < count:
        i = queue[visited]
        visited += 1
        for j in (i - 1, i + 1, i - width, i + width):
            if label[j] == label[i] and depths[j] == 0 and width <= j < labels.size - width:
                depths[j], queue[count], count = depths[i], j, count + 1
    for i in range(labels.size):
        if (
            label[i] >= 0
            and points[i, 2] == 0
            and lack[label[i]] > 0
            and max(behind[i], lies_on[label[i]]) >= 0
        ):
            flat = lies_on[label[i]] >= 0
            plane = planes[lies_on[label[i]] if flat else behind[i]]
            depth = -plane[3] / (plane[0] * across[i % width] + plane[1] * down[i // width] + plane[2])
            if depth > 0 and (flat or depth < depths[i]):
                depths[i] = depth
    return depths.reshape(labels.shape)
