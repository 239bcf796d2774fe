"""How far the colour of each cell is from that of the surface behind it."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.step1_grid.grid import BLOCK, Grid
from object_views.segmentation.step2_background.bare_surface import DEVIATIONS, VISIBLE, find_bare_color
from object_views.segmentation.step2_background.support_planes import FOREGROUND, HOLE, Background

LOG_LEVELS = np.log(np.arange(256, dtype=np.float32) + 24)
"""Light multiplies colours, so they are compared as logarithms. The offset keeps dark noise small."""
PATTERN = 0.15
"""A surface's own pattern is measured over squares of this side, in metres."""
GLASS_CELLS, GLASS, GLASS_DIFFERENCE = 7, 0.7, 2.5
"""Where holes fill most of a square of the first side and differ by the second, each differs by the third."""
DARKEST_SHADOW, SHADOW_TINT = 1.0, 0.3
"""A shadow lowers the log brightness by less than the first, and changes the hue by the second share of that.

It changes that of a vivid surface more, as dark colours count as greyer.
"""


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
    colors = _opponent_colors(grid.colors, LOG_LEVELS)
    contrast = Contrast(
        colors,
        np.full(shape, -1, np.int8),
        np.zeros(shape, np.float32),
        np.zeros(shape, bool),
        grid.colored_holes,
    )
    for number, support in enumerate(background.supports if grid.colored else []):
        left, top, width, height = cv2.boundingRect(support.region)
        region = support.region[top : top + height, left : left + width].copy()
        window = np.s_[top * BLOCK : (top + height) * BLOCK, left * BLOCK : (left + width) * BLOCK]
        seen, on_plane = colors[window], background.cells[window] == number
        block_side = BLOCK * grid.cell_angle * support.depth
        if (bare := find_bare_color(colors, on_plane, (top, left), max_size / block_side)) is None:
            continue
        residuals = cv2.resize(bare, on_plane.shape[::-1])
        cv2.subtract(seen, residuals, residuals)
        whitening = _whitening(residuals, on_plane, max(round(PATTERN / block_side), 2) * BLOCK)
        kinds = number, FOREGROUND, HOLE if grid.colored_holes else number
        _compare(residuals, whitening, region, background.cells, kinds, top * BLOCK, left * BLOCK, contrast)
    _weigh_holes(contrast.difference, (background.cells == HOLE) & (contrast.support >= 0))
    return contrast


@kernel
def _opponent_colors(colors: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """Return `Contrast.colors`."""
    levels, opponents = colors.ravel(), np.empty(colors.size, np.float32)
    for i in range(0, np.uint32(colors.size), 3):
        red, green, blue = logs[levels[i]], logs[levels[i + 1]], logs[levels[i + 2]]
        opponents[i] = (red + green + blue) * np.float32(1 / 3)
        opponents[i + 1], opponents[i + 2] = red - green, (red + green) * np.float32(0.5) - blue
    return opponents.reshape(colors.shape)


@kernel
def _weigh_holes(difference: np.ndarray, holes: np.ndarray) -> None:
    """Missing depth is itself a sign of a thing, so in a broad hole the faint lines of a glass will do."""
    before, reach = difference.copy(), GLASS_CELLS // 2
    for v in range(reach, holes.shape[0] - reach):
        for u in range(reach, holes.shape[1] - reach):
            if holes[v, u] and before[v, u] < GLASS_DIFFERENCE:
                total = count = np.float32(0)
                for row in range(v - reach, v + reach + 1):
                    for column in range(u - reach, u + reach + 1):
                        total += min(before[row, column], np.float32(2 * GLASS)) * holes[row, column]
                        count += holes[row, column]
                if count > 0.6 * GLASS_CELLS**2 and total > GLASS * count:
                    difference[v, u] = GLASS_DIFFERENCE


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
    return (axes.T / VISIBLE / np.sqrt(np.maximum(DEVIATIONS**2 * variances, 1))[:, None]).astype(
        np.float32, order="C"
    )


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
    kinds: tuple[int, int, int],
    top: int,
    left: int,
    contrast: Contrast,
) -> None:
    """Fill in `contrast` for the cells on a surface, and those in its `region` that may be before it."""
    (own, raised, hole), width, side = kinds, residuals.shape[1], len(residuals) // len(region)
    (aa, ab, ac), (ba, bb, bc), (ca, cb, cc) = whitening[0], whitening[1], whitening[2]
    for v in range(len(residuals)):
        row, kind, near = residuals[v], cells[top + v, left:], region[v // side]
        support, difference = contrast.support[top + v, left:], contrast.difference[top + v, left:]
        for u in range(width):
            if kind[u] != own:
                inside = near[np.uint32(u) // np.uint32(side)]
                if support[u] >= 0 or not (
                    (kind[u] == raised and inside > 0) or (kind[u] == hole and inside > 1)
                ):
                    continue
            light, red, blue = row[u, 0], row[u, 1], row[u, 2]
            a, b, c = (
                aa * light + ab * red + ac * blue,
                ba * light + bb * red + bc * blue,
                ca * light + cb * red + cc * blue,
            )
            support[u], difference[u] = own, np.sqrt(a * a + b * b + c * c)
            if difference[u] > 1 and -DARKEST_SHADOW < light < 0:
                color = contrast.colors[top + v, left + u]
                tint = SHADOW_TINT * (0.25 - light) * (1 + np.hypot(color[1] - red, color[2] - blue) ** 2)
                contrast.shaded[top + v, left + u] = red * red + blue * blue < tint * tint
