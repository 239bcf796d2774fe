"""What the border of each part runs into."""

from __future__ import annotations

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.parts import Parts
from object_views.segmentation.surface import Surface

NOTHING, ROOM, IMAGE_EDGE = -1, -2, -3
SHADOW_CELLS = 8
"""Neighbours are looked for across this many holes."""
TOUCH = 0.02
"""A neighbour that is no more than this far behind, in metres, touches."""


def is_cut(parts: Parts, met: np.ndarray) -> np.ndarray:
    """Return (k,) whether the image's edge cuts each part."""
    return np.logical_or.reduceat(met[parts.members] == IMAGE_EDGE, parts.starts[:-1])


@kernel
def find_surroundings(
    surface: Surface, labels: np.ndarray, border: np.ndarray, edges: tuple[int, int, int, int]
) -> np.ndarray:
    """Return (n,) what hides or touches each `border` cell: a part, `ROOM`, `IMAGE_EDGE` or `NOTHING`."""
    points, kinds, width = surface.points, surface.kinds, surface.width
    met = np.full(len(labels), NOTHING, np.int16)
    for i in border:
        row, column = divmod(i, width)
        if not (edges[0] <= row <= edges[1] and edges[2] <= column <= edges[3]):
            met[i] = IMAGE_EDGE
            continue
        for stride in (-1, 1, -width, width):
            j = i + stride
            for _ in range(SHADOW_CELLS):
                if points[j, 2] != 0 or not 0 <= j + stride < len(labels):
                    break
                j += stride
            if labels[j] != labels[i] and 0 < points[j, 2] < points[i, 2] + TOUCH and met[i] != ROOM:
                met[i] = ROOM if kinds[j] >= 0 else max(labels[j], met[i])
    return met
