"""A frame as two range images: in the camera's pixels, and in the larger cells that the network works on."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from object_views.frame import Frame
from object_views.grid.raster import CELL_ANGLE, MAX_CELLS, Raster, SensorPose, find_sensor_pose, rasterize
from object_views.kernel import kernel

SAME_SURFACE = 0.015
"""Neighbouring pixels lie on one surface if their depths differ by less than this share."""
FAR = 100.0
"""A depth beyond this many metres stands for a hole."""
MAX_HIDDEN = 0.12
"""A cloud was not seen from the origin if more than this share of it would be hidden from there."""
RADIUS = 1.5
"""A point stands for a disc of this many times the usual distance to its neighbour."""
THICKNESS = 0.015
"""Discs that are less than their diameter, or so many metres, behind the nearest are of the same surface."""
MAX_REACH = 12
"""Of a disc, in pixels."""
EVERY = 4
"""Slopes are taken between cells so far apart."""
_ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


@dataclass(frozen=True, eq=False)
class RangeImage:
    """Depth and colour in optical axes.

    Attributes:
        depth: (h, w) float32 metres, 0 in a hole.
        colors: (h, w, 3) uint8, black where there is none.
        rays: (4,) as in `Raster`.
    """

    depth: np.ndarray
    colors: np.ndarray
    rays: np.ndarray

    def points(self, rows: np.ndarray, columns: np.ndarray, depth: np.ndarray | None = None) -> np.ndarray:
        """Return the (N, 3) points of some pixels, at their own depth or at another."""
        z = self.depth[rows, columns] if depth is None else depth
        left, across, top, down = self.rays.tolist()
        return np.column_stack([(left + across * columns) * z, (top + down * rows) * z, z])


@dataclass(frozen=True, eq=False)
class Grid:
    """A frame, laid out.

    Attributes:
        step: Pixels a side in a cell.
        colored_holes: Whether holes have the colour that the camera saw there.
    """

    frame: Frame
    sensor: SensorPose
    raster: Raster
    pixels: RangeImage
    step: int
    colored_holes: bool

    @classmethod
    def of(cls, frame: Frame) -> Grid | None:
        """Return None if next to nothing lies before the camera, or if it is unknown where that was."""
        sensor = find_sensor_pose(frame)
        points = sensor.to_optical(frame.points)
        if (raster := rasterize(points)) is None:
            return None
        colors = np.zeros(points.shape, np.uint8) if frame.colors is None else frame.colors
        if raster.pixels is None:
            depth = _depths(points.reshape(-1, 3)).reshape(raster.shape)
            colored_holes = frame.colors is not None and _has_colored_holes(depth, colors)
            if not colored_holes:
                colors = cv2.copyTo(colors, (depth > 0).view(np.uint8))
        else:
            depth, colors = _images_of_cloud(points.reshape(-1, 3), colors.reshape(-1, 3), raster)
            colored_holes = False
            if (
                raster.spacing
                and frame.viewpoint is None
                and _hidden_share(points, depth, raster) > MAX_HIDDEN
            ):
                return None
        finest = int(np.ceil(np.sqrt(depth.size / MAX_CELLS) - 0.05))
        step = min(max(round(CELL_ANGLE / raster.rays[1::2].mean()), finest, 1), *raster.shape)
        return cls(frame, sensor, raster, RangeImage(depth, colors, raster.rays), step, colored_holes)

    @property
    def is_image(self) -> bool:
        """Whether the pixels are the frame's own rows and columns."""
        return self.raster.pixels is None

    @cached_property
    def cells(self) -> RangeImage:
        step, (left, across, top, down) = self.step, self.raster.rays
        rays = np.array(
            [left + across * (step - 1) / 2, across * step, top + down * (step - 1) / 2, down * step]
        )
        colors = self.to_cells(self.pixels.colors)
        if not self.colored_holes:  # Their black would darken what is beside them, and look like edges.
            share = self.to_cells((self.pixels.depth > 0).astype(np.float32))
            spread = _without_black(*(cv2.GaussianBlur(image, (5, 5), 0) for image in (colors, share)))
            colors = cv2.copyTo(_without_black(colors, share), (share > 0).view(np.uint8), spread)
        return RangeImage(_cell_depths(self.pixels.depth, step), colors, rays)

    @cached_property
    def picture(self) -> np.ndarray:
        """(h, w, 3) uint8: the cells' colours, or without those their inverse depth in grey."""
        if self.frame.colors is not None:
            return self.cells.colors
        return cv2.cvtColor(cv2.convertScaleAbs(100 / (self.cells.depth + 0.4)), cv2.COLOR_GRAY2RGB)

    def to_cells(self, image: np.ndarray, interpolation: int = cv2.INTER_AREA) -> np.ndarray:
        rows, columns = (side // self.step for side in self.raster.shape)
        whole = image[: rows * self.step, : columns * self.step]
        return cv2.resize(whole, (columns, rows), interpolation=interpolation)

    def to_pixels(self, image: np.ndarray, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
        large = cv2.resize(image, None, fx=self.step, fy=self.step, interpolation=interpolation)
        rows, columns = (side % self.step for side in self.raster.shape)
        return (
            cv2.copyMakeBorder(large, 0, rows, 0, columns, cv2.BORDER_REPLICATE) if rows or columns else large
        )

    def labels_of_pixels(self, of_points: np.ndarray) -> np.ndarray:
        """Return labels that have the shape of the frame's points as an image of the pixels."""
        if self.raster.pixels is None:
            return of_points
        labelled = np.flatnonzero((of_points.ravel() > 0) & (self.raster.pixels >= 0))
        image = np.zeros(self.raster.shape, of_points.dtype)
        image.ravel()[self.raster.pixels[labelled]] = of_points.ravel()[labelled]
        return image

    def labels_of_points(self, of_pixels: np.ndarray) -> np.ndarray:
        """The other way round."""
        if self.raster.pixels is None:
            return of_pixels
        return np.append(of_pixels, of_pixels.dtype.type(0))[self.raster.pixels].reshape(
            self.frame.points.shape[:-1]
        )


def _without_black(colors: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Undo a mixing with black, in which the true colours had this `share`."""
    return cv2.divide(colors, cv2.merge([share + 1e-6] * 3), dtype=cv2.CV_8U)


def _has_colored_holes(depth: np.ndarray, colors: np.ndarray) -> bool:
    """Some drivers paint all the holes of a cloud black or white."""
    colors = colors[::15, ::15][depth[::15, ::15] == 0]
    return bool(len(colors) == 0 or (colors == colors[len(colors) // 2]).all(axis=1).mean() < 0.9)


def _hidden_share(points: np.ndarray, depth: np.ndarray, raster: Raster) -> float:
    """Return the share of a cloud that lies behind the camera, or well behind the `depth` of its pixel."""
    z, nearest = points[..., 2].ravel(), np.append(depth, 0)[raster.pixels]
    return np.count_nonzero((z < 0) | (z > 1.05 * nearest + 0.02)) / np.count_nonzero(abs(z) > 0)


def _images_of_cloud(points: np.ndarray, colors: np.ndarray, raster: Raster) -> tuple[np.ndarray, np.ndarray]:
    assert raster.pixels is not None
    depths = _depths(points)
    seen = np.flatnonzero((raster.pixels >= 0) & (depths > 0))
    if raster.spacing:
        return splat(points.take(seen, 0), colors.take(seen, 0), raster.shape, raster.rays, raster.spacing)
    point_of_pixel = np.full(raster.shape, len(points))
    point_of_pixel.ravel()[raster.pixels[seen]] = seen
    black = np.zeros((1, 3), np.uint8)
    return np.append(depths, np.float32(0))[point_of_pixel], np.vstack([colors, black]).take(
        point_of_pixel, 0
    )


@kernel
def _depths(points: np.ndarray) -> np.ndarray:
    depths = np.empty(len(points), np.float32)
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        depths[i] = z if (z > np.float32(1e-3)) & (abs(x) + abs(y) + z < np.float32(FAR)) else np.float32(0)
    return depths


@kernel
def _cell_depths(depth: np.ndarray, step: int) -> np.ndarray:
    """Average the middle 2 × 2 pixels of each cell, but never across a jump in depth."""
    cells = np.zeros((depth.shape[0] // step, depth.shape[1] // step), np.float32)
    first, second = (step - 1) // 2, min((step - 1) // 2 + 1, step - 1)
    for v in range(cells.shape[0]):
        upper, lower = depth[v * step + first], depth[v * step + second]
        for u in range(cells.shape[1]):
            left, right = np.uint32(u * step + first), np.uint32(u * step + second)
            four = upper[left], upper[right], lower[left], lower[right]
            some = four[0] if four[0] > 0 else max(four)
            total = count = np.float32(0)
            for z in four:
                alike = np.float32(abs(z - some) <= np.float32(SAME_SURFACE) * some)
                total, count = total + alike * z, count + alike
            cells[v, u] = total / count
    return cells


@kernel
def splat(
    points: np.ndarray, colors: np.ndarray, shape: tuple[int, int], rays: np.ndarray, spacing: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return depth and colour: the weighted mean of the nearest surface's discs over each pixel."""
    (height, width), radius = shape, RADIUS * spacing
    nearest, sums = np.full(shape, np.inf, np.float32), np.zeros((height, width, 5), np.float32)
    for summing in (False, True):
        for i in range(len(points)):
            z = points[i, 2]
            column, row = (points[i, 0] / z - rays[0]) / rays[1], (points[i, 1] / z - rays[2]) / rays[3]
            reach = min(max(radius / z / rays[1], 1.0), MAX_REACH)
            for v in range(max(int(row - reach + 1), 0), min(int(row + reach) + 1, height)):
                for u in range(max(int(column - reach + 1), 0), min(int(column + reach) + 1, width)):
                    weight = 1 - ((v - row) ** 2 + (u - column) ** 2) / reach**2
                    if not summing:
                        nearest[v, u] = min(nearest[v, u], z if weight > 0.6 else np.inf)
                    elif weight > 0 and (
                        nearest[v, u] == np.inf or abs(z - nearest[v, u]) < max(2 * radius, THICKNESS)
                    ):
                        sums[v, u, 4] += weight**2
                        sums[v, u, 3] += weight**2 * z
                        for channel in range(3):
                            sums[v, u, channel] += weight**2 * colors[i, channel]
    means = sums[..., :4] / (sums[..., 4:] + np.float32(1e-20))
    return means[..., 3].copy(), means[..., :3].astype(np.uint8)


def usual_turns(cells: RangeImage) -> int:
    """Return the quarter turns to the left after which steep surfaces recede upwards, as a table does."""
    height, width = (side // EVERY for side in cells.depth.shape)
    depth = np.where(cells.depth > 0, cells.depth, np.nan)
    depth = np.log(cv2.resize(depth, (max(width, 1), max(height, 1)), interpolation=cv2.INTER_AREA))
    votes = []
    for axis, pitch in ((0, cells.rays[3]), (1, cells.rays[1])):
        slopes = np.diff(depth, axis=axis) / (EVERY * pitch)
        slopes = slopes[abs(slopes) < 6]  # Anything steeper is a jump from one surface to another.
        votes.append((slopes**3 / (1 + slopes**2) ** 1.5).sum())
    down, right = votes
    return int(np.argmax([-down, right, down, -right]))


def turned(image: np.ndarray, turns: int) -> np.ndarray:
    """As `np.rot90`, but contiguous."""
    return cv2.rotate(image, _ROTATIONS[turns % 4]) if turns % 4 else image


def turned_cells(cells: RangeImage, turns: int) -> RangeImage:
    rays, (height, width) = cells.rays, cells.depth.shape
    for _ in range(turns % 4):
        rays = np.array([rays[2], rays[3], -rays[0] - rays[1] * (width - 1), rays[1]])
        height, width = width, height
    return RangeImage(turned(cells.depth, turns), turned(cells.colors, turns), rays)
