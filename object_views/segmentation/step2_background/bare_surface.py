"""The colour that a surface has, or would have, with nothing on it."""

from __future__ import annotations

import cv2
import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.groups import connected_groups, rod_lengths
from object_views.segmentation.step1_grid.grid import BLOCK

VISIBLE = np.array([0.2, 0.1, 0.1], np.float32)
"""The least differences in log brightness, red-green and yellow-blue that count, on a plain surface."""
DEVIATIONS = 3.5
"""On a grained or patterned surface, a difference counts from this many times the usual one."""
SMOOTH = 0.6
"""Light changes a surface by less than this share of a visible difference from one block to the next."""
SETTLED = 0.02
"""The bare surface is complete once it would grow by less than this share."""
REACH = 4
"""Blocks are compared up to this many steps apart, to get over a cable or a seam."""


def find_bare_color(
    colors: np.ndarray, on_plane: np.ndarray, corner: tuple[int, int], largest_thing: float
) -> np.ndarray | None:
    """Return the bare surface's colour in each block of `on_plane`; None if too little of it shows.

    That mask begins at the block `corner` of the (h, w, 3) `colors`.

    It is seen where colour changes smoothly over more than `largest_thing` blocks, or else over the largest
    area. So glare and soft shadows are part of it, and things with a sharp outline are not.
    """
    blocks, seen = _block_colors(colors[corner[0] * BLOCK :], on_plane, corner[1] * BLOCK, BLOCK)
    steps = np.abs(blocks[1::2, ::3] - blocks[:-1:2, ::3])[seen[1::2, ::3] & seen[:-1:2, ::3]]
    if not len(steps):
        return None
    limits = np.maximum(SMOOTH * VISIBLE, DEVIATIONS * np.sort(steps, axis=0)[len(steps) // 2])
    pieces = connected_groups(seen.size, _smooth_pairs(blocks, seen, limits))[seen.ravel()]
    counts, bare = np.bincount(pieces), seen.copy()
    bare[seen] = ((counts == counts.max()) | (rod_lengths(np.argwhere(seen), pieces) > largest_thing))[pieces]
    for _ in range(3):  # What nearly has the colour so far is bare too.
        color = _inpaint(blocks, bare)
        more = seen & ~bare & (cv2.transform(np.square(blocks - color), VISIBLE[None] ** -2) < 0.5)
        if np.count_nonzero(more) < SETTLED * np.count_nonzero(bare):
            break
        bare |= more
    return color


def _inpaint(image: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Smooth the `known` pixels of an image a little, and fill the others from ever coarser means."""
    weighted = cv2.cvtColor(image, cv2.COLOR_RGB2RGBA)
    levels = [cv2.copyTo(weighted, known.view(np.uint8), np.zeros_like(weighted))]
    while max(levels[-1].shape[:2]) > 2:
        levels.append(cv2.pyrDown(levels[-1]))
    filled = levels.pop()
    for level in levels[::-1]:
        filled = cv2.scaleAdd(cv2.resize(filled, level.shape[1::-1]), 0.15, level)
    *sums, weights = cv2.split(cv2.blur(filled, (3, 3)))
    return cv2.merge([cv2.divide(channel, weights) for channel in sums])


@kernel
def _block_colors(
    colors: np.ndarray, on_plane: np.ndarray, left: int, side: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean colour of the cells `on_plane` in each block, and whether those are most of it."""
    blocks = np.zeros((len(on_plane) // side, on_plane.shape[1] // side, 3), np.float32)
    seen = np.zeros(blocks.shape[:2], np.bool_)
    for row in range(blocks.shape[0]):
        for column in range(blocks.shape[1]):
            light = red = blue = count = np.float32(0)
            for v in range(row * side, (row + 1) * side):
                for cell in range(column * side, (column + 1) * side):
                    u = np.uint32(left + cell)
                    if on_plane[v, np.uint32(cell)]:
                        light += colors[v, u, 0]
                        red += colors[v, u, 1]
                        blue += colors[v, u, 2]
                        count += np.float32(1)
            if 2 * count > side * side:
                blocks[row, column, 0], blocks[row, column, 1] = light / count, red / count
                blocks[row, column, 2], seen[row, column] = blue / count, True
    return blocks, seen


@kernel
def _smooth_pairs(blocks: np.ndarray, seen: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Pair each block with the next that is alike, to its right and below it."""
    (height, width), count = seen.shape, 0
    pairs = np.empty((2 * seen.size, 2), np.int64)
    for v in range(height):
        for u in range(width):
            for down, across in ((0, 1), (1, 0)):
                for steps in range(1, REACH + 1 if seen[v, u] else 0):
                    row, column = v + steps * down, u + steps * across
                    alike = row < height and column < width and seen[row, column]
                    for k in range(3):
                        alike = alike and abs(blocks[row, column, k] - blocks[v, u, k]) < limits[k]
                    if alike:
                        pairs[count, 0], pairs[count, 1] = v * width + u, row * width + column
                        count += 1
                        break
    return pairs[:count]
