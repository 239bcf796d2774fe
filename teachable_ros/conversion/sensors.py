"""Clouds, images, stamps and poses, in ROS's own messages."""

from __future__ import annotations

import array
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion, Transform, TransformStamped, Vector3
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField
from std_msgs.msg import Header

from object_views import Box
from object_views.layouts import Intrinsics

_FIELDS: dict[tuple[str, ...], list[PointField]] = {
    names: [
        PointField(name=name, offset=4 * position, datatype=PointField.FLOAT32, count=1)
        for position, name in enumerate(names)
    ]
    for names in (("x", "y", "z", "rgb"), ("x", "y", "z"), ("rgb",))
}


def as_field(values: np.ndarray, typecode: str = "B") -> array.array:
    """Return the `array.array` that rclpy takes whole. Anything else it checks element by element."""
    field = array.array(typecode)
    field.frombytes(np.ascontiguousarray(values, typecode).reshape(-1).view(np.uint8).data)
    return field


def seconds(time: Time) -> float:
    return float(time.sec + 1e-9 * time.nanosec)


def cloud_message(points: np.ndarray | None, colors: np.ndarray | None, header: Header) -> PointCloud2:
    """Pack (N, 3) or (H, W, 3) points and RGB colours, of which one may be missing."""
    shape = next(rows.shape[:-1] for rows in (points, colors) if rows is not None)
    names = (() if points is None else ("x", "y", "z")) + (() if colors is None else ("rgb",))
    records = np.zeros((*shape, len(names)), "<f4")
    for axis in range(3):
        if points is not None:
            records[..., axis] = points[..., axis]
        if colors is not None:
            records.view(np.uint8)[..., -2 - axis] = colors[..., axis]  # The bytes B, G, R, 0.
    height, width = shape if len(shape) == 2 else (1, *shape)
    return PointCloud2(
        header=header,
        height=height,
        width=width,
        fields=_FIELDS[names],
        point_step=4 * len(names),
        row_step=4 * len(names) * width,
        data=as_field(records.view(np.uint8)),
    )


def image_message(pixels: np.ndarray, header: Header) -> Image:
    """Pack (H, W, 3) uint8 RGB, or (H, W) uint16 millimetres."""
    height, width = pixels.shape[:2]
    return Image(
        header=header,
        height=height,
        width=width,
        encoding="rgb8" if pixels.ndim == 3 else "16UC1",
        step=pixels.nbytes // height,
        data=as_field(np.ascontiguousarray(pixels).view(np.uint8)),
    )


def transform_message(parent: str, child: str, matrix: np.ndarray) -> TransformStamped:
    """Pack the (4, 4) matrix that takes points from `child` to `parent`."""
    transform = Transform(
        translation=point_message(matrix[:3, 3], Vector3), rotation=pose_message(matrix).orientation
    )
    return TransformStamped(header=Header(frame_id=parent), child_frame_id=child, transform=transform)


def camera_info_message(camera: Intrinsics, header: Header) -> CameraInfo:
    matrix = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]], float)
    return CameraInfo(
        header=header,
        width=camera.width,
        height=camera.height,
        k=matrix.ravel(),
        r=np.eye(3).ravel(),
        p=np.hstack([matrix, np.zeros((3, 1))]).ravel(),
    )


def pose_matrix(position: Point | Vector3, orientation: Quaternion) -> np.ndarray:
    """Return the (4, 4) matrix of a `Pose` or a `Transform`."""
    matrix = np.eye(4)
    quaternion = [orientation.x, orientation.y, orientation.z, orientation.w]
    matrix[:3, :3] = Rotation.from_quat(quaternion).as_matrix()
    matrix[:3, 3] = position.x, position.y, position.z
    return matrix


def pose_message(matrix: np.ndarray) -> Pose:
    x, y, z, w = Rotation.from_matrix(matrix[:3, :3].copy()).as_quat().tolist()
    return Pose(position=point_message(matrix[:3, 3]), orientation=Quaternion(x=x, y=y, z=z, w=w))


def point_message(point: ArrayLike, kind: Any = Point) -> Any:
    x, y, z = np.asarray(point, float).tolist()
    return kind(x=x, y=y, z=z)


def point_from(message: Point | Vector3) -> np.ndarray:
    return np.array([message.x, message.y, message.z])


def box_fields(box: Box) -> dict[str, Any]:
    """Return the `pose` and `size` by which each message gives a box."""
    x, y, z, w = box.quaternion.tolist()
    pose = Pose(position=point_message(box.center), orientation=Quaternion(x=x, y=y, z=z, w=w))
    return {"pose": pose, "size": point_message(box.size, Vector3)}


def box_from(message: Any) -> Box:
    turn = message.pose.orientation
    return Box.from_pose(
        point_from(message.pose.position), (turn.x, turn.y, turn.z, turn.w), point_from(message.size)
    )
