"""Bowls, mugs and pots, whose inside and outside meet only at a thin rim."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.step3_parts.foreground import Foreground
from object_views.segmentation.step3_parts.parts import Parts

RIM_BAND = 0.008
"""The rim is what lies this near the top, in metres, besides noise."""
MIN_RADIUS, MAX_RADIUS = 0.02, 0.25
ROUNDNESS = 0.2
"""The most that a rim deviates from its circle, in radii. A square rim gives 0.11, a solid top 0.35."""
SECTORS, MIN_SECTORS = 16, 9
"""Of the directions from its centre, a rim must be seen in this many."""
MIN_AREA = 2e-4
"""Smaller parts, in square metres, are not tried as walls."""
ALIKE = 0.6
"""Parts with this share of their colours in common may be of one material."""
BULGE = 0.04
"""A mean convex bend, in radians, that no bottom or inner wall has."""
MIN_INSIDE = 0.1
"""This share of a container's walls must be seen through its rim."""
WALL, AXIS = 0.75, 0.5
"""Contents lie within the first share of the radius; those of the container's colour, within the second."""


class Rim(NamedTuple):
    """A level circle in the room's axes, above a container that reaches down to `bottom`."""

    x: float
    y: float
    height: float
    radius: float
    bottom: float
    cell: int  # One of the rim's.


class Containers(NamedTuple):
    """The `rims`, the `pairs` of parts that make their containers, and a cell of each of the `contents`."""

    rims: list[Rim]
    pairs: list[tuple[int, int]]
    contents: list[int]


def find_containers(foreground: Foreground, parts: Parts) -> Containers:
    """Return the things that have a level ring at their top."""
    found, taken = Containers([], [], []), set[int]()
    candidates = _candidates(foreground, parts)
    circles = _fit_rims(foreground.placed, parts, candidates, _margin(foreground, parts.depth))
    for index in np.flatnonzero((circles[:, 2] > MIN_RADIUS) & (circles[:, 2] < MAX_RADIUS)).tolist():
        walls = np.flatnonzero(candidates[index]).tolist()
        if taken.intersection(walls):
            continue
        x, y, radius, top, bottom, margin = circles[index].tolist()
        cells = np.concatenate([parts.cells(part) for part in walls])
        heights = foreground.placed[cells, 2]
        rim = Rim(x, y, top, radius, bottom, int(cells[heights.argmax()]))
        if _position(foreground.placed, cells[heights < top - margin], rim, margin)[0] > MIN_INSIDE:
            own, contents = _under_rim(foreground, parts, rim, walls, margin)
            found.rims.append(rim._replace(bottom=float(parts.low[walls + own, 2].min())))
            found.pairs.extend((walls[0], part) for part in walls + own)
            found.contents.extend(parts.cells(part)[0] for part in contents)
            taken.update(walls + own + contents)
    return found


def _margin(foreground: Foreground, depth: np.ndarray) -> np.ndarray:
    return RIM_BAND + 2 * foreground.noise * depth**2


def _candidates(foreground: Foreground, parts: Parts) -> np.ndarray:
    """Return (m, k) sets of parts: neighbours of one height in pairs, then single parts, then in crowds."""
    top, large = parts.high[:, 2], parts.area > MIN_AREA
    level = np.abs(top[:, None] - top) < 1.5 * _margin(foreground, np.minimum.outer(parts.depth, parts.depth))
    inside = parts.hollow > 0
    meeting = (parts.touch > 0) | (parts.hidden > 0) & inside[:, None]
    neighbors = (meeting | meeting.T) & level & large & large[:, None]
    one = np.eye(len(top), dtype=bool)
    first, second = np.nonzero(np.triu(neighbors))
    pairs = (one[first] | one[second])[
        np.argsort(-np.minimum(parts.area[first], parts.area[second]), kind="stable")
    ]
    return np.vstack([pairs, one[parts.area > 4 * MIN_AREA], (neighbors | one)[neighbors.sum(axis=1) > 1]])


def _under_rim(
    foreground: Foreground, parts: Parts, rim: Rim, walls: list[int], margin: float
) -> tuple[list[int], list[int]]:
    """Return the other parts under `rim`: those that are the container's own, and its contents.

    Contents bulge, clear of the wall. What the container stands on is neither.
    """
    near = np.hypot(parts.center[:, 0] - rim.x, parts.center[:, 1] - rim.y) < rim.radius + margin
    own, contents = [], []
    for part in np.flatnonzero(near).tolist():
        if part in walls:
            continue
        inside, under, radius = _position(foreground.placed, parts.cells(part), rim, margin)
        alike = parts.likeness(part, walls).max() > ALIKE
        rise = parts.high[part, 2] - rim.bottom
        bulges = parts.hollow[part] < -BULGE * (3 if alike else 1) and rise > 2 * margin
        outer_wall = rise > margin and (alike or radius > WALL * rim.radius)
        if inside > 0.5 and bulges and radius < (AXIS if alike else WALL) * rim.radius:
            contents.append(part)
        elif under > 0.7 and (inside > 0.5 or outer_wall):
            own.append(part)
    return own, contents


@kernel
def _position(placed: np.ndarray, cells: np.ndarray, rim: Rim, margin: float) -> tuple[float, float, float]:
    """Return the shares of `cells` seen through `rim` and lying under it, and their mean radius."""
    inside = under = total = 0.0
    for i in cells:
        along = min(rim.height / placed[i, 2], 1.0)
        distance = np.sqrt((placed[i, 0] - rim.x) ** 2 + (placed[i, 1] - rim.y) ** 2)
        inside += (placed[i, 0] * along - rim.x) ** 2 + (placed[i, 1] * along - rim.y) ** 2 < rim.radius**2
        under += distance < rim.radius + margin and placed[i, 2] < rim.height + margin
        total += distance
    return inside / len(cells), under / len(cells), total / len(cells)


@kernel
def _fit_rims(placed: np.ndarray, parts: Parts, candidates: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """Return (m, 6) per set of parts: x, y and radius of the ring at its top; top, bottom and margin."""
    circles = np.zeros((len(candidates), 6))
    xs, ys = np.empty(len(parts.members)), np.empty(len(parts.members))
    for index, walls in enumerate(candidates):
        top, bottom, margin, size = -np.inf, np.inf, 0.0, 0
        for part in range(len(walls)):
            if walls[part]:
                top, bottom, margin = (
                    max(top, parts.high[part, 2]),
                    min(bottom, parts.low[part, 2]),
                    max(margin, margins[part]),
                )
                size += parts.starts[part + 1] - parts.starts[part]
        count = 0
        for part in range(len(walls)):
            for k in range(
                parts.starts[part], parts.starts[part + 1] if walls[part] else 0, 1 + size // 1000
            ):
                i = parts.members[k]
                if placed[i, 2] > top - margin:
                    xs[count], ys[count], count = placed[i, 0], placed[i, 1], count + 1
        if count >= SECTORS and top - bottom > 2 * margin:
            circles[index, 0], circles[index, 1], circles[index, 2] = _fit_ring(xs[:count], ys[:count])
            circles[index, 3], circles[index, 4], circles[index, 5] = top, bottom, margin
    return circles


@kernel
def _fit_ring(xs: np.ndarray, ys: np.ndarray) -> tuple[float, float, float]:
    """Return centre and radius of the ring that the points form; the radius is 0 if they form none."""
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
def fill_bottom(foreground: Foreground, labels: np.ndarray, axes: np.ndarray, rim: Rim) -> None:
    """Give a container the unlabelled cells that are seen through its rim: a thin bottom has no label."""
    points, width = foreground.points, foreground.width
    side = int(2.5 * rim.radius / (points[rim.cell, 2] * foreground.cell_angle)) + 1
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
            if under and (x * along - rim.x) ** 2 + (y * along - rim.y) ** 2 < rim.radius**2:
                labels[i] = labels[rim.cell]
