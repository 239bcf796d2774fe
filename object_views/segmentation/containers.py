"""Bowls, mugs and pots, whose inside and outside meet only at a thin rim."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.parts import Parts
from object_views.segmentation.surface import Surface

RIM_BAND = 0.008
"""The rim is what lies this near the top, in metres, besides noise."""
MIN_RADIUS, MAX_RADIUS = 0.02, 0.25
ROUNDNESS = 0.2
"""The most that a rim's points deviate from its circle, in radii. A square rim gives 0.11, a solid top 0.35."""
SECTORS, MIN_SECTORS = 16, 9
"""Of the directions from its centre, a rim must be seen in this many."""
MIN_AREA = 2e-4
ALIKE = 0.6


class Rim(NamedTuple):
    """A level circle in the room's axes, above a container that reaches down to `bottom`."""

    x: float
    y: float
    height: float
    radius: float
    bottom: float
    cell: int  # One of the rim's.


def find_containers(surface: Surface, parts: Parts) -> tuple[list[Rim], list[tuple[int, int]]]:
    """Return the rims, and the pairs of parts that belong to one container. Its contents stay apart."""
    rims, pairs, taken = [], [], set()
    for walls in _candidates(surface, parts):
        if taken.intersection(walls):
            continue
        top, margin = parts.high[walls, 2].max(), _margin(surface, parts.depth[walls[0]])
        cells = np.concatenate([parts.cells(part) for part in walls])
        x, y, radius = _fit_rim(surface.placed, cells, top - margin)
        if MIN_RADIUS < radius < MAX_RADIUS:
            rims.append(
                Rim(x, y, top, radius, parts.low[walls, 2].min(), cells[surface.placed[cells, 2].argmax()])
            )
            found = [*walls, *_other_walls(surface, parts, rims[-1], walls, margin)]
            pairs += [(walls[0], part) for part in found]
            taken.update(found)
    return rims, pairs


def _margin(surface: Surface, depth: np.ndarray) -> np.ndarray:
    return RIM_BAND + 2 * surface.noise * depth**2


def _candidates(surface: Surface, parts: Parts) -> list[list[int]]:
    """Return neighbouring pairs of one height, then single parts, then each part with all such neighbours."""
    top, large = parts.high[:, 2], parts.area > MIN_AREA
    level = np.abs(top[:, None] - top) < 1.5 * _margin(surface, np.minimum.outer(parts.depth, parts.depth))
    inside = parts.hollow > 0
    meeting = (parts.touch > 0) | (parts.hidden > 0) & inside[:, None]
    neighbors = (meeting | meeting.T) & level & large & large[:, None]
    pairs = sorted(
        np.argwhere(np.triu(neighbors)).tolist(),
        key=lambda pair: -min(parts.area[pair[0]], parts.area[pair[1]]),
    )
    crowds = [
        [part, *np.flatnonzero(neighbors[part]).tolist()]
        for part in np.flatnonzero(neighbors.sum(axis=1) > 1).tolist()
    ]
    return pairs + np.argwhere(parts.area > 4 * MIN_AREA).tolist() + crowds


def _other_walls(surface: Surface, parts: Parts, rim: Rim, walls: list[int], margin: float) -> list[int]:
    """Return the parts under `rim` that are the container's own: hollow, of its colour, or on its outside."""
    reach = rim.radius + 2 * margin
    within = np.all(
        (parts.low > [rim.x - reach, rim.y - reach, rim.bottom - 5 * margin])
        & (parts.high < [rim.x + reach, rim.y + reach, rim.height + margin]),
        axis=1,
    )
    found = []
    for part in np.flatnonzero(within).tolist():
        inside, radius = _position(surface.placed, parts.cells(part), rim.x, rim.y, rim.height, rim.radius)
        alike = max(parts.likeness(part, wall) for wall in walls) > ALIKE
        if radius > rim.radius + margin:
            continue
        if inside > 0.5:
            own = alike or parts.hollow[part] > 0 or radius > 0.8 * rim.radius
        else:
            own = parts.high[part, 2] > rim.bottom + margin and (alike or radius > 0.8 * rim.radius)
        if own:
            found.append(part)
    return found


@kernel
def _position(
    placed: np.ndarray, cells: np.ndarray, x: float, y: float, height: float, radius: float
) -> tuple[float, float]:
    """Return the share of `cells` that are seen through the opening, and their mean distance from its axis."""
    inside = distance = 0.0
    for i in cells:
        along = height / placed[i, 2]
        inside += (placed[i, 0] * along - x) ** 2 + (placed[i, 1] * along - y) ** 2 < radius**2
        distance += np.sqrt((placed[i, 0] - x) ** 2 + (placed[i, 1] - y) ** 2)
    return inside / len(cells), distance / len(cells)


@kernel
def _fit_rim(placed: np.ndarray, cells: np.ndarray, lowest: float) -> tuple[float, float, float]:
    """Return centre and radius of the ring that the cells above `lowest` form; the radius is 0 if they form none."""
    xs, ys, count = np.empty(len(cells)), np.empty(len(cells)), 0
    for i in cells:
        if placed[i, 2] > lowest:
            xs[count], ys[count] = placed[i, 0], placed[i, 1]
            count += 1
    if count < SECTORS:
        return 0.0, 0.0, 0.0
    stride = 1 + count // 200
    xs, ys = xs[:count:stride], ys[:count:stride]
    x, y = _circle_center(xs, ys)
    radius = square = 0.0
    for k in range(len(xs)):
        radius += np.sqrt((xs[k] - x) ** 2 + (ys[k] - y) ** 2) / len(xs)
        square += ((xs[k] - x) ** 2 + (ys[k] - y) ** 2) / len(xs)
    if not square - radius**2 < (ROUNDNESS * radius) ** 2:
        return 0.0, 0.0, 0.0
    seen = np.zeros(SECTORS + 1, np.bool_)
    for k in range(len(xs)):
        seen[int((np.arctan2(ys[k] - y, xs[k] - x) / np.pi + 1) * SECTORS / 2)] = True
    return x, y, radius if seen.sum() >= MIN_SECTORS else 0.0


@kernel
def _circle_center(xs: np.ndarray, ys: np.ndarray) -> tuple[float, float]:
    """Return the centre of the circle that fits by least squares in x² + y² (Kåsa's method)."""
    mean_x, mean_y = xs.mean(), ys.mean()
    xx = xy = yy = xr = yr = 0.0
    for k in range(len(xs)):
        x, y = xs[k] - mean_x, ys[k] - mean_y
        xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
        xr, yr = xr + x * (x * x + y * y), yr + y * (x * x + y * y)
    determinant = 2 * (xx * yy - xy * xy)
    return mean_x + (xr * yy - yr * xy) / determinant, mean_y + (yr * xx - xr * xy) / determinant


@kernel
def fill_bottom(surface: Surface, labels: np.ndarray, axes: np.ndarray, rim: Rim) -> None:
    """Give a container the cells that are seen through its rim and have no label, as a thin bottom has none."""
    points, width = surface.points, surface.width
    side = int(2.5 * rim.radius / (points[rim.cell, 2] * surface.cell_angle)) + 1
    row, column = divmod(rim.cell, width)
    for v in range(max(row - side, 0), min(row + side, len(labels) // width)):
        for i in range(v * width + max(column - side, 0), v * width + min(column + side, width)):
            if labels[i] >= 0 or points[i, 2] == 0:
                continue
            x = axes[0, 0] * points[i, 0] + axes[0, 1] * points[i, 1] + axes[0, 2] * points[i, 2]
            y = axes[1, 0] * points[i, 0] + axes[1, 1] * points[i, 1] + axes[1, 2] * points[i, 2]
            z = axes[2, 0] * points[i, 0] + axes[2, 1] * points[i, 1] + axes[2, 2] * points[i, 2]
            along, inner = rim.height / z, (0.9 * rim.radius) ** 2
            under = (x - rim.x) ** 2 + (y - rim.y) ** 2 < inner and z > rim.bottom - 2 * RIM_BAND
            if under and (x * along - rim.x) ** 2 + (y * along - rim.y) ** 2 < inner:
                labels[i] = labels[rim.cell]
