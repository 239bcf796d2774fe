"""Clouds, images and stamps, as a camera driver sends them."""

from __future__ import annotations

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField
from std_msgs.msg import Header

from object_views.layouts import Intrinsics
from teachable_ros.conversion.arrays import as_field

_FIELDS: dict[tuple[str, ...], list[PointField]] = {
    names: [
        PointField(name=name, offset=4 * position, datatype=PointField.FLOAT32, count=1)
        for position, name in enumerate(names)
    ]
    for names in (("x", "y", "z", "rgb"), ("x", "y", "z"), ("rgb",))
}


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
    shift = dict(zip("xyz", matrix[:3, 3].tolist(), strict=True))
    turn = dict(zip("xyzw", Rotation.from_matrix(matrix[:3, :3].copy()).as_quat().tolist(), strict=True))
    transform = Transform(translation=Vector3(**shift), rotation=Quaternion(**turn))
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
