"""Tables, shelves and floors: finding them in a frame, and telling what stands on them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from object_views.box import Box
from object_views.grid.grid import Grid
from object_views.segmentation.boxes import AGREEMENT, MIN_SAMPLES, upright_axes
from object_views.segmentation.network import COARSE

MAX_PLANES, SAMPLES, FARTHEST = 6, 1500, 4.0
"""So many heights are looked at in a frame, with about so many points, up to so many metres away."""
NOISE, NOISE_GROWTH = 0.008, 0.004
"""A point of a surface is within the first, in metres, plus the second times the square of its depth."""
GAP = 0.1
"""Two surfaces of one height are told apart from about this distance on, in metres."""
LEAST_AREA = 0.02
"""In square metres."""
SAME_HEIGHT = 0.04
"""Two sightings of one surface differ by less, in metres, despite the error of the poses."""
STACK, OVERHANG = 0.2, 0.08
"""A thing may stand so high above its surface, on another; and so far beyond what is seen of it."""


@dataclass(frozen=True, eq=False)
class Surface:
    """A level plane, as far as it has been seen.

    Attributes:
        normal: (3,) unit vector that points up.
        outline: (N, 3) corners of a convex polygon, anticlockwise from above.
        id: Lasting, where frames have a pose in a fixed frame.
        name: As a person gave it, or empty.
    """

    normal: np.ndarray
    outline: np.ndarray
    id: int = 0
    name: str = ""

    @cached_property
    def center(self) -> np.ndarray:
        """(3,) the middle of its corners."""
        return np.asarray(self.outline.mean(axis=0))

    @property
    def offset(self) -> float:
        """Its points p have `normal @ p + offset == 0`."""
        return -float(self.normal @ self.center)

    @cached_property
    def area(self) -> float:
        return cv2.contourArea(self._flat(self.outline))

    @cached_property
    def axes(self) -> np.ndarray:
        """(3, 3) rotation whose last column is the normal."""
        return upright_axes(self.normal).T

    def moved(self, pose: np.ndarray | None) -> Surface:
        """Return it in the frame that a (4, 4) pose leads to, if there is one."""
        if pose is None:
            return self
        return replace(
            self, normal=pose[:3, :3] @ self.normal, outline=self.outline @ pose[:3, :3].T + pose[:3, 3]
        )

    def heights(self, points: np.ndarray) -> np.ndarray:
        return np.asarray((points - self.center) @ self.normal)

    def covers(self, points: np.ndarray, margin: float = 0.0) -> np.ndarray:
        """Tell which of (N, 3) points are straight above or below it."""
        inwards, limits = self._edges
        return np.asarray((points @ inwards.T >= limits - margin).all(axis=1))

    def overlaps(self, other: Surface) -> bool:
        """Tell whether the two are at one height, and have a part in common."""
        larger, smaller = (self, other) if self.area > other.area else (other, self)
        if abs(larger.heights(smaller.center)) > SAME_HEIGHT or self.normal @ other.normal < AGREEMENT:
            return False
        return bool(cv2.intersectConvexConvex(self._flat(self.outline), self._flat(other.outline))[0] > 0)

    def around(self, points: np.ndarray) -> Surface:
        """Return the surface in this plane whose outline is the hull of (N, 3) points."""
        corners = cv2.approxPolyDP(cv2.convexHull(self._flat(points)), NOISE, closed=True)[:, 0]
        return replace(self, outline=self.center + corners @ self.axes[:, :2].T)

    def _flat(self, points: np.ndarray) -> np.ndarray:
        return np.asarray((points - self.center) @ self.axes[:, :2], np.float32)

    @cached_property
    def _edges(self) -> tuple[np.ndarray, np.ndarray]:
        quarter_turn = self.axes[:, :2] @ [[0, 1], [-1, 0]] @ self.axes[:, :2].T
        inwards = np.diff(self.outline, axis=0, append=self.outline[:1]) @ quarter_turn
        inwards /= np.linalg.norm(inwards, axis=1, keepdims=True) + 1e-12
        return inwards, (inwards * self.outline).sum(axis=1)


def surfaces_under(boxes: Sequence[Box], surfaces: Sequence[Surface]) -> list[Surface | None]:
    """Return for each box the highest surface that it stands on, directly or on another thing."""
    if not (boxes and surfaces):
        return [None] * len(boxes)
    bases = np.array([box.center - box.axes[:, 2] * box.size[2] / 2 for box in boxes])
    gaps, found = np.full(len(boxes), STACK), np.full(len(boxes), -1)
    for number, surface in enumerate(surfaces):
        heights = surface.heights(bases)
        rows = np.flatnonzero((heights > -SAME_HEIGHT) & (heights < gaps))
        rows = rows[surface.covers(bases[rows], OVERHANG)]
        gaps[rows], found[rows] = heights[rows], number
    return [surfaces[number] if number >= 0 else None for number in found.tolist()]


def find_surfaces(grid: Grid, level: np.ndarray, up: np.ndarray) -> list[Surface]:
    """Return the surfaces in the frame's axes, the largest in the picture first.

    Args:
        level: As in the network's `Prediction`.
        up: (3,) in optical axes.
    """
    depth = grid.cells.depth[::COARSE, ::COARSE]
    rows, columns = np.nonzero((level > 0.5) & (depth > 0) & (depth < FARTHEST))
    every = len(rows) // SAMPLES | 1
    points, found = grid.cells.points(rows[::every] * COARSE, columns[::every] * COARSE), list[Surface]()
    for _ in range(MAX_PLANES):
        if len(points) < MIN_SAMPLES:
            break
        heights, tolerance = points @ up, NOISE + NOISE_GROWTH * points[:, 2] ** 2
        counts = np.bincount(((heights - heights.min()) / (2 * NOISE)).astype(np.intp))
        if counts.max() < MIN_SAMPLES / 2:
            break
        chosen = abs(heights - heights.min() - 2 * NOISE * (counts.argmax() + 0.5)) < tolerance
        looked_at = chosen
        for _ in range(2):  # `up` may be a few degrees off.
            center = points[looked_at].mean(axis=0)
            offsets = points[looked_at] - center
            normal = np.linalg.eigh(offsets.T @ offsets)[1][:, 0]
            normal = normal * np.sign(normal @ up) if abs(normal @ up) > AGREEMENT else up
            distances = abs((points - center) @ normal) / tolerance
            looked_at = chosen | (distances < 1)
        plane = Surface(normal, center[None])
        found += [plane.around(part) for part in _parts(points[distances < 1], plane)]
        points = points[~chosen & (distances > 2)]
    to_frame = np.column_stack(grid.sensor)
    return [surface.moved(to_frame) for surface in found if surface.area > LEAST_AREA]


def _parts(points: np.ndarray, plane: Surface) -> Iterator[np.ndarray]:
    """Yield the points of a plane that hang together, if they are enough."""
    if len(points) >= MIN_SAMPLES:
        places = points @ plane.axes[:, :2] / GAP
        rows, columns = (places - places.min(axis=0)).astype(np.intp).T
        image = np.zeros((rows.max() + 1, columns.max() + 1), np.uint8)
        image[rows, columns] = 1
        parts = cv2.connectedComponents(image)[1][rows, columns]
        yield from (points[parts == part] for part in np.flatnonzero(np.bincount(parts) >= MIN_SAMPLES))
