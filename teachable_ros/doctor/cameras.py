"""The launch arguments that fit the topics of a graph."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from os.path import commonprefix
from posixpath import dirname, join

from teachable_ros.camera.presets import CAMERAS, LaunchArguments

_NO_COLOR = re.compile(r"depth|disparity|infra|/ir/|confidence", re.IGNORECASE)


def find_cameras(published: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """Return launch arguments by cloud or depth topic: presets, then other images, then other clouds.

    Args:
        published: The type of each topic, such as "Image".
    """
    cameras: dict[str, dict[str, str]] = {}
    presets = sorted(_presets(published), key=len)  # Those in their driver's own namespace come first.
    for arguments in (*presets, *_images(published), *_clouds(published)):
        topics = dict(LaunchArguments(**arguments).remappings())
        cameras.setdefault(topics.get("points") or topics["depth/image"], arguments)
    return cameras


def _presets(published: Mapping[str, str]) -> Iterator[dict[str, str]]:
    for name, camera in CAMERAS.items():
        first, *others = (f"/{topic}" for topic in camera.topics.values())
        for namespace in (topic.removesuffix(first) for topic in published if topic.endswith(first)):
            if all(namespace + other in published for other in others):
                moved = namespace.strip("/") != camera.namespace
                yield {"camera": name} | ({"camera_namespace": namespace or "/"} if moved else {})


def _images(published: Mapping[str, str]) -> Iterator[dict[str, str]]:
    images = sorted(topic for topic, kind in published.items() if kind == "Image")
    colors = [topic for topic in images if not _NO_COLOR.search(topic)]
    for depth in images:
        if "depth" in depth.lower() and join(dirname(depth), "camera_info") in published:
            shared = {color: len(commonprefix([color, depth])) for color in colors}  # noqa: RUF071
            color = max(shared, key=shared.__getitem__, default="")
            yield {"depth_image": depth} | ({"color_image": color} if color else {})


def _clouds(published: Mapping[str, str]) -> Iterator[dict[str, str]]:
    clouds = [topic for topic, kind in published.items() if kind == "PointCloud2"]
    for topic in sorted(clouds, key=lambda topic: (not re.search("color|rgb|registered", topic), topic)):
        yield {"points": topic}
