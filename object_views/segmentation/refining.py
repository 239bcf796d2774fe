"""Moves outlines out to the jumps in depth that are near them, at the camera's full resolution."""

from __future__ import annotations

import cv2
import numpy as np

from object_views.grid.grid import SAME_SURFACE, Grid
from object_views.kernel import kernel

BAND = 2
"""An outline moves by so many cells at most."""


def refined(labels: np.ndarray, grid: Grid) -> np.ndarray:
    """Return (H, W) `labels` in which a pixel near an outline has joined the thing whose depth it has.

    None leaves for the background: where depth is slightly off, its colour would still be the thing's.
    """
    band = BAND * grid.step
    near_outline = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((2 * band + 1,) * 2, np.uint8))
    return _by_depth(labels, near_outline, grid.pixels.depth, 2 * band, SAME_SURFACE)


@kernel
def _by_depth(
    labels: np.ndarray, unsure: np.ndarray, depth: np.ndarray, reach: int, jump: float
) -> np.ndarray:
    """Compare each `unsure` pixel with the sure ones that lie `reach` pixels from it."""
    (height, width), chosen = labels.shape, labels.copy()
    for v in range(height):
        for u in range(width):
            if not unsure[v, u] or depth[v, u] == 0:
                continue
            own, best, other = np.inf, np.inf, labels[v, u]
            for y in (v - reach, v, v + reach):
                for x in (u - reach, u, u + reach):
                    if 0 <= y < height and 0 <= x < width and not unsure[y, x] and depth[y, x] > 0:
                        gap = abs(depth[y, x] - depth[v, u])
                        if labels[y, x] == labels[v, u]:
                            own = min(own, gap)
                        elif labels[y, x] and gap < best:
                            best, other = gap, labels[y, x]
            if best + jump * depth[v, u] < own < np.inf:
                chosen[v, u] = other
    return chosen
