"""Puts things on a surface: apart, touching, stacked, heaped or packed in rows."""

from __future__ import annotations

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from teachable.simulation.meshes import turn
from training.draws import chance, integer, log_uniform, normal, pick, uniform
from training.scenery.solids import Solid, axes_along

CELL = 0.005


class Arrangement:
    """A rectangle at z = 0 round the origin, and a height map of what lies on it.

    A thing is dropped until its box touches the height map. Nothing topples.
    """

    def __init__(self, width: float, depth: float, headroom: float = np.inf) -> None:
        self.half = np.array([width, depth]) / 2
        self.headroom = headroom
        self.things: list[Solid] = []
        self._heights = np.zeros((int(depth / CELL) + 2, int(width / CELL) + 2))

    def scatter(self, thing: Solid, spread: float, stack: bool = False, yaw: float | None = None) -> None:
        """Add a thing on a free spot, or with `stack` on others. A small `spread` makes things touch."""
        rotation = turn("z", uniform(0, 360) if yaw is None else yaw)
        outline = _outline(thing, rotation)
        heading, start = normal(1, 2), uniform(-1, 1, 2) * np.minimum(self.half, spread)
        for distance in np.arange(0, 0.4, 0.012):
            place = start + heading / np.linalg.norm(heading) * distance
            if self.drop(thing, rotation, place, 0.16 if stack else 0, outline):
                return

    def heap(self, thing: Solid, spread: float, limit: float) -> None:
        """Add a thing in the lowest of a few places, tilted to what lies beneath it."""
        options = []
        for _ in range(3):
            rotation = turn("z", uniform(0, 360))
            outline = _outline(thing, rotation)
            place = self._inside(outline, uniform(-1, 1, 2) * np.minimum(self.half, spread))
            rows, columns = self._cells(outline + place)
            if len(rows) > 3:
                cells = np.column_stack([columns * CELL, rows * CELL, np.ones(len(rows))])
                slope = np.linalg.lstsq(cells, self._heights[rows, columns], rcond=None)[0][:2]
                tilt = axes_along([*-slope.clip(-1, 1), 1], (1, 0, 0))
                options.append((self._heights[rows, columns].mean(), tilt @ rotation, place))
        if options:
            _, rotation, place = min(options, key=lambda option: option[0])
            self.drop(thing, rotation, place, limit, sink=0.008)

    def pack(self, thing: Solid, corner: np.ndarray, counts: tuple[int, int], limit: float) -> np.ndarray:
        """Add copies of a thing side by side from `corner`, and return the opposite corner."""
        pitch = thing.size[:2] + log_uniform(0.0001, 0.005)
        untidiness = log_uniform(0.05, 1.5)
        heights, packed = self._heights.copy(), self._heights.copy()
        for cell in np.ndindex(counts):
            place = corner + pitch * (np.array(cell) + 0.5) + normal(0.001 * untidiness, 2)
            if (abs(place) + pitch / 2 < self.half).all() and chance(0.93):
                rotation = Rotation.from_rotvec(normal(0.015 * untidiness, 3)).as_matrix()
                self._heights = heights.copy()  # Or a copy would land on its neighbour's edge.
                self.drop(thing, rotation @ turn("z", pick(0, 0, 180)), place, limit)
                packed = np.maximum(packed, self._heights)
        self._heights = packed
        return corner + pitch * counts

    def lean(self, thing: Solid) -> None:
        """Add a thing that leans on a side or on the back, with its thinnest side to that wall."""
        thin, *others = np.argsort(thing.size)
        upright = np.eye(3)[[thin, *(others if chance(0.7) else others[::-1])]]
        upright[0] *= np.linalg.det(upright)
        wall = pick(0, 180, 90)
        rotation = turn("z", wall + normal(5)) @ turn("y", uniform(3, 30)) @ upright
        place = turn("z", wall)[:2, 0] + uniform(-1, 1, 2) * self.half
        self.drop(thing, rotation, place, 0.02)

    def drop(
        self,
        thing: Solid,
        rotation: np.ndarray,
        place: np.ndarray,
        limit: float,
        outline: np.ndarray | None = None,
        sink: float = 0.0,
    ) -> bool:
        """Add a thing near `place`, unless it would rest more than `limit` above the surface."""
        outline = _outline(thing, rotation) if outline is None else outline
        if (np.ptp(outline, axis=0) > 2 * self.half).any():
            return False
        place = self._inside(outline, place)
        rows, columns = self._cells(outline + place)
        below = self._heights[rows, columns]
        if not len(rows) or np.quantile(below, 0.97, method="lower") > limit + sink:
            return False
        offsets = np.column_stack([columns, rows]) * CELL - self.half - place
        bottom, top = _box_heights(thing.size, rotation, offsets)
        reach = thing.vertices @ rotation[2]
        level = max(np.quantile(below - bottom, 0.97, method="lower") - sink, -reach.min())
        if level + reach.max() > self.headroom:
            return False
        self._heights[rows, columns] = np.maximum(below, level + np.minimum(top, reach.max()))
        self.things.append(thing.moved((*place, level), rotation))
        return True

    def _inside(self, outline: np.ndarray, place: np.ndarray) -> np.ndarray:
        return place.clip(-self.half - outline.min(axis=0), self.half - outline.max(axis=0))

    def _cells(self, outline: np.ndarray) -> tuple[np.ndarray, ...]:
        corners = np.rint((outline + self.half) / CELL).astype(np.int32)
        corners = corners.clip(0, np.array(self._heights.shape[::-1]) - 1).astype(np.int32)
        left, top, width, height = cv2.boundingRect(corners)
        covered = cv2.fillConvexPoly(np.zeros((height, width), np.uint8), corners - (left, top), (1,))
        rows, columns = np.nonzero(covered)
        return rows + top, columns + left


def pack_rows(arrangement: Arrangement, kinds: list[Solid], layers: int) -> None:
    """Fill an arrangement from one corner with blocks of equal things, as a packer would."""
    for layer in range(layers):
        corner = -arrangement.half + uniform(0.002, 0.04, 2)
        while corner[0] < arrangement.half[0] - 0.04 and chance(0.92):
            start, right = corner.copy(), corner[0] + 0.02
            for _ in range(integer(1, 3)):
                thing = pick(*kinds).turned("z", pick(0, 90)).turned("x", pick(0, 0, 0, 90))
                counts = np.ceil(uniform(0.07, 0.27, 2) / thing.size[:2]).astype(int).clip(1, 6)
                end = arrangement.pack(thing, start, (counts[0], counts[1]), 0.1 * layer)
                start[1], right = end[1] + 0.004, max(right, end[0])
            corner[0] = right + uniform(0.003, 0.02)


def _outline(thing: Solid, rotation: np.ndarray) -> np.ndarray:
    return cv2.convexHull((thing.vertices @ rotation[:2].T).astype(np.float32))[:, 0].astype(float)


def _box_heights(
    size: np.ndarray, rotation: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where vertical lines at (N, 2) `offsets` from a turned box's centre enter and leave it."""
    slant = np.where(abs(rotation[2]) < 0.05, np.nan, rotation[2])
    crossings = (np.array([-size, size])[:, None] / 2 - offsets @ rotation[:2]) / slant
    return np.nanmax(crossings.min(axis=0), axis=1), np.nanmin(crossings.max(axis=0), axis=1)
