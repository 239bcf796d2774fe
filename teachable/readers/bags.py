"""ROS 1 and ROS 2 bags, read by `rosbags` with no ROS installed."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from object_views import Frame
from object_views.layouts import LayoutError, decode_cloud, decode_images
from object_views.layouts.messages import stamp_seconds
from teachable.readers.bag_cameras import BagCamera, choose_camera, frame_name, viewer_depth_scale
from teachable.readers.bag_messages import REPAIR, Bag
from teachable.readers.files import ReadOptions
from teachable.readers.poses import BagPoses, BagTransforms

logger = logging.getLogger(__name__)
COLOR_OFFSETS_S = (0.05, 0.2)
"""Colour may be one period of the depth stream away from its depth, within these bounds."""
MAX_WAITING_IMAGES = 30
"""How far one stream may have been recorded behind the other."""


def count_bag_frames(path: Path, topic: str | None) -> int:
    with closing(Bag(path)) as bag:
        return bag.count(choose_camera(bag, topic).topic)


def read_bag(path: Path, options: ReadOptions) -> Iterator[Frame]:
    """Stream a camera's frames. What cannot be used is skipped with a warning, unless nothing can."""
    with closing(Bag(path)) as bag:
        camera = choose_camera(bag, options.topic)
        transforms = BagTransforms(bag, camera.topic)
        camera = _usable_camera(path, bag, camera, transforms, options.topic)
        poses = BagPoses(transforms, options, are_clouds=camera.info is None)
        depth_scale = options.depth_scale or viewer_depth_scale(bag, camera.topic)
        offset_s = _max_color_offset(bag, camera)
        starts = [
            stamp_seconds(bag.first(each).header) for each in (camera.topic, camera.color_topic) if each
        ]
        apart = f"; the two begin {np.ptp(starts):.3f} s apart"
        read, skipped, problem = 0, 0, f"no message on {camera.topic} can be read. {REPAIR}"
        for message, color in _captures(bag, camera, offset_s):
            try:
                if camera.color_topic and color is None:
                    raise LayoutError(
                        f"no image on {camera.color_topic} is within {offset_s:.2f} s of it{apart}"
                    )
                frame = _decode(message, color, camera, transforms, depth_scale)
            except LayoutError as error:
                problem, skipped = f"{camera.topic}: {error}", skipped + 1
            else:
                read += 1
                yield poses.place(frame)
    for name, why in bag.damaged.items():
        logger.warning("%s: left out what cannot be read of %s (%s). %s", path, name, why, REPAIR)
    if not read:
        raise ValueError(problem)
    if skipped:
        logger.warning(
            "%s: skipped %d of %d messages, the last on %s", path, skipped, read + skipped, problem
        )
    if poses.missed:
        logger.warning("%s: its TF has no pose for the time of %d of %d frames", path, poses.missed, read)


def _usable_camera(
    path: Path, bag: Bag, camera: BagCamera, transforms: BagTransforms, topic: str | None
) -> BagCamera:
    """Depth that cannot be registered is read without colour if the user has named it, and else refused."""
    if camera.color_topic is None:
        unused = [name for name in bag.topics("Image", "CompressedImage") if "color" in name or "rgb" in name]
        if camera.info is not None and (unused := [name for name in unused if "depth" not in name]):
            encoding = bag.first(unused[0]).encoding
            logger.warning("%s: read without colour, as %s has the encoding %r", path, unused[0], encoding)
        return camera
    if camera.is_aligned:
        return camera
    frames = [frame_name(bag.first(name)) for name in (camera.topic, camera.color_topic)]
    missing = [] if camera.color_info is not None else ["a CameraInfo for each"]
    if camera.depth_to_color is None and not (all(frames) and transforms.are_connected(*frames)):
        missing.append(f"TF from {frames[0]!r} to {frames[1]!r} (/tf_static)")
    if missing and topic is None:
        raise ValueError(
            f"depth on {camera.topic} is not aligned to colour on {camera.color_topic}, and registering it "
            f"needs {' and '.join(missing)}. Record that, or aligned depth (RealSense: "
            "aligned_depth_to_color/image_raw, with align_depth.enable:=true), "
            f"or use depth alone with --topic {camera.topic}"
        )
    return replace(camera, color_topic=None) if missing else camera


def _max_color_offset(bag: Bag, camera: BagCamera) -> float:
    stamps = [stamp_seconds(message.header) for _, message in islice(bag.messages(camera.topic), 5)]
    return float(np.clip(np.median(np.diff(stamps)) if len(stamps) > 1 else 0, *COLOR_OFFSETS_S))


def _captures(bag: Bag, camera: BagCamera, offset_s: float) -> Iterator[tuple[Any, Any]]:
    if camera.color_topic is None:
        return ((message, None) for _, message in bag.messages(camera.topic))
    return pair_by_stamp(bag.messages(camera.topic, camera.color_topic), camera.topic, offset_s)


def _decode(
    message: Any, color: Any, camera: BagCamera, transforms: BagTransforms, depth_scale: float | None
) -> Frame:
    if camera.info is None:
        return decode_cloud(message, depth_scale=depth_scale)
    transform = camera.depth_to_color
    if color is not None and transform is None and not camera.is_aligned:
        transform = transforms.lookup(frame_name(color), frame_name(message), stamp_seconds(message.header))
    return decode_images(
        message,
        color,
        camera.info,
        color_info=camera.color_info,
        depth_to_color=transform,
        topics=(camera.topic, camera.color_topic or ""),
        depth_scale=depth_scale,
    )


def pair_by_stamp(
    messages: Iterable[tuple[str, Any]], depth_topic: str, max_offset_s: float
) -> Iterator[tuple[Any, Any]]:
    """Give each depth image the colour image nearest in time, or None if that is too far."""
    depths: deque[Any] = deque()
    colors: deque[Any] = deque(maxlen=MAX_WAITING_IMAGES)
    leads = None
    for topic, message in messages:
        leads = topic == depth_topic if leads is None else leads
        (depths if topic == depth_topic else colors).append(message)
        while depths and (len(depths) > MAX_WAITING_IMAGES or _has_caught_up(colors, depths[0])):
            yield _with_color(depths.popleft(), colors, max_offset_s, leads)
    for depth in depths:
        yield _with_color(depth, colors, max_offset_s, bool(leads))


def _has_caught_up(colors: deque[Any], depth: Any) -> bool:
    return bool(colors) and stamp_seconds(colors[-1].header) >= stamp_seconds(depth.header)


def _with_color(depth: Any, colors: deque[Any], max_offset_s: float, depth_leads: bool) -> tuple[Any, Any]:
    """Of two that are equally near, it is the later if the recording began with depth."""

    def offset(color: Any) -> int:
        one, other = color.header.stamp, depth.header.stamp
        return abs((one.sec - other.sec) * 10**9 + one.nanosec - other.nanosec)

    nearest = min(reversed(colors) if depth_leads else colors, key=offset, default=None)
    return depth, nearest if nearest is not None and offset(nearest) <= max_offset_s * 1e9 else None
