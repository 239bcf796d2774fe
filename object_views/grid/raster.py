"""Any frame as an image: where its sensor is, and which of its points lies in which pixel."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from object_views.frame import Frame
from object_views.kernel import kernel

CELL_ANGLE = 1 / 290
"""The size of a cell in radians, 3 mm at arm's length, which most of the network's training had."""
MAX_CELLS = 125_000
"""A wider image gets larger cells, to keep the time of a frame bounded."""
IMAGE_SAMPLES, CLOUD_SAMPLES = 1000, 4000
"""How many points are looked at to find the rays. Those of a cloud must hit most of its columns."""
GOLDEN_STEP = 0.6180339887498949
MAX_SLOPE = 4.0
"""Rays more than 76° from the axis are outside any depth camera's image."""
MAX_PIXELS = 4096 * 3072
MIN_FILL = 0.5
"""A cloud that fills less of its camera's pixels than this has been thinned."""
MAX_SPACING = 0.02
"""Nothing can be found in a cloud with more than this many metres from a point to the next."""
MIN_SIDE = 16
"""An organised cloud with a shorter side than this is no image, and is laid out anew."""
X_FORWARD = np.array([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]])
"""Turns x forward, y left, z up into x right, y down, z forward."""
ALONG_AN_AXIS = np.cos(np.radians(40))
"""A sensor at the origin looks along an axis if its points lie, on average, this near it."""


class Raster(NamedTuple):
    """The pixel layout of a frame.

    Attributes:
        shape: Rows and columns.
        rays: (4,) x / z of column 0, its step per column, y / z of row 0 and its step per row.
        pixels: (N,) the flat pixel of each point of a cloud, or -1; None if the frame is this image itself.
        spacing: For a cloud that is not on a camera's rays, the usual metres between points; else 0.
    """

    shape: tuple[int, int]
    rays: np.ndarray
    pixels: np.ndarray | None = None
    spacing: float = 0.0


def rasterize(points: np.ndarray) -> Raster | None:
    """Return the layout of a frame's points in optical axes, or None if next to none lie before the camera.

    A cloud that a driver has stripped of its holes still lies on the camera's rays, so its very pixels are
    found again.
    """
    is_image = points.ndim == 3 and min(points.shape[:2]) >= MIN_SIDE
    indices, (x, y, z) = sample_points(points.reshape(-1, 3), IMAGE_SAMPLES if is_image else CLOUD_SAMPLES)
    seen = np.maximum(np.abs(x), np.abs(y)) < MAX_SLOPE * z
    if np.count_nonzero(seen) < MIN_SIDE:
        return None
    across, down = x[seen] / z[seen], y[seen] / z[seen]
    if is_image:
        height, width = points.shape[:2]
        rays = _fit_rays(indices[seen] % width, across), _fit_rays(indices[seen] // width, down)
        if rays[0] and rays[1]:
            return Raster((height, width), np.ravel(rays))
    return _project(points.reshape(-1, 3), across, down)


def _fit_rays(pixels: np.ndarray, slopes: np.ndarray) -> tuple[float, float] | tuple[()]:
    """Return the slope at pixel 0 and its step, or nothing if the rays do not follow the pixels in order."""
    offsets = pixels - pixels.mean()
    covariance = offsets @ slopes
    if covariance <= 0.98 * len(pixels) * offsets.std() * slopes.std() + 1e-9:
        return ()
    step = covariance / (offsets @ offsets)
    return slopes.mean() - step * pixels.mean(), step


def _project(points: np.ndarray, across: np.ndarray, down: np.ndarray) -> Raster | None:
    """Lay out an unorganised cloud, given the slopes of a sample of its rays."""
    slopes = _slopes(points)
    low, high = np.fmin.reduce(slopes, axis=1), np.fmax.reduce(slopes, axis=1)
    seen = slopes[0] == slopes[0]
    spacing, steps = 0.0, np.array([_lattice_step(across), _lattice_step(down)])
    area_per_point = _covered_area(across, down) / np.count_nonzero(seen)
    if steps.prod() < MIN_FILL * area_per_point:
        spacing = max(point_spacing(points), 1e-4) if area_per_point > CELL_ANGLE**2 / 2 else 1e-3
        steps[:] = max(CELL_ANGLE, np.sqrt((high - low).prod() / MAX_CELLS))
    width, height = ((high - low) / steps + 1.5).astype(int).tolist()
    if min(width, height) < 3 or width * height > 2 * MAX_PIXELS or spacing > MAX_SPACING:
        return None
    columns, rows = np.rint((slopes - low[:, None]) / steps[:, None].astype(np.float32))
    pixels = np.where(seen, rows.clip(max=height - 1).astype(float) * width + columns.clip(max=width - 1), -1)
    rays = np.array([low[0], steps[0], low[1], steps[1]])
    return Raster((height, width), rays, pixels.astype(np.int32), spacing)


def point_spacing(points: np.ndarray) -> float:
    """Return the median distance from a point to its nearest neighbour."""
    return float(np.median(np.partition(cdist(sample_points(points, 40)[1].T, points), 1)[:, 1]))


def _lattice_step(slopes: np.ndarray) -> float:
    """Return the step of which all `slopes` are whole multiples apart, or 0."""
    ordered = np.sort(slopes)
    gaps = np.diff(ordered)
    wide = gaps[gaps > 1e-4]  # Finer than any camera's pixel, coarser than rounding.
    if len(wide) < MIN_SIDE:
        return 0.0
    step = np.median(wide)
    step = (ordered[-1] - ordered[0]) / np.rint(gaps / step).sum()
    pixels = (ordered - ordered[0]) / step
    return step if np.abs(pixels - np.rint(pixels)).max() < 0.25 else 0.0


def _covered_area(across: np.ndarray, down: np.ndarray) -> float:
    """Return the area, in slopes, over which a sample of rays is spread."""
    tile = max(np.sqrt(np.ptp(across) * np.ptp(down) * 8 / len(across)), 1e-3)
    return tile**2 * len(np.unique(np.floor(across / tile) * 1e5 + np.floor(down / tile)))


@kernel
def sample_points(points: np.ndarray, wanted: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices and the (3, m) values of up to `wanted` well spread points that are not holes."""
    indices, sample, found, place = np.empty(wanted, np.int64), np.empty((3, wanted)), 0, 0.0
    for k in range(min(len(points), 20 * wanted)):
        place += GOLDEN_STEP - (place + GOLDEN_STEP >= 1)
        i = k if len(points) <= wanted else int(place * len(points))
        if 0 < abs(points[i, 0]) + abs(points[i, 1]) + abs(points[i, 2]) < 1e4:
            indices[found] = i
            for axis in range(3):
                sample[axis, found] = points[i, axis]
            found += 1
            if found == wanted:
                break
    return indices[:found], sample[:, :found]


@kernel
def _slopes(points: np.ndarray) -> np.ndarray:
    """Return (2, N): x / z and y / z, and NaN for what is not before the camera."""
    slopes = np.empty((2, len(points)), np.float32)
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        limit = np.float32(MAX_SLOPE) * z
        seen = (abs(x) < limit) & (abs(y) < limit) & (z < np.float32(np.inf))
        z = z if seen else np.float32(np.nan)
        slopes[0, i], slopes[1, i] = x / z, y / z
    return slopes


class SensorPose(NamedTuple):
    """The (3, 3) `rotation` from optical axes to a frame's own, and the sensor's (3,) `position` in those."""

    rotation: np.ndarray
    position: np.ndarray

    def to_optical(self, points: np.ndarray) -> np.ndarray:
        """Return a frame's points as the sensor measured them."""
        if not self.position.any() and (self.rotation == np.eye(3)).all():
            return points
        matrix = np.c_[self.rotation.T, -self.position @ self.rotation]
        optical = cv2.transform(points.reshape(-1, 1, 3), matrix).reshape(points.shape)
        if self.position.any():
            optical[(points[..., 0] == 0) & (points[..., 1] == 0) & (points[..., 2] == 0)] = np.nan
        return optical


def find_sensor_pose(frame: Frame) -> SensorPose:
    """Tell the sensor's axes from the directions in which the points lie."""
    position = np.zeros(3) if frame.viewpoint is None else frame.viewpoint
    indices, sample = sample_points(frame.points.reshape(-1, 3), IMAGE_SAMPLES // 4)
    if len(indices) < MIN_SIDE:
        return SensorPose(np.eye(3), position)
    rays = sample.T - position
    rays /= np.linalg.norm(rays, axis=1, keepdims=True) + 1e-12
    forward = rays.mean(axis=0) / (np.linalg.norm(rays.mean(axis=0)) + 1e-12)
    axis = int(np.abs(forward).argmax())
    if not position.any() and abs(forward[axis]) > ALONG_AN_AXIS:
        if axis != 1 and forward[axis] > 0:
            return SensorPose(np.eye(3) if axis == 2 else X_FORWARD.T, position)
        forward = np.sign(forward[axis]) * np.eye(3)[axis]
    # Viewers and phone scanners have y up and look along -z; most other axes have z up.
    up = frame.up if frame.up is not None else np.eye(3)[1 if forward[2] == -1 else 2]
    rotation = _looking(forward, np.cross(forward, up))
    if frame.points.ndim == 3 and min(frame.points.shape[:2]) >= MIN_SIDE and abs(forward[axis]) < 1:
        rotation = _image_axes(rays, np.divmod(indices, frame.points.shape[1]), rotation)
    return SensorPose(rotation, position)


def _image_axes(rays: np.ndarray, pixels: tuple[np.ndarray, np.ndarray], guess: np.ndarray) -> np.ndarray:
    """Return the axes of the camera whose rows and columns, at `pixels`, have these `rays`."""
    x, y, z = (rays @ guess).T
    ahead = z > 0.1
    if ahead.sum() < MIN_SIDE:
        return guess
    homography = cv2.findHomography(np.c_[pixels[::-1]][ahead].astype(float), np.c_[x / z, y / z][ahead])[0]
    if homography is None:
        return guess
    right, down = (guess @ homography[:, :2]).T
    forward = np.cross(right, down)
    return _looking(forward / np.linalg.norm(forward), right) if forward @ guess[:, 2] > 0 else guess


def _looking(forward: np.ndarray, right: np.ndarray) -> np.ndarray:
    if not right.any():  # Straight down, where any turn is as good as another.
        right = np.cross(forward, np.eye(3)[np.abs(forward).argmin()])
    right = right / np.linalg.norm(right)
    return np.column_stack([right, np.cross(forward, right), forward])
