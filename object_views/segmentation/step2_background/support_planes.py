"""The room behind the objects: which way is up, which planes are furniture, and which carry things."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from object_views.kernel import kernel
from object_views.segmentation.step1_grid.grid import BLOCK, Grid
from object_views.segmentation.step2_background.planes import Plane, find_planes, joined
from object_views.settings import ViewSettings

OUTSIDE, HOLE, FOREGROUND, DISTANT = -3, -2, -1, 127
"""Values of `Background.cells` beside the numbers of planes."""
LEVEL = np.cos(np.radians(12))
"""A surface that carries things is at most this far from level."""
UPRIGHT_CAMERA = 3.0
"""How strongly, without TF, a plane that faces the top of the image is preferred to a larger one."""
UPSIDE_DOWN = 0.4
"""If the largest plane faces the bottom of the image this much, it is preferred to any short one."""
SEAT_HEIGHT, SEAT_SIDE = 0.25, 0.27
"""A level plane this high above the floor and this wide, in metres, is furniture whatever its length."""
SAME_LEVEL = 0.02
"""Level planes side by side, whose heights differ by less than this in metres, are one warped surface."""
MIN_CLEARANCE = 0.004
"""Real tables and lenses are not flat to better than this, in metres."""
MIN_SUPPORT = 0.2
"""A shorter plane, in metres, carries nothing unless it is the largest in sight."""
SHOWN_LENGTH, FACING = 0.35, np.cos(np.radians(30))
"""A shorter plane, in metres, that faces the camera is something shown to it."""
MARGIN = 5
"""A plane may go on for this many blocks beyond the convex hull of those found on it."""
DEFAULT_NOISE = 0.002
"""That of a structured-light camera, for frames with no plane to measure it on."""
_OUTLINE_NORMALS = np.array([(np.cos(angle), np.sin(angle)) for angle in np.radians(np.arange(0, 360, 10))])


@dataclass(frozen=True, eq=False)
class Support:
    """A level surface.

    Attributes:
        plane: In optical axes.
        region: uint8 image of the blocks: 2 in its convex hull, 1 within `MARGIN` of that, else 0.
        depth: That of its middle in the image, in metres.
        level: How far below the camera it is, in metres.
        slope: (3,) its rise per metre along the room's axes.
        outline: Its convex hull, as its least coordinate along each of a fan of level directions.
        roughness: Deviation of its heights, per metre of depth.
    """

    plane: Plane
    region: np.ndarray
    depth: float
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
class Background:
    """What is not an object.

    Attributes:
        axes: (3, 3) rows: right, away from the camera and up, in optical axes.
        supports: The surfaces on which things may stand, highest first. They are the first of the planes.
        planes: (m, 4) normal and distance of each plane of the background, in optical axes.
        cells: (h, w) int8: the plane that each cell lies on, or `OUTSIDE`, `HOLE`, `FOREGROUND` or `DISTANT`.
        noise: Deviation of the depth at one metre. It grows with the square of the depth.
    """

    axes: np.ndarray
    supports: list[Support]
    planes: np.ndarray
    cells: np.ndarray
    noise: float

    def height_above_supports(self, points: np.ndarray) -> np.ndarray:
        """Return the heights of (N, 3) `points`, in optical axes, over the nearest surface; else inf."""
        placed, heights = points @ self.axes.T, np.full(len(points), np.inf)
        for support in self.supports:
            above = np.abs(placed[:, 2] - support.height_under(placed))
            heights = np.where(support.inset(placed) > -MIN_SUPPORT / 2, np.minimum(heights, above), heights)
        return heights


def find_background(
    grid: Grid, up: np.ndarray | None, settings: ViewSettings, sure: bool = True
) -> Background:
    """Return the background of `grid`. `up` is in optical axes; without it, geometry decides.

    Unless it is `sure`, an `up` by which no plane is level gives way to one that looks level in the image.
    """
    planes = find_planes(grid, MIN_SUPPORT, settings.max_size)
    large = [
        plane for plane in planes if plane.length > settings.max_size and plane.width > settings.max_size / 6
    ]
    planes = [plane for plane in planes if plane in large or not _is_shown(plane, grid)]
    if not sure and not any(plane.normal @ up > LEVEL for plane in planes):
        up = None if any(plane.normal[1] < -UPSIDE_DOWN for plane in planes) else up
    up = _find_up(planes, up)
    axes, level = _level_axes(up), [plane for plane in planes if plane.normal @ up > LEVEL]
    supports = _find_supports(level, large, grid, axes, settings.max_size)
    walls = [plane for plane in large if plane not in level]
    fixtures = [support.plane for support in supports] + walls
    regions = [support.region for support in supports] + [_region(plane, grid) for plane in walls]
    roughness = [support.roughness for support in supports] + [_roughness(plane) for plane in walls]
    equations = np.array(
        [(*p.normal, p.distance, 3 * r) for p, r in zip(fixtures, roughness, strict=True)]
    ).reshape(-1, 5)
    cells = _classify_by_depth(grid.points, float(settings.max_range + settings.max_size))
    for number in reversed(range(len(fixtures))):
        _mark_plane(cells, grid.points, regions[number], equations[number], number)
    top, bottom, left, right = grid.inside
    for beyond in (cells[:top], cells[bottom:], cells[:, :left], cells[:, right:]):
        beyond[beyond == HOLE] = OUTSIDE
    largest = max(range(len(fixtures)), key=lambda number: len(fixtures[number].blocks), default=None)
    noise = DEFAULT_NOISE if largest is None else float(roughness[largest] / fixtures[largest].distance)
    return Background(axes, supports, equations[:, :4].copy(), cells, noise)


def _is_shown(plane: Plane, grid: Grid) -> bool:
    """Whether a plane is something shown to the camera: short, facing it, and not filling its view."""
    row_length = grid.points.shape[1] // BLOCK + 2
    fills_the_view = np.ptp(plane.blocks % row_length) > 0.75 * row_length
    return bool(plane.length < SHOWN_LENGTH and -plane.normal[2] > FACING and not fills_the_view)


def _find_up(planes: list[Plane], hint: np.ndarray | None) -> np.ndarray:
    """Return the normal of the plane that is likeliest to be level."""
    if hint is not None:
        return next((plane.normal for plane in planes if plane.normal @ hint > LEVEL), hint)
    if not planes:
        return np.array([0.0, -1.0, 0.0])

    def evidence(plane: Plane) -> float:
        return np.log(np.sqrt(len(plane.blocks)) * min(plane.length, 1)) - UPRIGHT_CAMERA * plane.normal[1]

    if planes[0].normal[1] > UPSIDE_DOWN:
        planes = [plane for plane in planes if plane is planes[0] or plane.length > SHOWN_LENGTH]
    return _find_up(planes, max(planes, key=evidence).normal)


def _find_supports(
    level: list[Plane], large: list[Plane], grid: Grid, axes: np.ndarray, max_size: float
) -> list[Support]:
    """Return, highest first, the surfaces among the `level` planes. The others are the tops of things.

    However little of a table or a shelf is seen, it is far above the next surface, or none is below it.
    """
    centers = {plane: plane.points.mean(axis=0, keepdims=True) @ axes.T for plane in level}
    supports: list[Support] = []
    for plane in sorted(level, key=lambda plane: centers[plane][0, 2]):
        heights = [(centers[plane][0, 2] - below.height_under(centers[plane]))[0] for below in supports]
        insets = [below.inset(centers[plane])[0] for below in supports]
        tallest = SEAT_HEIGHT if plane.width > SEAT_SIDE else max_size
        if supports and heights[0] < SAME_LEVEL and (plane in large or insets[0] < 0):
            supports[0] = _support(joined(supports[0].plane, plane, grid), grid, axes)
        elif plane in large or not any(
            h < tallest and i > -MIN_SUPPORT for h, i in zip(heights, insets, strict=True)
        ):
            supports.insert(0, _support(plane, grid, axes))
    return supports


def _support(plane: Plane, grid: Grid, axes: np.ndarray) -> Support:
    normal = axes @ plane.normal
    outline = (_OUTLINE_NORMALS @ axes[:2] @ plane.points[plane.rim].T).min(axis=1)
    return Support(
        plane,
        _region(plane, grid),
        float(plane.points[len(plane.points) // 2, 2]),
        plane.distance / normal[2],
        -normal / normal[2] * (1, 1, 0),
        outline,
        _roughness(plane),
    )


def _level_axes(up: np.ndarray) -> np.ndarray:
    right = np.eye(3)[0 if abs(up[0]) < 0.9 else 1]
    right = right - up * (up @ right)
    right /= np.linalg.norm(right)
    return np.array([right, np.cross(up, right), up])


def _roughness(plane: Plane) -> float:
    """Return the deviation from `plane` per metre of depth, by the median, to ignore flat objects."""
    deviations = np.abs(plane.points @ plane.normal + plane.distance) / plane.points[:, 2]
    return 1.48 * float(np.partition(deviations, len(deviations) // 2)[len(deviations) // 2])


def _region(plane: Plane, grid: Grid) -> np.ndarray:
    """Return `Support.region`."""
    covered = np.zeros([side // BLOCK for side in grid.points.shape[:2]], np.uint8)
    rows, columns = np.divmod(plane.blocks[plane.rim], covered.shape[1] + 2)
    cv2.fillConvexPoly(covered, cv2.convexHull(np.column_stack([columns, rows]).astype(np.int32) - 1), (1,))
    return covered + cv2.dilate(covered, np.ones((2 * MARGIN + 1,) * 2, np.uint8))


@kernel
def _classify_by_depth(points: np.ndarray, max_depth: float) -> np.ndarray:
    values, cells = points.ravel(), np.empty(points.size // 3, np.int8)
    for i in range(len(cells)):
        z = values[3 * i + 2]
        cells[i] = HOLE if z == 0 else DISTANT if z > np.float32(max_depth) else FOREGROUND
    return cells.reshape(points.shape[:2])


@kernel
def _mark_plane(
    cells: np.ndarray, points: np.ndarray, region: np.ndarray, plane: np.ndarray, number: int
) -> None:
    """Number the cells on a `plane`, which is a normal, a distance and a tolerance per metre of depth."""
    (a, b, c, distance, roughness), side = plane.astype(np.float32), len(cells) // len(region)
    for row in range(len(region)):
        blocks = np.flatnonzero(region[row])  # They follow each other, as the region is convex.
        for v in range(row * side, (row + 1) * side if len(blocks) else 0):
            kinds = cells[v, blocks[0] * side : (blocks[-1] + 1) * side]
            values = points[v].ravel()[3 * blocks[0] * side :]
            for u in range(len(kinds)):
                x, y, z = values[3 * u], values[3 * u + 1], values[3 * u + 2]
                height, tolerance = (
                    a * x + b * y + c * z + distance,
                    max(np.float32(MIN_CLEARANCE), roughness * z),
                )
                # Nothing can lie just inside a table or a wall.
                on_plane = (z > 0) & (np.float32(-3) * tolerance < height) & (height < tolerance)
                kinds[u] = np.int8(number) if on_plane else kinds[u]
