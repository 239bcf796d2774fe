"""Object views and their boxes."""

from __future__ import annotations

from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from teachable_perception.msg import ObjectView, ObjectViewArray

from object_views import Box, View
from object_views.layouts import decode_cloud
from teachable.config.limits import check_request_points
from teachable.errors import refusing
from teachable.recognition.objects_in_sight import ObjectsInSight
from teachable_ros.conversion.arrays import as_field
from teachable_ros.conversion.sensors import cloud_message, seconds


def view_message(object_id: int, view: View, header: Header, box: Box | None = None) -> ObjectView:
    """Pack a view. `header` is of its points, and `box` may be in another frame."""
    return ObjectView(
        id=object_id,
        cloud=cloud_message(view.points, view.colors, header),
        mask_width=0 if view.mask is None else view.mask.shape[1],
        mask=as_field(np.empty(0) if view.mask is None else view.mask),
        viewpoint=[] if view.viewpoint is None else [_xyz(Point, view.viewpoint)],
        up=[] if view.up is None else [_xyz(Vector3, view.up)],
        supported=bool(view.supported),
        truncated=bool(view.truncated),
        off_axis=float(view.off_axis),
        **({} if box is None else _box_fields(box)),
    )


@refusing()
def view_from(message: ObjectView) -> View:
    """Unpack a view, without its box: that goes from message to message as it is."""
    cloud, width = message.cloud, message.mask_width
    return View(
        *_points_and_colors(cloud),
        mask=np.frombuffer(message.mask, np.uint8).reshape(-1, width) != 0 if width else None,
        viewpoint=_vector_from(message.viewpoint),
        up=_vector_from(message.up),
        supported=message.supported,
        truncated=message.truncated,
        off_axis=message.off_axis,
    )


def sight_from(message: ObjectViewArray) -> ObjectsInSight:
    views = {view.id: view_from(view).thinned() for view in message.views}
    return ObjectsInSight(seconds(message.header.stamp), views, frame_id=message.header.frame_id)


@refusing()
def requested_view(cloud: PointCloud2) -> View | None:
    """Return the view in a request's `cloud`, or None if that was left empty."""
    if not cloud.width * cloud.height and not cloud.data:
        return None
    check_request_points(cloud.width * cloud.height)
    return View(*_points_and_colors(cloud))


def _points_and_colors(cloud: PointCloud2) -> tuple[np.ndarray | None, np.ndarray | None]:
    if [field.name for field in cloud.fields] == ["rgb"]:
        return None, np.frombuffer(cloud.data, np.uint8).reshape(-1, 4)[:, 2::-1]
    frame = decode_cloud(cloud)
    return frame.points, frame.colors


def _box_fields(box: Box) -> dict[str, Any]:
    x, y, z, w = box.quaternion.tolist()
    pose = Pose(position=_xyz(Point, box.center), orientation=Quaternion(x=x, y=y, z=z, w=w))
    return {"pose": pose, "size": _xyz(Vector3, box.size)}


def _xyz(kind: type, vector: np.ndarray) -> Any:
    x, y, z = map(float, vector)
    return kind(x=x, y=y, z=z)


def _vector_from(optional: list[Point] | list[Vector3]) -> np.ndarray | None:
    return np.array([optional[0].x, optional[0].y, optional[0].z]) if optional else None
