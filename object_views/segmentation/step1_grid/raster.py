"""Any frame as an image: which of its points lies in which pixel."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from object_views.frame import Frame
from object_views.grid.axes import X_FORWARD
from object_views.grid.raster import (
    CELL_ANGLE,
    CLOUD_SAMPLES,
    IMAGE_SAMPLES,
    MAX_CELLS,
    MAX_PIXELS,
    MAX_SLOPE,
    MAX_SPACING,
    MIN_SIDE,
    fit_rays,
    lattice_step,
    point_spacing,
    sample_points,
)
from object_views.kernel import kernel

OPTICAL = np.eye(3)
POINTS_PER_PIXEL = 3
MIN_FILL = 0.5
"""A cloud that fills less of its camera's pixels than this has been thinned, and gets larger ones."""


class Raster(NamedTuple):
    """The pixel layout of a frame.

    Attributes:
        first: (H, W) int32 index of the point in each pixel, or -1.
        following: (N,) int32 index of the next point in the same pixel, or -1; empty if no pixel has two.
        to_optical: (3, 3) rotation from the frame's axes to optical ones.
        rays: (4,) x / z of column 0, its step per column, y / z of row 0 and its step per row.
        is_image: Whether these are the frame's own rows and columns.
        spacing: For a thinned cloud, the usual distance from a point to the next, in metres; else 0.
    """

    first: np.ndarray
    following: np.ndarray
    to_optical: np.ndarray
    rays: np.ndarray
    is_image: bool = False
    spacing: float = 0.0


def rasterize(frame: Frame) -> Raster | None:
    """Return the layout of `frame`, or None if next to nothing lies before the camera.

    A cloud that a driver has stripped of its holes still lies on the camera's rays, so its very pixels are
    found again. Any other cloud gets pixels just large enough to leave no gaps.
    """
    points = frame.points.reshape(-1, 3)
    is_image = frame.points.ndim == 3 and min(frame.points.shape[:2]) >= MIN_SIDE
    indices, sample = sample_points(points, IMAGE_SAMPLES if is_image else CLOUD_SAMPLES)
    if len(indices) < MIN_SIDE:
        return None
    forward = sample.sum(axis=1)
    behind = np.count_nonzero(sample <= 0, axis=1)
    to_optical = X_FORWARD if (behind[0], -forward[0]) < (behind[2], -forward[2]) else OPTICAL
    x, y, z = to_optical @ sample
    seen = np.maximum(np.abs(x), np.abs(y)) < MAX_SLOPE * z
    if np.count_nonzero(seen) < MIN_SIDE:
        return None
    across, down = x[seen] / z[seen], y[seen] / z[seen]
    if is_image:
        height, width = frame.points.shape[:2]
        rays = fit_rays(indices[seen] % width, across), fit_rays(indices[seen] // width, down)
        if rays[0] and rays[1]:
            pixels = _pixel_numbers(height, width)
            return Raster(pixels, np.empty(0, np.int32), to_optical, np.ravel(rays), is_image=True)
    return _project(points, to_optical, across, down)


@lru_cache(maxsize=2)
def _pixel_numbers(height: int, width: int) -> np.ndarray:
    return np.arange(height * width, dtype=np.int32).reshape(height, width)


def _project(
    points: np.ndarray, to_optical: np.ndarray, across: np.ndarray, down: np.ndarray
) -> Raster | None:
    """Lay out an unorganised cloud, given the slopes of a sample of its rays."""
    slopes = _slopes(points, to_optical is X_FORWARD)
    low, high = np.fmin.reduce(slopes, axis=1), np.fmax.reduce(slopes, axis=1)
    spacing, steps = 0.0, np.array([lattice_step(across), lattice_step(down)])
    gapless = _gapless_step(across, down, int(np.count_nonzero(slopes[0] == slopes[0])))
    if steps.prod() * POINTS_PER_PIXEL < MIN_FILL * gapless**2:
        spacing = point_spacing(points) if gapless > 1.5 * CELL_ANGLE else 0.0
        steps[:] = max(CELL_ANGLE, np.sqrt((high - low).prod() / MAX_CELLS)) if spacing else gapless
    width, height = ((high - low) / steps + 1.5).astype(int).tolist()
    if min(width, height) < 3 or width * height > 2 * MAX_PIXELS or spacing > MAX_SPACING:
        return None
    rays = np.array([low[0], steps[0], low[1], steps[1]])
    first, following = _scatter(slopes, rays, height, width)
    return Raster(first, following, to_optical, rays, spacing=spacing)


def _gapless_step(across: np.ndarray, down: np.ndarray, count: int) -> float:
    """Return the pixel size at which `count` points, spread like the sample, leave few pixels empty."""
    tile = max(np.sqrt(np.ptp(across) * np.ptp(down) * 8 / len(across)), 1e-3)
    tiles = np.unique(np.floor(across / tile) * 1e5 + np.floor(down / tile))
    return tile * np.sqrt(POINTS_PER_PIXEL * len(tiles) / count)


@kernel
def _slopes(points: np.ndarray, x_forward: bool) -> np.ndarray:
    """Return (2, N): x / z and y / z in optical axes, and NaN for what is not before the camera."""
    slopes = np.empty((2, len(points)), np.float32)
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        if x_forward:
            x, y, z = -y, -z, x
        limit = np.float32(MAX_SLOPE) * z
        seen = (abs(x) < limit) & (abs(y) < limit) & (z < np.float32(np.inf))
        z = z if seen else np.float32(np.nan)
        slopes[0, i], slopes[1, i] = x / z, y / z
    return slopes


@kernel
def _scatter(slopes: np.ndarray, rays: np.ndarray, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    first = np.full((height, width), -1, np.int32)
    following = np.full(slopes.shape[1], -1, np.int32)
    left, top, per_across, per_down = rays[0] - rays[1] / 2, rays[2] - rays[3] / 2, 1 / rays[1], 1 / rays[3]
    pixels, shared = first.ravel(), False
    for i in range(slopes.shape[1]):
        if not np.isnan(slopes[0, i]):
            u = min(int((slopes[0, i] - left) * per_across), width - 1)
            v = min(int((slopes[1, i] - top) * per_down), height - 1)
            pixel = np.uint32(v * width + u)
            following[i], pixels[pixel] = pixels[pixel], i
            shared |= following[i] >= 0
    return first, following[: len(following) if shared else 0]
