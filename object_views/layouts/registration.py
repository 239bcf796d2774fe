"""Depth as the colour camera would have measured it."""

from __future__ import annotations

import numpy as np

from object_views.kernel import kernel
from object_views.layouts.intrinsics import Intrinsics

_OVERLAP = 1.25
"""Each pixel is drawn this much too large, so that noise and slant open no gaps between neighbours."""


def register_depth(
    metres: np.ndarray, depth_camera: Intrinsics, color_camera: Intrinsics, depth_to_color: np.ndarray
) -> np.ndarray:
    """Return float32 depth in the colour camera's pixels, infinite where the depth camera saw nothing.

    Each depth pixel covers every colour pixel under it, and the nearest surface wins.
    """
    to_pixels = _matrix(color_camera)
    turn = to_pixels @ depth_to_color[:3, :3] @ np.linalg.inv(_matrix(depth_camera))
    half_width, half_height = 0.5 * _OVERLAP * np.abs(turn[:2, :2]).sum(axis=1)
    registered = np.full((color_camera.height, color_camera.width), np.inf, np.float32)
    _draw(metres, turn, to_pixels @ depth_to_color[:3, 3], half_width, half_height, registered)
    return registered


def _matrix(camera: Intrinsics) -> np.ndarray:
    return np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])


@kernel
def _draw(
    depth: np.ndarray,
    turn: np.ndarray,
    shift: np.ndarray,
    half_width: float,
    half_height: float,
    registered: np.ndarray,
) -> None:
    height, width = registered.shape
    for v in range(depth.shape[0]):
        for u in range(depth.shape[1]):
            z = depth[v, u]
            moved = (turn[2, 0] * u + turn[2, 1] * v + turn[2, 2]) * z + shift[2]
            if not (0 < z < 4 * moved < np.inf):  # A hole, or a point right at the colour camera's lens.
                continue
            inverse = 1 / moved
            x = ((turn[0, 0] * u + turn[0, 1] * v + turn[0, 2]) * z + shift[0]) * inverse
            y = ((turn[1, 0] * u + turn[1, 1] * v + turn[1, 2]) * z + shift[1]) * inverse
            across, down = half_width * z * inverse, half_height * z * inverse
            if not (-across <= x < width + across and -down <= y < height + down):
                continue
            for row in range(max(int(y - down + 1), 0), min(int(y + down) + 1, height)):
                for column in range(max(int(x - across + 1), 0), min(int(x + across) + 1, width)):
                    registered[row, column] = min(registered[row, column], moved)
