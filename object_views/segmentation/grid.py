"""The small, smoothed range image on which objects are found."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_views.frame import Frame
from object_views.kernel import kernel
from object_views.segmentation.raster import X_FORWARD, Raster

CELL_ANGLE = 1 / 290
"""The wanted size of a cell in radians, 3 mm at arm's length. Depth cameras resolve nothing finer."""
MAX_CELLS = 125_000
"""A wider image gets larger cells, to keep the time of a frame bounded."""
BLOCK = 4
"""Planes are found on blocks of this many cells a side."""
SAME_SURFACE = 0.015
"""Pixels of a cell are averaged if their depths differ by less than this share."""
BLIND_BAND = 0.25
"""The share of half an image, at most, that may have no depth along an edge."""
EDGE_CELLS = 3
FAR = 100.0
"""A depth beyond this many metres stands for a hole."""


class Grid(NamedTuple):
    """A frame at working resolution, in optical axes. The outermost cells are holes, so walks need no bounds.

    Attributes:
        points: (h, w, 3) float32, all 0 in a hole.
        colors: (h, w, 3) uint8; black without colour.
        step: Pixels a side in a cell.
        origin: Row and column of the pixel at which cell (0, 0) starts.
        cell_angle: Size of a cell in metres, at a depth of one metre.
        edges: The first and last row, and the first and last column, that the image's edge does not cut.
    """

    points: np.ndarray
    colors: np.ndarray
    step: int
    origin: tuple[int, int]
    cell_angle: float
    edges: tuple[int, int, int, int]


class _Lines(NamedTuple):
    """The rows, or the columns, of a grid.

    Attributes:
        start: The pixel at which the first begins.
        length: How many there are.
        axis: Where the camera's axis passes, in cells.
        half_side: From there to the farther edge of the image, in cells.
    """

    start: int
    length: int
    axis: float
    half_side: float


def make_grid(frame: Frame, raster: Raster, min_range: float) -> Grid:
    """Return the grid of `frame`, without points nearer than `min_range`."""
    left, across, top, down = raster.rays.tolist()
    (height, width), pixel_angle = raster.first.shape, (across + down) / 2
    step = max(round(CELL_ANGLE / pixel_angle), int(np.ceil(np.sqrt(height * width / MAX_CELLS))))
    step = min(step, height, width)
    rows, columns = _lines(-top / down, height, step), _lines(-left / across, width, step)
    colors = np.empty((0, 3), np.uint8) if frame.colors is None else frame.colors.reshape(-1, 3)
    layout = step, rows.start, columns.start, rows.length, columns.length
    x_forward = raster.to_optical is X_FORWARD
    points, colors = _average_cells(
        frame.points.reshape(-1, 3), colors, raster.first, x_forward, *layout, float(min_range)
    )
    if len(raster.following):
        _close_gaps(points.reshape(-1, 3), colors.reshape(-1, 3), columns.length)
    seen = points[..., 2] > 0
    edges = *_uncut(rows, seen.any(axis=1)), *_uncut(columns, seen.any(axis=0))
    return Grid(points, colors, step, (rows.start, columns.start), step * pixel_angle, edges)


def _lines(axis: float, pixels: int, step: int) -> _Lines:
    """Cover `pixels` and a cell more on each side with whole blocks.

    Blocks count from the pixel at the camera's `axis`, so cropping a frame or dropping its holes moves none.
    """
    block = step * BLOCK
    center = int(np.floor(axis + 0.77))  # Rounds the usual whole and half pixels alike, whatever the noise.
    start = -step - (-step - center) % block
    length = -((start - pixels - step) // block) * BLOCK
    return _Lines(start, length, (axis - start) / step, max(axis, pixels - axis) / step)


def _uncut(lines: _Lines, seen: np.ndarray) -> tuple[int, int]:
    """Return the first and last line that is clear of the image's edge.

    The edge is where the depth ends, if that is near the end of the image: stereo cameras have a blind band.
    """
    first, last = int(seen.argmax()), len(seen) - 1 - int(seen[::-1].argmax())
    return (
        first + EDGE_CELLS if lines.axis - first > (1 - BLIND_BAND) * lines.half_side else 0,
        last - EDGE_CELLS if last - lines.axis > (1 - BLIND_BAND) * lines.half_side else len(seen),
    )


@kernel
def _average_cells(
    points: np.ndarray,
    colors: np.ndarray,
    first: np.ndarray,
    x_forward: bool,
    step: int,
    row: int,
    column: int,
    height: int,
    width: int,
    min_range: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Average the middle 2 × 2 pixels of each cell, but never across a jump in depth."""
    cells = np.zeros((height, width, 3), np.float32)
    cell_colors = np.zeros((height, width, 3), np.uint8)
    near, far, reach = np.float32(max(min_range, 1e-3) ** 2), np.float32(FAR**2), min(step, 2) - 1
    row, column = row + (step - 1 - reach) // 2, column + (step - 1 - reach) // 2
    last_v, last_u = first.shape[0] - 1, first.shape[1] - 1
    for v in range(max(1, -((row + reach) // step)), min(height - 1, (last_v - row) // step + 1)):
        upper, lower = first[max(row + v * step, 0)], first[min(row + v * step + reach, last_v)]
        cell_row, color_row = cells[v], cell_colors[v]
        for u in range(max(1, -((column + reach) // step)), min(width - 1, (last_u - column) // step + 1)):
            left, right = (
                np.uint32(max(column + u * step, 0)),
                np.uint32(min(column + u * step + reach, last_u)),
            )
            sum_x = sum_y = sum_z = count = depth = np.float32(0)
            chosen = np.uint32(0)
            for index in (upper[left], upper[right], lower[left], lower[right]):
                if index < 0:
                    continue
                i = np.uint32(index)
                x, y, z = (
                    (-points[i, 1], -points[i, 2], points[i, 0])
                    if x_forward
                    else (points[i, 0], points[i, 1], points[i, 2])
                )
                if count == 0 and z > np.float32(1e-3) and near < x * x + y * y + z * z < far:
                    depth, chosen = z, i
                if abs(z - depth) < np.float32(SAME_SURFACE) * depth and abs(x) + abs(y) < far:
                    sum_x, sum_y, sum_z, count = sum_x + x, sum_y + y, sum_z + z, count + np.float32(1)
            if count > 0:
                share, cell = np.float32(1) / count, np.uint32(u)
                cell_row[cell, 0], cell_row[cell, 1], cell_row[cell, 2] = (
                    sum_x * share,
                    sum_y * share,
                    sum_z * share,
                )
                for channel in range(3 if len(colors) else 0):
                    color_row[cell, channel] = colors[chosen, channel]
    return cells, cell_colors


@kernel
def _close_gaps(points: np.ndarray, colors: np.ndarray, width: int) -> None:
    """Fill each hole between two cells of one surface, as a thinned cloud leaves them."""
    for stride in (1, width, 1):
        for i in range(width, len(points) - width):
            before, after = points[i - stride, 2], points[i + stride, 2]
            if points[i, 2] == 0 and abs(before - after) < 3 * SAME_SURFACE * min(before, after):
                for axis in range(3):
                    points[i, axis] = (points[i - stride, axis] + points[i + stride, axis]) / 2
                    colors[i, axis] = colors[i - stride, axis]
