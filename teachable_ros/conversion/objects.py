"""Views, crops, outlines and codebooks, whose messages are laid out for other programs to read."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Vector3
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from teachable_perception import msg
from teachable_perception.msg import (
    ObjectCrop,
    ObjectView,
    ObjectViewArray,
    Outline,
    Polygon2D,
)

from codebook_learner.codebook.mixture import Codebook, Mixture
from object_views import Crop, Frame, Surface, View
from object_views.layouts import decode_cloud
from teachable_core.config.limits import check_request_points
from teachable_core.errors import refusing
from teachable_core.seeing.sight import ObjectsInSight
from teachable_ros.conversion.sensors import (
    as_field,
    box_fields,
    box_from,
    cloud_message,
    point_from,
    point_message,
    pose_matrix,
    seconds,
)


def view_message(view: View, object_id: int = 0, header: Header | None = None) -> ObjectView:
    """Pack a view. `header` is of its points, while its box may be in another frame."""
    return ObjectView(
        id=object_id,
        cloud=cloud_message(view.points, view.colors, header or Header()),
        mask_width=0 if view.mask is None else view.mask.shape[1],
        mask=as_field(np.empty(0) if view.mask is None else view.mask),
        viewpoint=[] if view.viewpoint is None else [point_message(view.viewpoint)],
        up=[] if view.up is None else [point_message(view.up, Vector3)],
        white=[] if view.white is None else view.white.tolist(),
        supported=bool(view.supported),
        truncated=bool(view.truncated),
        off_axis=float(view.off_axis),
        crop=[crop_message(view.crop, object_id)] if view.crop else [],
        **(box_fields(view.box) if view.box else {}),
    )


@refusing()
def view_from(message: ObjectView, box_to_points: np.ndarray | None = None) -> View:
    width = message.mask_width
    return View(
        *_points_and_colors(message.cloud),
        mask=np.frombuffer(message.mask, np.uint8).reshape(-1, width) != 0 if width else None,
        viewpoint=next(map(point_from, message.viewpoint), None),
        up=next(map(point_from, message.up), None),
        white=np.array(message.white) if len(message.white) else None,
        box=box_from(message).moved(box_to_points),
        supported=message.supported,
        truncated=message.truncated,
        off_axis=message.off_axis,
        crop=next(map(crop_from, message.crop), None),
    )


def sight_from(message: ObjectViewArray) -> ObjectsInSight:
    """Return all in the axes of the camera's points."""
    info, pose = message.frame, pose_of(message.frame)
    back = None if pose is None else np.linalg.inv(pose)
    views = {view.id: view_from(view, back).thinned() for view in message.views}
    coarse = Frame(
        next(map(array_from, message.samples), np.zeros((0, 3))),
        frame_id=info.header.frame_id or message.header.frame_id,
        pose=pose if info.is_fixed else None,
        fixed_frame=info.fixed_frame,
        viewpoint=point_from(info.viewpoint),
    )
    sight = ObjectsInSight(
        seconds(message.header.stamp),
        views,
        coarse=coarse,
        surfaces=list(map(surface_from, message.surfaces)),
        camera=info.camera,
        camera_number=info.camera_number,
    )
    why_empty = info.why_empty
    return replace(sight, why_empty=lambda: why_empty) if why_empty else sight


def pose_of(info: msg.FrameInfo) -> np.ndarray | None:
    """Return the camera's (4, 4) pose in `output_frame`, if that is set."""
    return pose_matrix(info.pose.position, info.pose.orientation) if info.fixed_frame else None


def array_from(array: msg.Array) -> np.ndarray:
    return np.frombuffer(array.data, array.dtype).reshape(array.shape)


def surface_message(surface: Surface) -> msg.Surface:
    outline = [Point(x=x, y=y, z=z) for x, y, z in surface.outline.tolist()]
    normal = point_message(surface.normal, Vector3)
    return msg.Surface(
        id=surface.id, name=surface.name, normal=normal, offset=surface.offset, outline=outline
    )


def surface_from(message: msg.Surface) -> Surface:
    outline = np.array([(corner.x, corner.y, corner.z) for corner in message.outline])
    return Surface(point_from(message.normal), outline, message.id, message.name)


@refusing()
def requested_view(request: Any) -> Any:
    """Return a request's `views`, or else its `view`, or else its `cloud`; None if all are empty."""
    if getattr(request, "views", None):
        return [view_from(view) for view in request.views]
    if getattr(request, "view", None):
        return view_from(request.view[0])
    if not (count := request.cloud.width * request.cloud.height) and not request.cloud.data:
        return None
    check_request_points(count)
    return View(*_points_and_colors(request.cloud))


def _points_and_colors(cloud: PointCloud2) -> tuple[np.ndarray | None, np.ndarray | None]:
    if [field.name for field in cloud.fields] == ["rgb"]:
        return None, np.frombuffer(cloud.data, np.uint8).reshape(-1, 4)[:, 2::-1]
    frame = decode_cloud(cloud)
    return frame.points, frame.colors


def crop_from(message: ObjectCrop) -> Crop:
    shape = message.height, message.width
    mask = np.unpackbits(np.frombuffer(message.mask, np.uint8))[: message.height * message.width]
    image = np.frombuffer(message.image, np.uint8).reshape(*shape, 3) if message.encoding == "rgb8" else None
    return Crop(message.left, message.top, mask.reshape(shape), image)


def crop_message(crop: Crop, object_id: int = 0) -> ObjectCrop:
    """Pack the pixels as they are, since compressing them would cost each frame milliseconds."""
    height, width = crop.mask.shape
    return ObjectCrop(
        id=object_id,
        left=crop.left,
        top=crop.top,
        width=width,
        height=height,
        mask=as_field(np.packbits(crop.mask)),
        **({} if crop.image is None else {"encoding": "rgb8", "image": as_field(crop.image)}),
    )


def outline_message(object_id: int, view: View) -> Outline:
    if view.crop is None:
        return Outline(id=object_id)
    left, top, right, bottom = view.crop.bounds
    parts = [Polygon2D(u=part[:, 0].tolist(), v=part[:, 1].tolist()) for part in view.crop.outline()]
    return Outline(id=object_id, left=left, top=top, right=right, bottom=bottom, parts=parts)


def codebook_message(codebook: Codebook) -> msg.Codebook:
    mixtures = [
        msg.Mixture(
            cue=cue,
            weights=as_field(mixture.weights, "d"),
            means=as_field(mixture.means, "d"),
            covariances=as_field(mixture.covariances, "d"),
        )
        for cue, mixture in codebook.mixtures.items()
    ]
    return msg.Codebook(id=codebook.id, mixtures=mixtures)


@refusing("The codebook is malformed: ")
def codebook_from(message: msg.Codebook) -> Codebook:
    return Codebook({mixture.cue: _mixture_from(mixture) for mixture in message.mixtures})


def _mixture_from(message: msg.Mixture) -> Mixture:
    means = np.array(message.means).reshape(len(message.weights), -1)
    words, dimensions = means.shape
    covariances = np.array(message.covariances).reshape(words, dimensions, dimensions)
    return Mixture(np.array(message.weights), means, covariances)
