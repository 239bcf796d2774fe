"""Which topics of a bag are a camera."""

from __future__ import annotations

from dataclasses import dataclass
from os.path import commonprefix
from typing import Any

import numpy as np

from teachable.readers.bag_messages import Bag

DEPTH_ENCODINGS = ("16UC1", "mono16", "32FC1")
COLOR_ENCODINGS = ("rgb8", "bgr8", "rgba8", "bgra8")

SAME_CAMERA_TOLERANCE_PX = 2.0
"""Aligned depth has the focal length and the centre of the colour image."""


@dataclass(frozen=True)
class BagCamera:
    """A cloud topic, or a depth topic with its CameraInfo and the colour topic that it is aligned to."""

    topic: str
    has_color: bool
    info: Any = None
    color_topic: str | None = None

    @property
    def merit(self) -> tuple[bool, ...]:
        """Colour first, then clouds; infrared images look like depth in all but their name."""
        return self.has_color, self.info is None, self.info is not None and "depth" in self.topic.lower()


def choose_camera(bag: Bag, topic: str | None) -> BagCamera:
    """The camera on `topic`, or else the one best camera of the bag."""
    images = {name: bag.first(name) for name in bag.topics("Image", "CompressedImage")}
    colors = [name for name, image in images.items() if image.encoding in COLOR_ENCODINGS]
    cameras = [*_cloud_cameras(bag), *_depth_cameras(bag, images, colors)]
    if not cameras:
        raise ValueError(
            "has no PointCloud2 topic, and no depth image with a CameraInfo. "
            f"Its topics: {', '.join(bag.topics()) or 'none'}"
        )
    candidates = ", ".join(camera.topic for camera in cameras)
    if topic is not None:
        for camera in cameras:
            if camera.topic.strip("/") == topic.strip("/"):
                return camera
        raise ValueError(f"has no cloud or depth topic {topic!r}. Candidates: {candidates}")

    best = max(cameras, key=lambda camera: camera.merit)
    if sum(camera.merit == best.merit for camera in cameras) > 1:
        raise ValueError(f"has several cameras; choose one with --topic. Candidates: {candidates}")
    if best.info is not None and colors and not best.has_color:
        raise ValueError(
            f"depth on {best.topic} is not aligned to colour on {colors[0]}. Record aligned depth "
            "(RealSense: aligned_depth_to_color/image_raw, with align_depth.enable:=true), "
            f"or use depth alone with --topic {best.topic}"
        )
    return best


def _cloud_cameras(bag: Bag) -> list[BagCamera]:
    return [
        BagCamera(topic, any(field.name in ("rgb", "rgba") for field in bag.first(topic).fields))
        for topic in bag.topics("PointCloud2")
    ]


def _depth_cameras(bag: Bag, images: dict[str, Any], colors: list[str]) -> list[BagCamera]:
    infos = {topic: bag.first(topic) for topic in bag.topics("CameraInfo")}
    if not infos:
        return []
    info_of = {topic: infos[_nearest_name(topic, list(infos))] for topic in images}
    cameras = []
    for topic, depth in images.items():
        if depth.encoding in DEPTH_ENCODINGS:
            aligned = [
                color
                for color in colors
                if _grid(images[color]) == _grid(depth) and _same_optics(info_of[color], info_of[topic])
            ]
            color_topic = _nearest_name(topic, aligned) if aligned else None
            cameras.append(BagCamera(topic, bool(aligned), info_of[topic], color_topic))
    return cameras


def _nearest_name(topic: str, others: list[str]) -> str:
    """The topic that shares the longest beginning with `topic`; of several, the shortest."""
    return max(others, key=lambda other: (len(commonprefix([topic, other])), -len(other)))  # noqa: RUF071


def _grid(image: Any) -> tuple[int, int, str]:
    return image.width, image.height, image.header.frame_id


def _same_optics(*infos: Any) -> bool:
    first, second = (info.k if hasattr(info, "k") else info.K for info in infos)  # ROS 1 has capitals.
    return np.allclose(first, second, rtol=0, atol=SAME_CAMERA_TOLERANCE_PX)
