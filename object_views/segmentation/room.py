"""The room behind the objects: which way is up, which planes are furniture, and which carry things."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.grid import BLOCK, Grid
from object_views.segmentation.planes import Plane, find_planes
from object_views.settings import ViewSettings

HOLE, FOREGROUND, DISTANT = -2, -1, 127
"""Values of `Room.cells` beside the numbers of planes."""
LEVEL = np.cos(np.radians(12))
"""A surface that carries things is at most this far from level."""
UPRIGHT_CAMERA = 3.0
"""How strongly, without TF, a plane that faces the top of the image is preferred to a larger one."""
SEAT_HEIGHT, SEAT_SIDE = 0.25, 0.27
"""A level plane this high above the floor and this wide, in metres, is furniture whatever its length."""
MIN_CLEARANCE = 0.004
"""Real tables and lenses are not flat to better than this, in metres."""
HANDY = 0.35
"""A shorter plane that faces the camera, in metres, is something shown to it."""
DEFAULT_NOISE = 0.002
"""That of a structured-light camera, for frames with no plane to measure it on."""
_OUTLINE_NORMALS = np.array([(np.cos(angle), np.sin(angle)) for angle in np.radians(np.arange(0, 360, 5))])


@dataclass(frozen=True, eq=False)
class Support:
    """A level surface.

    Attributes:
        level: How far below the camera it is, in metres.
        slope: (3,) its rise per metre along the room's axes.
        outline: Its convex hull, as its least coordinate along each of a fan of level directions.
        roughness: Deviation of its heights, per metre of depth.
    """

    level: float
    slope: np.ndarray
    outline: np.ndarray
    roughness: float

    def clearance(self, depth: np.ndarray) -> np.ndarray:
        """Return the height, at `depth`, below which a point counts as the surface itself."""
        return np.maximum(MIN_CLEARANCE, 3 * self.roughness * depth)

    def height_under(self, positions: np.ndarray) -> np.ndarray:
        """Return the surface's own height at (k, 3) `positions`. Both are in the room's axes."""
        return positions @ self.slope - self.level

    def inset(self, positions: np.ndarray) -> np.ndarray:
        """Return how far inside the outline (k, 3) `positions` are, seen from above; negative outside."""
        return (positions[:, :2] @ _OUTLINE_NORMALS.T - self.outline).min(axis=1)


@dataclass(frozen=True, eq=False)
class Room:
    """What is not an object.

    Attributes:
        axes: (3, 3) rows: right, away from the camera and up, in optical axes.
        supports: The surfaces on which things may stand, highest first.
        normals: (m, 3) of the planes that are the room's, in optical axes.
        cells: (h, w) int8: the plane that each cell lies on, or `HOLE`, `FOREGROUND` or `DISTANT`.
        noise: Deviation of the depth at one metre. It grows with the square of the depth.
    """

    axes: np.ndarray
    supports: list[Support]
    normals: np.ndarray
    cells: np.ndarray
    noise: float


def find_room(grid: Grid, up: np.ndarray | None, settings: ViewSettings) -> Room:
    """Return the room in `grid`. `up` is in optical axes; without it, geometry decides."""
    planes = find_planes(grid, SEAT_SIDE, settings.max_size)
    fixtures = _large_planes(planes, grid, settings.max_size)
    up = _find_up(fixtures, up)
    fixtures += _seats(planes, fixtures, up)
    axes, roughness = _level_axes(up), [_roughness(plane) for plane in fixtures]
    supports, equations = [], np.empty((len(fixtures), 5))
    for number, plane in enumerate(fixtures):
        equations[number] = *plane.normal, plane.distance, 3 * roughness[number]
        if plane.normal @ up > LEVEL:
            supports.append(_support(plane, axes, roughness[number]))
    supports.sort(key=lambda support: support.level)
    max_depth = float(settings.max_range + settings.max_size)
    cells = _classify(grid.points, _reach(fixtures, grid), equations, BLOCK, max_depth)
    noise = float(roughness[0] / fixtures[0].distance) if fixtures else DEFAULT_NOISE
    return Room(axes, supports, equations[:, :3].copy(), cells, noise)


def _large_planes(planes: list[Plane], grid: Grid, max_size: float) -> list[Plane]:
    """Return the planes that are too large for objects, and one that fills the view of a near camera."""
    large = [plane for plane in planes if plane.length > max_size and plane.width > max_size / 6]
    if not planes or planes[0] in large:
        return large
    first, (height, width) = planes[0], (side // BLOCK for side in grid.points.shape[:2])
    spans_the_image = np.ptp(first.blocks % (width + 2)) > 0.8 * width
    dominates = not large or len(first.blocks) > 0.4 * height * width
    shown = first.length < HANDY and first.normal[2] < -np.cos(np.radians(30))
    return [first, *large] if spans_the_image or (dominates and not shown) else large


def _seats(planes: list[Plane], large: list[Plane], up: np.ndarray) -> list[Plane]:
    """Return the smaller level planes that are furniture all the same."""
    floor = max((plane.distance for plane in large if plane.normal @ up > LEVEL), default=0.0)
    wide = (plane for plane in planes if plane not in large and plane.width > SEAT_SIDE)
    return [
        plane
        for plane in wide
        if plane.normal @ up > LEVEL and floor + (plane.points @ up).mean() > SEAT_HEIGHT
    ]


def _support(plane: Plane, axes: np.ndarray, roughness: float) -> Support:
    normal = axes @ plane.normal
    outline = (_OUTLINE_NORMALS @ axes[:2] @ plane.points[plane.rim].T).min(axis=1)
    return Support(plane.distance / normal[2], -normal / normal[2] * (1, 1, 0), outline, roughness)


def _find_up(large: list[Plane], hint: np.ndarray | None) -> np.ndarray:
    """Return the normal of the plane that is likeliest to be level."""
    if hint is not None:
        return next((plane.normal for plane in large if plane.normal @ hint > LEVEL), hint)
    if not large:
        return np.array([0.0, -1.0, 0.0])
    return max(
        large, key=lambda plane: np.log(len(plane.blocks)) / 2 - UPRIGHT_CAMERA * plane.normal[1]
    ).normal


def _level_axes(up: np.ndarray) -> np.ndarray:
    right = np.eye(3)[0 if abs(up[0]) < 0.9 else 1]
    right = right - up * (up @ right)
    right /= np.linalg.norm(right)
    return np.array([right, np.cross(up, right), up])


def _roughness(plane: Plane) -> float:
    """Return the deviation from `plane` per metre of depth, by the median, to ignore flat objects."""
    deviations = np.abs(plane.points @ plane.normal + plane.distance) / plane.points[:, 2]
    return 1.48 * float(np.partition(deviations, len(deviations) // 2)[len(deviations) // 2])


def _reach(planes: list[Plane], grid: Grid) -> np.ndarray:
    """Return for each block, with a border, a bit for every plane whose convex outline covers it."""
    shape = grid.points.shape[0] // BLOCK + 2, grid.points.shape[1] // BLOCK + 2
    reach = np.zeros(shape, np.int32)
    for number, plane in enumerate(planes):
        rows, columns = np.divmod(plane.blocks[plane.rim], shape[1])
        covered = np.zeros(shape, np.uint8)
        cv2.fillConvexPoly(covered, cv2.convexHull(np.column_stack([columns, rows]).astype(np.int32)), (1,))
        reach |= cv2.dilate(covered, np.ones((7, 7), np.uint8)).astype(np.int32) << number
    return reach


@kernel
def _classify(
    points: np.ndarray, reach: np.ndarray, planes: np.ndarray, block: int, max_depth: float
) -> np.ndarray:
    """Return `Room.cells`. A row of `planes` is a normal, a distance and a tolerance per metre of depth."""
    cells = np.empty(points.shape[:2], np.int8)
    for v in range(points.shape[0]):
        reach_of_row = reach[v // block + 1]
        for u in range(points.shape[1]):
            x, y, z = points[v, u, 0], points[v, u, 1], points[v, u, 2]
            kind = HOLE if z == 0 else DISTANT if z > max_depth else FOREGROUND
            bits = reach_of_row[np.uint32(u) // np.uint32(block) + 1] if z > 0 else 0
            for k in range(len(planes)):
                if bits >> k & 1:
                    height = planes[k, 0] * x + planes[k, 1] * y + planes[k, 2] * z + planes[k, 3]
                    tolerance = max(MIN_CLEARANCE, planes[k, 4] * z)
                    if -3 * tolerance < height < tolerance:  # Nothing can lie just inside a table or a wall.
                        kind = k
                        break
            cells[v, u] = kind
    return cells
