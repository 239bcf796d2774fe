"""Where the sensor of a frame is, and which way it looks."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from object_views.frame import Frame
from object_views.grid.raster import IMAGE_SAMPLES, MIN_SIDE, sample_points

X_FORWARD = np.array([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]])
"""Turns x forward, y left, z up into x right, y down, z forward."""
ALONG_AN_AXIS = np.cos(np.radians(40))
"""A sensor at the origin looks along an axis if its points lie, on average, this near it."""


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
