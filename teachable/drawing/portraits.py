"""A small picture of one view."""

from __future__ import annotations

import cv2
import numpy as np

from object_views import View
from teachable.drawing.projection import Projection, relief

FAR_AWAY = 10.0
"""Portraits are taken from this many times the object's radius, which shows little perspective."""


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
