"""Wrong geometry, as a frame shows it. What has only one reading is corrected, and the rest is named."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from object_views.frame import Frame
from object_views.grid.raster import rasterize
from object_views.layouts.intrinsics import Intrinsics
from object_views.layouts.messages import MILLIMETRE, LayoutError

RAY_DEPTH = "Flat things are curved, as when depth is the distance along each ray. It is converted to z."
OFF_CENTRE = (
    "The camera's axis is far from the middle of the picture. Unless that was cropped, the intrinsics are "
    "those of another resolution: give the ones of this."
)
NOT_ALIGNED = (
    "The edges in depth miss those in colour, so the two are not aligned. Turn on the driver's alignment, or "
    "provide both calibrations and TF."
)

_RESOLUTIONS = np.array([1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 2, 2, 3, 4])
"""The ratios between the sizes at which a camera sends one picture."""

_UNITS = ((100.0, "millimetres", 0.001), (25.0, "centimetres", 0.01), (4.0, "tenths of a millimetre", 0.0001))
"""What a scene looks like that begins so many metres away, and the `depth_scale` for that."""

_SMALLEST_SCENE = 0.15
_NEAREST_FOR_A_KINECT = 0.3
_FLAT = 0.004
"""How far a point of a plane may be off it, as a share of its depth."""

_EDGE_WIDTH = 160
_STEP = 0.03
"""Edges are compared at this many pixels a row. In depth, they are steps of this share or more."""


def fitted_to_image(camera: Intrinsics, shapes: Sequence[tuple[int, ...]]) -> Intrinsics:
    """Return the camera for one of these images, also if its numbers are those of another resolution."""
    camera = camera.with_size(shapes)
    ratios = np.array([(2 * camera.cx + 1) / camera.width, (2 * camera.cy + 1) / camera.height])
    for ratio in _RESOLUTIONS:
        if np.allclose(ratios, ratio, rtol=0.1):
            return camera.scaled(1 / ratio, 1 / ratio)
    if ratios.max() > 2 or ratios.min() < 0:
        raise LayoutError(
            f"the camera's centre ({camera.cx:g}, {camera.cy:g}) is not that of a {camera.width} × "
            f"{camera.height} image; give the intrinsics of this resolution"
        )
    return camera


def tum_unit(depth: np.ndarray) -> float:
    """Return the metres in a unit of depth in TUM's layout, which others fill with millimetres."""
    sensed = depth[depth > 0]
    is_too_near = len(sensed) and np.quantile(sensed, 0.02) < 5000 * _NEAREST_FOR_A_KINECT
    return MILLIMETRE if is_too_near else 1 / 5000


def unit_fault(frame: Frame) -> str:
    """Tell why the scene is too large or too small for a depth camera's; empty if it is not."""
    points = frame.points.reshape(-1, 3)
    points = points[:: len(points) // 5000 | 1].astype(np.float64)
    points = points[np.isfinite(points).all(axis=1) & points.any(axis=1)]
    if not len(points):
        return ""
    ranges = np.linalg.norm(points - (0 if frame.viewpoint is None else frame.viewpoint), axis=1)
    nearest, farthest = np.quantile(ranges, (0.02, 0.98))
    if farthest < _SMALLEST_SCENE:
        return (
            f"All points are within {100 * farthest:.2g} cm. If they are not, set the unit with depth_scale."
        )
    for least, name, scale in _UNITS:
        if nearest > least:
            return f"Depth begins at {nearest:.3g} m. This looks like {name}: set depth_scale to {scale}."
    return ""


class GeometryCheck:
    """Looks at a camera's first frame, and at one in `every` after it.

    Attributes:
        faults: What was wrong then, each with its remedy.
    """

    def __init__(self, every: int = 150) -> None:
        self.faults: list[str] = []
        self._every, self._count, self._has_ray_depth = every, 0, False

    def corrected(self, frame: Frame) -> Frame:
        if self._count % self._every == 0:
            self.faults = [fault for fault in self._faults(frame) if fault]
        self._count += 1
        return replace(frame, points=_from_ray_depth(frame.points)) if self._has_ray_depth else frame

    def _faults(self, frame: Frame) -> Iterator[str]:
        yield unit_fault(frame)
        if _is_image(frame):
            self._has_ray_depth |= _has_ray_depth(frame.points)
            yield OFF_CENTRE * _is_off_centre(frame.points)
            yield NOT_ALIGNED * (
                frame.colors is not None and _is_unaligned(frame.points[..., 2], frame.colors)
            )
        yield RAY_DEPTH * self._has_ray_depth


def _is_image(frame: Frame) -> bool:
    """Whether the points are a camera's pixels in its optical axes, and a fifth of them have depth."""
    if frame.points.ndim != 3 or frame.viewpoint is not None or frame.points.shape[1] < _EDGE_WIDTH:
        return False
    x, y, z = np.moveaxis(frame.points[::8, ::8], 2, 0)
    return bool(np.mean((z > np.maximum(abs(x), abs(y))) & (z < np.inf)) > 0.2)


def _is_off_centre(points: np.ndarray) -> bool:
    if (raster := rasterize(points)) is None or raster.pixels is not None:
        return False
    centre = -raster.rays[::2] / raster.rays[1::2] / raster.shape[::-1]
    return bool(abs(centre - 0.5).max() > 0.15)


def _from_ray_depth(points: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return points * (points[..., 2:] / np.linalg.norm(points, axis=-1, keepdims=True))


def _has_ray_depth(points: np.ndarray) -> bool:
    points = points.reshape(-1, 3)[:: points.size // 6000 | 1].astype(np.float64)
    points = points[np.isfinite(points).all(axis=1) & (points[:, 2] > 0)]
    as_given, converted = (_largest_plane(each) for each in (points, _from_ray_depth(points)))
    return converted > max(0.2, 2 * as_given)


def _largest_plane(points: np.ndarray) -> float:
    """Return its share of the points, by RANSAC. On a plane, 1 / z is linear in the ray."""
    rays, nearness = points / points[:, 2:], 1 / points[:, 2:]
    trios = np.random.default_rng(0).integers(len(points), size=(200, 3))
    planes = (np.linalg.pinv(rays[trios]) @ nearness[trios])[..., 0]
    return float((abs(rays @ planes.T - nearness) < _FLAT * nearness).mean(axis=0).max())


def _is_unaligned(depth: np.ndarray, colors: np.ndarray) -> bool:
    """Whether the steps in depth meet the edges in colour far better once they are scaled and shifted."""
    size = _EDGE_WIDTH, _EDGE_WIDTH * depth.shape[0] // depth.shape[1]
    depth = cv2.resize(np.nan_to_num(depth, posinf=0, neginf=0), size, interpolation=cv2.INTER_NEAREST_EXACT)
    nearest = distance_transform_edt(depth <= 0, return_distances=False, return_indices=True)
    filled, near = np.log(depth[tuple(nearest)]), np.ones((3, 3), np.uint8)
    steps = np.argwhere(
        (depth > 0) & (cv2.dilate(filled, near) + cv2.erode(filled, near) - 2 * filled > _STEP)
    )
    if len(steps) < 100:
        return False
    steps, middle, border = steps[:: len(steps) // 400 + 1], np.array(depth.shape) / 2, max(size)
    wanted = _orientations(filled, 1e-3)[tuple(steps.T)].conj() / len(steps)
    offered = np.pad(_orientations(cv2.resize(colors, size, interpolation=cv2.INTER_AREA), 15), border)

    def agreement(scale: float, reach: int) -> float:
        shifts = np.indices((2 * reach + 1,) * 2).reshape(2, -1, 1) - reach + border
        rows, columns = np.rint((steps - middle) * scale + middle).astype(int).T[:, None] + shifts
        return float((offered[rows, columns] @ wanted).real.max())

    here, best = agreement(1, 1), max(agreement(scale, 12) for scale in 1.04 ** np.arange(-9, 10))
    return best > max(1.5 * here, here + 0.15)


def _orientations(image: np.ndarray, noise: float) -> np.ndarray:
    """Return the edges as complex numbers of twice their angle, and of length 1 at most."""
    across, down = (np.atleast_3d(cv2.Sobel(image, cv2.CV_32F, x, 1 - x)) for x in (1, 0))
    squares = (across + 1j * down) ** 2
    return np.asarray(squares.sum(axis=2) / (abs(squares).sum(axis=2) + noise**2))
