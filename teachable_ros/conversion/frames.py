"""A frame's pose, and a sample of its points."""

from __future__ import annotations

import math

import numpy as np
from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from scipy.spatial.transform import Rotation
from teachable_perception.msg import CoarseFrame, FrameInfo

from object_views import Frame
from teachable_ros.conversion.arrays import as_field
from teachable_ros.conversion.sensors import seconds

_COARSE_POINTS = 160 * 120


def pose_matrix(position: Point | Vector3, orientation: Quaternion) -> np.ndarray:
    """Return the (4, 4) matrix of a `Pose` or a `Transform`."""
    matrix = np.eye(4)
    quaternion = [orientation.x, orientation.y, orientation.z, orientation.w]
    matrix[:3, :3] = Rotation.from_quat(quaternion).as_matrix()
    matrix[:3, 3] = position.x, position.y, position.z
    return matrix


def pose_message(matrix: np.ndarray) -> Pose:
    x, y, z, w = Rotation.from_matrix(matrix[:3, :3]).as_quat().tolist()
    return Pose(position=point_message(matrix[:3, 3]), orientation=Quaternion(x=x, y=y, z=z, w=w))


def point_message(point: np.ndarray) -> Point:
    x, y, z = map(float, point)
    return Point(x=x, y=y, z=z)


def pose_from_info(info: FrameInfo) -> np.ndarray | None:
    return pose_matrix(info.pose.position, info.pose.orientation) if info.fixed_frame else None


def sample_of(rows: np.ndarray, most: int) -> np.ndarray:
    """Return every so many pixels of (H, W, 3), or points of (N, 3), so that no more than `most` are left."""
    ratio = max(1, rows.size // 3) / most
    if rows.ndim == 2:
        return rows[:: math.ceil(ratio) | 1]  # An even step could keep to a few of the camera's columns.
    step = math.ceil(math.sqrt(ratio))
    return rows[::step, ::step]


def coarse_message(frame: Frame, info: FrameInfo) -> CoarseFrame:
    points = sample_of(frame.points, _COARSE_POINTS)
    height, width = points.shape[:2] if points.ndim == 3 else (1, len(points))
    return CoarseFrame(info=info, width=width, height=height, points=as_field(points, "f"))


def frame_from_coarse(message: CoarseFrame) -> Frame:
    info, shape = message.info, (message.height, message.width, 3) if message.height > 1 else (-1, 3)
    viewpoint = np.array([info.viewpoint.x, info.viewpoint.y, info.viewpoint.z])
    return Frame(
        np.frombuffer(message.points, np.float32).reshape(shape),
        stamp=seconds(info.header.stamp),
        frame_id=info.header.frame_id,
        pose=pose_from_info(info),
        viewpoint=viewpoint if viewpoint.any() else None,
    )
