"""How far the colour of each cell is from that of the surface behind it."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.groups import connected_groups, rod_lengths
from object_views.segmentation.step1_grid.grid import BLOCK, Grid
from object_views.segmentation.step2_background.support_planes import FOREGROUND, HOLE, Background

LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 24)
"""Light multiplies colours, so they are compared as logarithms. The offset keeps dark noise small."""
OPPONENTS = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0.5, 0.5, -1]], np.float32)
VISIBLE = np.array([0.2, 0.1, 0.1], np.float32)
"""The least differences in log brightness, red-green and yellow-blue that count, on a plain surface."""
DEVIATIONS = 3.5
"""On a grained or patterned surface, a difference counts from this many times the usual one."""
PATTERN = 0.15
"""The usual difference is measured over squares of this side, in metres."""
SMOOTH = 0.6
"""Light changes a surface by less than this share of a visible difference from one block to the next."""
GLASS, GLASS_CELLS = 0.7, 7
REACH = 4
DARKEST_SHADOW, SHADOW_TINT = 1.0, 0.3
"""A shadow lowers the log brightness by less than the first, and changes the hue by this share of that."""


class Contrast(NamedTuple):
    """The (h, w) cells of a grid against the surfaces that carry things.

    Attributes:
        colors: (h, w, 3) float32 log brightness, red-green and yellow-blue.
        support: int8 index of the surface that lies behind the cell, or -1.
        difference: float32 from that surface's colour; from 1 up, the cell shows something else.
        shaded: Whether a shadow would explain the difference.
        colored_holes: As in the grid.
    """

    colors: np.ndarray
    support: np.ndarray
    difference: np.ndarray
    shaded: np.ndarray
    colored_holes: bool


def measure_contrast(grid: Grid, background: Background, max_size: float) -> Contrast:
    """Return the contrast of all cells within the outline of a support."""
    shape = background.cells.shape
    colors = cv2.transform(cv2.LUT(grid.colors, LOG_LEVELS), OPPONENTS)
    contrast = Contrast(
        colors,
        np.full(shape, -1, np.int8),
        np.zeros(shape, np.float32),
        np.zeros(shape, bool),
        grid.colored_holes,
    )
    for number, support in enumerate(background.supports if grid.colored else []):
        left, top, width, height = (BLOCK * side for side in cv2.boundingRect(support.region))
        window = np.s_[top : top + height, left : left + width]
        region = support.region[top // BLOCK :, left // BLOCK :][: height // BLOCK, : width // BLOCK].copy()
        on_plane = background.cells[window] == number
        block_side = BLOCK * grid.cell_angle * support.depth
        surface = _surface_color(colors[window], on_plane, max_size / block_side)
        if surface is None:
            continue
        residuals = colors[window] - cv2.resize(surface, (width, height))
        whitening = _whitening(residuals, on_plane, max(round(PATTERN / block_side), 2) * BLOCK)
        kinds = np.array([number, FOREGROUND, HOLE if grid.colored_holes else number])
        _compare(residuals, whitening, region, background.cells, kinds, top, left, BLOCK, contrast)
    if grid.colored_holes:
        _weigh_holes(contrast.difference, (background.cells == HOLE) & (contrast.support >= 0))
    return contrast


def _weigh_holes(difference: np.ndarray, holes: np.ndarray) -> None:
    """Missing depth is itself a sign of a thing, so in a broad hole the faint lines of a glass will do."""
    weights = holes.astype(np.float32)
    share, mean = (
        cv2.blur(image, (GLASS_CELLS, GLASS_CELLS)) for image in (weights, cv2.min(difference, 1.5) * weights)
    )
    np.maximum(difference, 2.5, out=difference, where=holes & (share > 0.6) & (mean > GLASS * share))


def _surface_color(colors: np.ndarray, on_plane: np.ndarray, largest_thing: float) -> np.ndarray | None:
    """Return the colour that the bare surface has, or would have, in each block.

    The bare surface is where colour changes smoothly over more than `largest_thing` blocks, or else over the
    largest area. So glare and soft shadows are part of it, and things with a sharp outline are not.
    """
    blocks, seen = _block_colors(colors, on_plane, BLOCK)
    if not seen.any():
        return None
    bare = _bare_blocks(blocks, seen, _usual_step(blocks, seen), largest_thing)
    for _ in range(2):
        bare |= seen & (
            cv2.transform(np.square(blocks - _inpaint(blocks, bare)), 1 / VISIBLE[None] ** 2) < 0.5
        )
    return _inpaint(blocks, bare)


def _usual_step(blocks: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Return the (3,) differences between neighbouring blocks that light and grain explain."""
    steps = np.abs(blocks[1::2] - blocks[:-1:2])[:, ::3][(seen[1::2] & seen[:-1:2])[:, ::3]]
    return np.maximum(SMOOTH * VISIBLE, DEVIATIONS * np.median(steps, axis=0) if len(steps) else 0)


def _bare_blocks(
    blocks: np.ndarray, seen: np.ndarray, limits: np.ndarray, largest_thing: float
) -> np.ndarray:
    pieces = connected_groups(seen.size, _smooth_pairs(blocks, seen, limits))
    counts = np.bincount(pieces, seen.ravel())
    bare = (counts == counts.max()) | (
        rod_lengths(np.indices(seen.shape).reshape(2, -1).T, pieces) > largest_thing
    )
    return bare[pieces].reshape(seen.shape) & seen


@kernel
def _smooth_pairs(blocks: np.ndarray, seen: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Return the pairs of nearby blocks that are alike. They reach over a cable or a seam."""
    (height, width), count = seen.shape, 0
    pairs = np.empty((2 * seen.size, 2), np.int64)
    for v in range(height):
        for u in range(width):
            for down, across in ((0, 1), (1, 0)):
                for steps in range(1, REACH + 1 if seen[v, u] else 0):
                    row, column = v + steps * down, u + steps * across
                    alike = row < height and column < width and seen[row, column]
                    for channel in range(3):
                        alike = (
                            alike
                            and abs(blocks[row, column, channel] - blocks[v, u, channel]) < limits[channel]
                        )
                    if alike:
                        pairs[count, 0], pairs[count, 1], count = (
                            v * width + u,
                            row * width + column,
                            count + 1,
                        )
                        break
    return pairs[:count]


def _inpaint(image: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Smooth the `known` pixels of an image a little, and fill the others from ever coarser means."""
    levels = [cv2.merge([image, np.ones(known.shape, np.float32)]) * known[..., None]]
    while max(levels[-1].shape[:2]) > 2:
        levels.append(cv2.pyrDown(levels[-1]))
    filled = levels.pop()
    for level in levels[::-1]:
        filled = level + 0.15 * cv2.resize(filled, level.shape[1::-1])
    filled = cv2.blur(filled, (3, 3))
    return filled[..., :3] / np.maximum(filled[..., 3:], 1e-20)


@kernel
def _block_colors(colors: np.ndarray, on_plane: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    blocks = np.zeros((len(colors) // side, colors.shape[1] // side, 3), np.float32)
    seen = np.zeros(blocks.shape[:2], np.bool_)
    for row in range(blocks.shape[0]):
        for column in range(blocks.shape[1]):
            light = red = blue = count = np.float32(0)
            for v in range(row * side, (row + 1) * side):
                for u in range(column * side, (column + 1) * side):
                    if on_plane[v, u]:
                        light, red, blue = (
                            light + colors[v, u, 0],
                            red + colors[v, u, 1],
                            blue + colors[v, u, 2],
                        )
                        count += np.float32(1)
            if 2 * count > side * side:
                blocks[row, column, 0], blocks[row, column, 1] = light / count, red / count
                blocks[row, column, 2], seen[row, column] = blue / count, True
    return blocks, seen


def _whitening(residuals: np.ndarray, on_plane: np.ndarray, side: int) -> np.ndarray:
    """Return the (3, 3) matrix that makes the surface's own pattern, and what is not visible, less than 1.

    A pattern is everywhere, while things leave some of the surface bare. So it is measured on the plainest
    third of the squares of `side` cells.
    """
    sums, counts = _sum_products(residuals, on_plane, side)
    full = counts >= max(counts.max() / 2, 1)
    covariances = sums[full] / counts[full, None, None] / np.outer(VISIBLE, VISIBLE)
    plainer = covariances[covariances.trace(axis1=1, axis2=2).argsort()[: len(covariances) // 3 + 1]]
    variances, axes = np.linalg.eigh(plainer.sum(axis=0) / max(len(plainer), 1))
    return (axes.T / VISIBLE / np.sqrt(np.maximum(DEVIATIONS**2 * variances, 1))[:, None]).astype(np.float32)


@kernel
def _sum_products(residuals: np.ndarray, on_plane: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    across = on_plane.shape[1] // side + 1
    counts = np.zeros((len(on_plane) // side + 1) * across)
    sums = np.zeros((len(counts), 3, 3))
    for v in range(0, on_plane.shape[0], 3):
        for u in range(0, on_plane.shape[1], 3):
            if on_plane[v, u]:
                square = v // side * across + u // side
                counts[square] += 1
                for j in range(3):
                    for k in range(3):
                        sums[square, j, k] += residuals[v, u, j] * residuals[v, u, k]
    return sums, counts


@kernel
def _compare(
    residuals: np.ndarray,
    whitening: np.ndarray,
    region: np.ndarray,
    cells: np.ndarray,
    kinds: np.ndarray,
    top: int,
    left: int,
    side: int,
    contrast: Contrast,
) -> None:
    """Fill in `contrast` for the cells of `region` that are of one of the `kinds`; the first is the support."""
    support, difference, shaded = contrast.support, contrast.difference, contrast.shaded
    for v in range(residuals.shape[0]):
        for u in range(residuals.shape[1]):
            kind = cells[top + v, left + u]
            near = region[v // side, u // side]
            before = (kind == kinds[1] and near > 0) or (kind == kinds[2] and near > 1)
            if kind != kinds[0] and not (before and support[top + v, left + u] < 0):
                continue
            light, red, blue = residuals[v, u, 0], residuals[v, u, 1], residuals[v, u, 2]
            square = np.float32(0)
            for k in range(3):
                square += (whitening[k, 0] * light + whitening[k, 1] * red + whitening[k, 2] * blue) ** 2
            support[top + v, left + u], difference[top + v, left + u] = kinds[0], np.sqrt(square)
            if square > 1 and -DARKEST_SHADOW < light < 0:
                shaded[top + v, left + u] = red * red + blue * blue < (SHADOW_TINT * (light - 0.25)) ** 2
