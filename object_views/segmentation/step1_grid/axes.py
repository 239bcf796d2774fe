"""Frames whose sensor is not at the origin, or looks along neither z nor x."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from object_views.frame import Frame
from object_views.segmentation.step1_grid.raster import IMAGE_SAMPLES, MIN_SIDE, sample_points
from object_views.view import View

ALONG_AN_AXIS = np.cos(np.radians(40))
"""A sensor at the origin looks along an axis if its points lie, on average, this near it."""


class SensorPose(NamedTuple):
    """The (3, 3) `rotation` from optical axes to a frame's own, and the sensor's (3,) `position` in those."""

    rotation: np.ndarray
    position: np.ndarray

    def to_optical(self, frame: Frame) -> Frame:
        """Return `frame` as its sensor measured it."""
        matrix = np.c_[self.rotation.T, -self.position @ self.rotation]
        points = cv2.transform(frame.points.reshape(-1, 1, 3), matrix).reshape(frame.points.shape)
        if self.position.any():
            points[
                (frame.points[..., 0] == 0) & (frame.points[..., 1] == 0) & (frame.points[..., 2] == 0)
            ] = np.nan
        return Frame(
            points, frame.colors, stamp=frame.stamp, up=None if frame.up is None else frame.up @ self.rotation
        )

    def from_optical(self, view: View) -> View:
        """Return a view of that in the frame's own axes."""
        assert view.points is not None and view.up is not None and view.box is not None
        points = view.points @ self.rotation.T + self.position
        box = view.box.transformed(*self)
        return replace(view, points=points, viewpoint=self.position, up=self.rotation @ view.up, box=box)


def find_sensor_pose(frame: Frame) -> SensorPose | None:
    """Return where the sensor is and looks; None if it is at the origin and looks along z or x."""
    position = np.zeros(3) if frame.viewpoint is None else frame.viewpoint
    indices, sample = sample_points(frame.points.reshape(-1, 3), IMAGE_SAMPLES // 4)
    if len(indices) < MIN_SIDE:
        return None
    rays = sample.T - position
    rays /= np.linalg.norm(rays, axis=1, keepdims=True) + 1e-12
    forward = rays.mean(axis=0) / (np.linalg.norm(rays.mean(axis=0)) + 1e-12)
    axis = int(np.abs(forward).argmax())
    if not position.any() and abs(forward[axis]) > ALONG_AN_AXIS:
        if axis != 1 and forward[axis] > 0:
            return None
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
