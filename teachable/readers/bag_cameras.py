"""Which topics of a bag are a camera, also as the RealSense Viewer records it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from os.path import commonprefix
from typing import Any

import numpy as np

from object_views.layouts import LayoutError, is_rectified
from object_views.layouts.compressed import JPEG_DEPTH
from object_views.layouts.images import COLOR_ENCODINGS, DEPTH_ENCODINGS
from object_views.layouts.intrinsics import decode_camera_info
from teachable.readers.bag_messages import Bag
from teachable.readers.poses import pose_matrix, transform_numbers

_IMAGE = "/image/data"


@dataclass(frozen=True, eq=False)
class BagCamera:
    """A cloud topic, or a depth topic with its CameraInfo and its colour topic.

    Attributes:
        color_info: Only where depth is not aligned, and the colour image has a CameraInfo of its own.
        depth_to_color: Only where the bag gives it by other means than TF.
    """

    topic: str
    has_color: bool = False
    info: Any = None
    color_topic: str | None = None
    is_aligned: bool = True
    color_info: Any = None
    depth_to_color: np.ndarray | None = None

    @property
    def merit(self) -> tuple[bool, ...]:
        """Aligned colour first, then any, then images; infrared images look like depth in all but name."""
        is_cloud = self.info is None
        return (
            self.has_color and self.is_aligned,
            is_cloud or "depth" in self.topic.lower(),
            self.has_color,
            not is_cloud,
            "/compressed" not in self.topic,
        )


def choose_camera(bag: Bag, topic: str | None) -> BagCamera:
    """The camera on `topic`, or else the one best camera of the bag."""
    images = {name: bag.first(name) for name in bag.topics("Image", "CompressedImage")}
    cameras = [*_cloud_cameras(bag), *_depth_cameras(bag, images)]
    named = [camera for camera in cameras if topic is None or camera.topic.strip("/") == topic.strip("/")]
    candidates = ", ".join(camera.topic for camera in cameras) or "none"
    if not named:
        for name, image in images.items():
            if image.encoding == JPEG_DEPTH and (topic or name).strip("/") == name.strip("/"):
                raise ValueError(
                    f"depth on {name} is JPEG, which keeps 8 lossy bits and is unusable as depth. Record the "
                    "plain depth topic, or its compressedDepth"
                )
        if topic is not None:
            raise ValueError(f"has no cloud or depth topic {topic!r}. Candidates: {candidates}")
        raise ValueError(
            "has no PointCloud2 topic, and no depth image with a CameraInfo. "
            f"Its topics: {', '.join(bag.topics()) or 'none'}"
        )
    best = max(named, key=lambda camera: camera.merit)
    if sum(camera.merit == best.merit for camera in named) > 1:
        raise ValueError(f"has several cameras; choose one with --topic. Candidates: {candidates}")
    return best


def _cloud_cameras(bag: Bag) -> list[BagCamera]:
    return [
        BagCamera(topic, any(field.name in ("rgb", "rgba") for field in bag.first(topic).fields))
        for topic in bag.topics("PointCloud2")
    ]


def _depth_cameras(bag: Bag, images: dict[str, Any]) -> list[BagCamera]:
    infos = {topic: bag.first(topic) for topic in bag.topics("CameraInfo")}
    if not infos:
        return []
    info_of = {topic: infos[_nearest_name(topic, list(infos))] for topic in images}
    colors = [name for name, image in images.items() if image.encoding in COLOR_ENCODINGS.keys() - {"mono8"}]
    cameras = []
    for topic, depth in images.items():
        if depth.encoding not in DEPTH_ENCODINGS:
            continue
        camera = BagCamera(topic, info=info_of[topic])
        choices = {}
        for color in colors:
            transform = viewer_depth_to_color(bag, topic, color)
            is_aligned = (
                transform is None
                and frame_name(images[color]) == frame_name(depth)
                and _same_rays(
                    [(depth, info_of[topic]), (images[color], info_of[color])], is_rectified(topic)
                )
            )
            has_own_info = not is_aligned and info_of[color] is not info_of[topic]
            choices[color] = replace(
                camera,
                has_color=True,
                color_topic=color,
                is_aligned=is_aligned,
                color_info=info_of[color] if has_own_info else None,
                depth_to_color=transform,
            )
        preferred = [color for color, choice in choices.items() if choice.is_aligned] or colors
        cameras.append(choices[_nearest_name(topic, preferred)] if colors else camera)
    return cameras


def frame_name(message: Any) -> str:
    return str(message.header.frame_id).lstrip("/")


def _nearest_name(topic: str, others: list[str]) -> str:
    """The topic that shares the longest beginning with `topic`; of several, the shortest."""
    return max(others, key=lambda other: (len(commonprefix([topic, other])), -len(other)))  # noqa: RUF071


def _same_rays(images_and_infos: list[tuple[Any, Any]], rectified: bool) -> bool:
    """An empty calibration contradicts nothing. That of depth is reported when it is read."""
    try:
        depth, color = (
            decode_camera_info(info, rectified=rectified).with_size([(image.height, image.width)])
            for image, info in images_and_infos
        )
    except LayoutError:
        return True
    return depth.has_rays_of(color)


def viewer_depth_to_color(bag: Bag, depth_topic: str, color_topic: str) -> np.ndarray | None:
    """Each STREAM/tf/N holds the transform from the device's reference N to that stream."""
    topics = bag.topics("Transform")
    depth, color = (f"{topic.removesuffix(_IMAGE)}/tf/" for topic in (depth_topic, color_topic))
    for topic in topics:
        if topic.startswith(depth) and (other := color + topic.removeprefix(depth)) in topics:
            to_depth, to_color = (pose_matrix(transform_numbers(bag.first(each))) for each in (topic, other))
            return to_color @ np.linalg.inv(to_depth)
    return None


def viewer_depth_scale(bag: Bag, depth_topic: str) -> float | None:
    sensor = depth_topic.partition(_IMAGE)[0].rpartition("/")[0]
    options = {f"{sensor}/option/Depth{space}Units/value" for space in " _"}
    return next((float(bag.first(topic).data) for topic in options.intersection(bag.topics())), None)
