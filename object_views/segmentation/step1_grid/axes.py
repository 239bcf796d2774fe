"""Frames whose sensor is not at the origin, or looks along neither z nor x."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from object_views.frame import Frame
from object_views.grid.axes import ALONG_AN_AXIS, image_axes, looking
from object_views.grid.raster import IMAGE_SAMPLES, MIN_SIDE, sample_points
from object_views.view import View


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
    rotation = looking(forward, np.cross(forward, up))
    if frame.points.ndim == 3 and min(frame.points.shape[:2]) >= MIN_SIDE and abs(forward[axis]) < 1:
        rotation = image_axes(rays, np.divmod(indices, frame.points.shape[1]), rotation)
    return SensorPose(rotation, position)
