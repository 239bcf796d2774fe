"""Pictures of points: of a whole frame, and of one view."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from object_views import View
from object_views.kernel import kernel

BACKGROUND = 32
SAMPLES = 2000
MAX_SIDE = 800
MAX_SLOPE = 2.0
"""A picture of an unorganised cloud shows at most 63 degrees to each side, so a lidar's stays readable."""
# Rows: right, down and forward.
OPTICAL_AXES = np.eye(3)
X_FORWARD_AXES = np.array([[0.0, -1.0, 0.0], [0.0, 0.0, -1.0], [1.0, 0.0, 0.0]])
FAR_AWAY = 10.0
"""Portraits are taken from this many times the object's radius, which shows little perspective."""


@dataclass(frozen=True, eq=False)
class Projection:
    """A pinhole camera at the origin. `matrix` (3, 3) takes a point to depth × (column, row, 1)."""

    matrix: np.ndarray
    width: int
    height: int

    @classmethod
    def of(cls, points: np.ndarray) -> Projection:
        """The camera that took organised (H, W, 3) points, or one that suits unorganised (N, 3) ones."""
        flat = points.reshape(-1, 3)
        indices = np.random.default_rng(0).integers(len(flat), size=min(len(flat), 1) * SAMPLES)
        indices = indices[np.isfinite(flat[indices]).all(axis=1)]
        sample = flat[indices].astype(float)
        ahead = np.maximum(sample, 0).sum(axis=0)
        axes = X_FORWARD_AXES if ahead[0] > ahead[2] else OPTICAL_AXES
        sample = sample @ axes.T
        in_front = sample[:, 2] > 0
        slopes = sample[in_front] / sample[in_front, 2:]
        if points.ndim == 2:
            return cls._framing(slopes[:, :2], axes, len(flat))
        height, width = points.shape[:2]
        rows, columns = np.divmod(indices[in_front], width)
        fitted = np.linalg.lstsq(slopes, np.column_stack([columns, rows]), rcond=None)[0]
        return cls(np.vstack([fitted.T, (0, 0, 1)]) @ axes, width, height)

    @classmethod
    def _framing(cls, slopes: np.ndarray, axes: np.ndarray, count: int) -> Projection:
        """Show all the (N, 2) slopes round the optical axis, at about a pixel for each point."""
        reach = np.clip(np.abs(slopes).max(axis=0, initial=0) * 1.05, (0.4, 0.3), MAX_SLOPE)
        focal = np.clip(np.sqrt(count / reach.prod()) / 2, 240 / reach.max(), MAX_SIDE / 2 / reach.max())
        width, height = np.rint(2 * focal * reach).astype(int).tolist()
        return cls(np.array([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]]) @ axes, width, height)

    def pixels(self, points: np.ndarray) -> np.ndarray:
        """(M, 2) column and row of those (N, 3) points that are in the picture."""
        across, down, depth = self.matrix @ points.T
        with np.errstate(divide="ignore", invalid="ignore"):
            across, down = np.rint(across / depth), np.rint(down / depth)
        inside = (depth > 0) & (across >= 0) & (across < self.width) & (down >= 0) & (down < self.height)
        return np.column_stack([across[inside], down[inside]]).astype(np.int32)

    def render(
        self, points: np.ndarray, colors: np.ndarray | None, dot: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Draw (N, 3) points as squares of `dot` pixels. Return the RGB image and its depth, NaN in holes."""
        nearest, depth = _nearest_points(
            np.require(points, np.float32, ["C", "W"]), self.matrix, self.width, self.height, dot
        )
        if colors is None or not len(colors):
            return relief(depth), depth
        image = colors.take(nearest, axis=0)
        image[np.isnan(depth)] = BACKGROUND
        return image, depth


def relief(depth: np.ndarray) -> np.ndarray:
    """Show (H, W) depth as grey RGB: near is light, and slopes are shaded. A hole is 0 or not finite."""
    valid = np.isfinite(depth) & (depth > 0)
    if not valid.any():
        return np.full((*depth.shape, 3), BACKGROUND, np.uint8)
    known = depth[valid]
    near, far = np.percentile(known[:: len(known) // SAMPLES + 1], (2, 98))
    filled = np.clip(np.where(valid, depth, far), near, far).astype(np.float32)
    nearness = cv2.GaussianBlur((far - filled) / max(far - near, 1e-3), (3, 3), 0).astype(np.float32)
    slope = cv2.Sobel(nearness, -1, 1, 0) + cv2.Sobel(nearness, -1, 0, 1)
    grey = 90 + 120 * nearness + 40 * np.tanh(slope * (min(depth.shape) / 40))
    return cv2.cvtColor(np.where(valid, grey, BACKGROUND).astype(np.uint8), cv2.COLOR_GRAY2RGB)


@kernel
def _nearest_points(
    points: np.ndarray, matrix: np.ndarray, width: int, height: int, dot: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each pixel, the index and the depth of the nearest point that covers it."""
    nearest = np.zeros((height, width), np.int32)
    depth = np.full((height, width), np.nan, np.float32)
    for index in range(len(points)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        ahead = matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z
        left = (matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z) / ahead + 1 - dot / 2
        top = (matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z) / ahead + 1 - dot / 2
        if ahead > 0 and 0 <= left < width and 0 <= top < height:
            for row in range(int(top), min(int(top) + dot, height)):
                for column in range(int(left), min(int(left) + dot, width)):
                    if not depth[row, column] <= ahead:
                        nearest[row, column], depth[row, column] = index, ahead
    return nearest, depth


def portrait(view: View, side: int = 96) -> np.ndarray:
    """Return a (side, side, 4) uint8 RGBA picture of a view, clear round the object."""
    if view.mask is not None:
        image, mask = _from_pixels(view, view.mask), view.mask
    elif view.points is not None:
        image, mask = _from_points(view, view.points)
    else:
        assert view.colors is not None
        image, mask = _swatch(view.colors), np.ones((8, 8), bool)
    return _fitted(image, mask, side)


def _from_pixels(view: View, mask: np.ndarray) -> np.ndarray:
    if view.colors is not None:
        image = np.zeros((*mask.shape, 3), np.uint8)
        image[mask] = view.colors
        return image
    assert view.points is not None
    distance = np.zeros(mask.shape, np.float32)
    distance[mask] = np.linalg.norm(view.points - (0 if view.viewpoint is None else view.viewpoint), axis=1)
    return relief(distance)


def _from_points(view: View, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    center = points.mean(axis=0, dtype=float)
    radius = max(float(np.linalg.norm(points - center, axis=1).max()), 1e-6)
    side = int(np.clip(2.4 * np.sqrt(len(points)), 24, 160))
    focal = 0.45 * side * FAR_AWAY
    seen = (points - center) / radius @ _camera_axes(view, center).T + (0, 0, FAR_AWAY)
    camera = Projection(np.array([[focal, 0, side / 2], [0, focal, side / 2], [0, 0, 1]]), side, side)
    image, depth = camera.render(seen, view.colors, dot=3)
    return image, np.isfinite(depth)


def _camera_axes(view: View, center: np.ndarray) -> np.ndarray:
    """Rows right, down and forward: as the sensor stood, or else looking down on an object with z up."""
    is_sensed = view.viewpoint is not None and (center != view.viewpoint).any()
    forward = center - view.viewpoint if is_sensed else np.array([-1.0, 0.0, -0.6])
    is_optical = is_sensed and abs(forward[2]) > abs(forward[0])
    up = view.up if view.up is not None else np.array([0, -1, 0] if is_optical else [0, 0, 1])
    right = np.cross(forward, up)
    if not right.any():
        right = np.cross(forward, np.eye(3)[np.abs(forward).argmin()])
    axes = np.array([right, np.cross(forward, right), forward])
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)


def _swatch(colors: np.ndarray) -> np.ndarray:
    """Colours with no places, from dark to light."""
    ordered = colors[colors.sum(axis=1).argsort()]
    return ordered[np.linspace(0, len(colors) - 1, 64).astype(int)].reshape(8, 8, 3)


def _fitted(image: np.ndarray, mask: np.ndarray, side: int) -> np.ndarray:
    """Scale the masked part of an image into the middle of a square."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    weighted = (np.dstack([image, np.ones(mask.shape)]) * mask[..., None]).astype(np.float32)
    scale = side / max(width, height)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    scaled = cv2.resize(weighted[top : top + height, left : left + width], size, interpolation=method)
    cover = scaled[..., 3:]
    square = np.zeros((side, side, 4), np.uint8)
    window = square[(side - size[1]) // 2 :, (side - size[0]) // 2 :][: size[1], : size[0]]
    window[:] = np.rint(np.dstack([scaled[..., :3] / np.maximum(cover, 1e-6), 255 * cover]))
    return square
