"""Points as pictures."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from object_views.kernel import kernel

BACKGROUND = 32
SAMPLES = 2000
MAX_SIDE = 800

MAX_SLOPE = 2.0
"""A picture of an unorganised cloud shows at most 63 degrees to each side, so a lidar's stays readable."""

# Rows: right, down and forward.
OPTICAL_AXES = np.eye(3)
X_FORWARD_AXES = np.array([[0.0, -1.0, 0.0], [0.0, 0.0, -1.0], [1.0, 0.0, 0.0]])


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
