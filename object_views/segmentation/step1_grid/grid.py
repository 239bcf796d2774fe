"""The small, smoothed range image on which objects are found."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from object_views.frame import Frame
from object_views.kernel import kernel
from object_views.segmentation.step1_grid.raster import CELL_ANGLE, MAX_CELLS, X_FORWARD, Raster
from object_views.segmentation.step1_grid.splatting import splat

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
        colored: Whether the frame has colours.
        colored_holes: Whether holes have the colour that the camera saw there.
        rays: (w,) x / z of each column, and (h,) y / z of each row.
        step: Pixels a side in a cell.
        origin: Row and column of the pixel at which cell (0, 0) starts.
        cell_angle: Size of a cell in metres, at a depth of one metre.
        at_edge: (h, w) whether a cell is at the edge of the image, or beyond it.
        inside: The first row and the one after the last that have pixels, and the same for columns.
    """

    points: np.ndarray
    colors: np.ndarray
    colored: bool
    colored_holes: bool
    rays: tuple[np.ndarray, np.ndarray]
    step: int
    origin: tuple[int, int]
    cell_angle: float
    at_edge: np.ndarray
    inside: tuple[int, int, int, int]


class _Lines(NamedTuple):
    """The rows, or the columns, of a grid.

    Attributes:
        start: The pixel at which the first begins.
        length: How many there are.
        axis: Where the camera's axis passes, in cells.
        half_side: From there to the farther edge of the image, in cells.
        inside: The first that has pixels, and the one after the last.
    """

    start: int
    length: int
    axis: float
    half_side: float
    inside: tuple[int, int]


def make_grid(frame: Frame, raster: Raster, min_range: float) -> Grid:
    """Return the grid of `frame`, without points nearer than `min_range`."""
    left, across, top, down = raster.rays.tolist()
    (height, width), pixel_angle = raster.first.shape, (across + down) / 2
    step = max(round(CELL_ANGLE / pixel_angle), int(np.ceil(np.sqrt(height * width / MAX_CELLS))))
    step = min(step, height, width)
    rows, columns = _lines(-top / down, height, step), _lines(-left / across, width, step)
    colors = np.empty((0, 3), np.uint8) if frame.colors is None else frame.colors.reshape(-1, 3)
    rays = tuple(
        (first + pitch * (lines.start + step * np.arange(lines.length) + (step - 1) / 2)).astype(np.float32)
        for lines, first, pitch in ((columns, left, across), (rows, top, down))
    )
    points, x_forward = frame.points.reshape(-1, 3), raster.to_optical is X_FORWARD
    if raster.spacing:
        optical = points @ raster.to_optical.T.astype(np.float32)
        points, colors = splat(optical, colors, *rays, raster.spacing, float(min_range))
    else:
        layout = step, rows.start, columns.start, rows.length, columns.length
        points, colors = _average_cells(points, colors, raster.first, x_forward, *layout, float(min_range))
        if len(raster.following):
            _close_gaps(points.reshape(-1, 3), colors.reshape(-1, 3), columns.length)
    seen = points[..., 2] > 0
    at_edge = np.ones(seen.shape, bool)
    at_edge[_uncut(rows, seen.any(axis=1)), _uncut(columns, seen.any(axis=0))] = False
    colored = frame.colors is not None
    return Grid(
        points=points,
        colors=colors,
        colored=colored,
        colored_holes=colored and raster.is_image and _has_colored_holes(frame),
        rays=rays,
        step=step,
        origin=(rows.start, columns.start),
        cell_angle=step * pixel_angle,
        at_edge=at_edge,
        inside=(*rows.inside, *columns.inside),
    )


def _has_colored_holes(frame: Frame) -> bool:
    """Some drivers paint all the holes of a cloud black or white."""
    assert frame.colors is not None
    points, colors = frame.points[::15, ::15], frame.colors[::15, ::15]
    colors = colors[~(np.isfinite(points[..., 2]) & (points[..., 2] != 0))]
    return bool(len(colors) == 0 or (colors == colors[len(colors) // 2]).all(axis=1).mean() < 0.9)


def _lines(axis: float, pixels: int, step: int) -> _Lines:
    """Cover `pixels` and a cell more on each side with whole blocks.

    Blocks count from the pixel at the camera's `axis`, so cropping a frame or dropping its holes moves none.
    """
    block = step * BLOCK
    center = int(np.floor(axis + 0.77))  # Rounds the usual whole and half pixels alike, whatever the noise.
    start = -step - (-step - center) % block
    length = -((start - pixels - step) // block) * BLOCK
    inside = -(start // step), (pixels - start) // step
    return _Lines(start, length, (axis - start) / step, max(axis, pixels - axis) / step, inside)


def _uncut(lines: _Lines, seen: np.ndarray) -> slice:
    """Return the lines that are clear of the image's edge.

    The edge is where the depth ends, if that is near the end of the image: stereo cameras have a blind band.
    """
    first, last = int(seen.argmax()), len(seen) - 1 - int(seen[::-1].argmax())
    return slice(
        first + EDGE_CELLS if lines.axis - first > (1 - BLIND_BAND) * lines.half_side else 0,
        last + 1 - EDGE_CELLS if last - lines.axis > (1 - BLIND_BAND) * lines.half_side else len(seen),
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
    """Average the middle 2 × 2 pixels of each cell, their points never across a jump in depth."""
    cells = np.zeros((height, width, 3), np.float32)
    cell_colors = np.zeros((height, width, 3), np.uint8)
    near, far, reach = np.float32(max(min_range, 1e-3) ** 2), np.float32(FAR**2), min(step, 2) - 1
    row, column = row + (step - 1 - reach) // 2, column + (step - 1 - reach) // 2
    last_v, last_u = first.shape[0] - 1, first.shape[1] - 1
    forward = np.uint32(0 if x_forward else 2)
    for v in range(max(1, -((row + reach) // step)), min(height - 1, (last_v - row) // step + 1)):
        upper, lower = first[max(row + v * step, 0)], first[min(row + v * step + reach, last_v)]
        cell_row, color_row = cells[v], cell_colors[v]
        for u in range(max(1, -((column + reach) // step)), min(width - 1, (last_u - column) // step + 1)):
            left, cell = np.uint32(max(column + u * step, 0)), np.uint32(u)
            right = np.uint32(min(column + u * step + reach, last_u))
            a, b, c, d = upper[left], upper[right], lower[left], lower[right]
            zero = np.float32(0)
            sums = _add_point((zero, zero, zero, zero, zero), points, a, forward, near, far)
            sums = _add_point(sums, points, b, forward, near, far)
            sums = _add_point(sums, points, c, forward, near, far)
            x, y, z, count, _ = _add_point(sums, points, d, forward, near, far)
            if count > 0:
                share = np.float32(1) / count
                x, y, z = (-y, -z, x) if x_forward else (x, y, z)
                cell_row[cell, 0], cell_row[cell, 1], cell_row[cell, 2] = x * share, y * share, z * share
            some = max(a, b, c, d)  # Stands in for the empty pixels.
            if len(colors) > 0 and some >= 0:
                i, j = np.uint32(a if a >= 0 else some), np.uint32(b if b >= 0 else some)
                k, m = np.uint32(c if c >= 0 else some), np.uint32(d if d >= 0 else some)
                for n in range(3):
                    color_row[cell, n] = (colors[i, n] + colors[j, n] + colors[k, n] + colors[m, n]) >> 2
    return cells, cell_colors


@kernel
def _add_point(sums: Any, points: np.ndarray, index: int, forward: int, near: float, far: float) -> Any:
    """Add a point to the `sums` of x, y, z and 1, if it is at the depth of the first, which follows them."""
    if index < 0:
        return sums
    (sum_x, sum_y, sum_z, count, first), i = sums, np.uint32(index)
    x, y, z, depth = points[i, 0], points[i, 1], points[i, 2], points[i, forward]
    if count == 0 and depth > np.float32(1e-3) and near < x * x + y * y + z * z < far:
        first = depth
    if abs(depth - first) < np.float32(SAME_SURFACE) * first and abs(x + y + z) < far:
        return sum_x + x, sum_y + y, sum_z + z, count + np.float32(1), first
    return sums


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
