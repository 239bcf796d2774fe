"""What the border of each part runs into."""

from __future__ import annotations

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.parts import Parts
from object_views.segmentation.surface import Surface

NOTHING, ROOM, IMAGE_EDGE = -1, -2, -3
SHADOW_CELLS = 8
TOUCH = 0.02


def is_cut(parts: Parts, met: np.ndarray) -> np.ndarray:
    """Return (k,) whether the image's edge cuts each part."""
    return np.logical_or.reduceat(met[parts.members] == IMAGE_EDGE, parts.starts[:-1])


@kernel
def find_surroundings(
    surface: Surface, labels: np.ndarray, border: np.ndarray, edges: tuple[int, int, int, int]
) -> np.ndarray:
    """Return (n,): what hides or touches each of the cells in `border`: a part, `ROOM`, `IMAGE_EDGE` or `NOTHING`."""
    points, kinds, width = surface.points, surface.kinds, surface.width
    met = np.full(len(labels), NOTHING, np.int16)
    for i in border:
        for stride in (-1, 1, -width, width):
            j = i + stride
            if labels[j] == labels[i]:
                continue
            for _ in range(SHADOW_CELLS):
                if points[j, 2] == 0 and 0 <= j + stride < len(labels):
                    j += stride
            row, column = divmod(i, width)
            if not (edges[0] <= row <= edges[1] and edges[2] <= column <= edges[3]):
                met[i] = IMAGE_EDGE
            elif labels[j] != labels[i] and 0 < points[j, 2] < points[i, 2] + TOUCH:
                met[i] = ROOM if kinds[j] >= 0 else max(labels[j], met[i]) if met[i] != ROOM else ROOM
    return met
