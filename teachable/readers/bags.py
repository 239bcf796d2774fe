"""ROS 1 and ROS 2 bags, read by `rosbags` with no ROS installed."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from object_views import Frame
from object_views.layouts import LayoutError, decode_cloud, decode_images
from teachable.readers.bag_cameras import BagCamera, choose_camera
from teachable.readers.bag_messages import Bag
from teachable.readers.options import ReadOptions

logger = logging.getLogger(__name__)

MAX_COLOR_OFFSET_S = 0.05
"""Depth and colour further apart than this are not one capture."""

MAX_WAITING_IMAGES = 30
"""How far one stream may have been recorded behind the other."""


def is_bag(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() if path.is_dir() else path.suffix in (".bag", ".mcap", ".db3")


def count_bag_frames(path: Path, topic: str | None) -> int:
    with closing(Bag(path)) as bag:
        return bag.count(choose_camera(bag, topic).topic)


def read_bag(path: Path, options: ReadOptions) -> Iterator[Frame]:
    """Stream a camera's frames. A malformed message is skipped with a warning, unless all of them are."""
    with closing(Bag(path)) as bag:
        camera = choose_camera(bag, options.topic)
        problem = (
            f"no image on {camera.color_topic} is within {MAX_COLOR_OFFSET_S} s of one on {camera.topic}"
        )
        read = skipped = 0
        for message, color in _captures(bag, camera):
            try:
                frame = decode_images(message, color, camera.info) if camera.info else decode_cloud(message)
            except LayoutError as error:
                problem, skipped = f"{camera.topic}: {error}", skipped + 1
            else:
                read += 1
                yield frame
    if not read:
        raise ValueError(problem)
    if skipped:
        logger.warning("%s: skipped %d malformed messages, the last on %s", path, skipped, problem)


def _captures(bag: Bag, camera: BagCamera) -> Iterator[tuple[Any, Any]]:
    if camera.color_topic is None:
        return ((message, None) for _, message in bag.messages(camera.topic))
    return pair_by_stamp(bag.messages(camera.topic, camera.color_topic), camera.topic)


def pair_by_stamp(messages: Iterable[tuple[str, Any]], depth_topic: str) -> Iterator[tuple[Any, Any]]:
    """Give each depth image the colour image nearest in time, and drop those that have none."""
    depths: deque[Any] = deque()
    colors: deque[Any] = deque(maxlen=MAX_WAITING_IMAGES)
    for topic, message in messages:
        (depths if topic == depth_topic else colors).append(message)
        while depths and (len(depths) > MAX_WAITING_IMAGES or _has_caught_up(colors, depths[0])):
            yield from _with_color(depths.popleft(), colors)
    for depth in depths:
        yield from _with_color(depth, colors)


def _has_caught_up(colors: deque[Any], depth: Any) -> bool:
    return bool(colors) and _seconds(colors[-1]) >= _seconds(depth)


def _with_color(depth: Any, colors: deque[Any]) -> Iterator[tuple[Any, Any]]:
    def offset(color: Any) -> float:
        return abs(_seconds(color) - _seconds(depth))

    if colors and offset(nearest := min(reversed(colors), key=offset)) <= MAX_COLOR_OFFSET_S:
        yield depth, nearest


def _seconds(message: Any) -> float:
    return message.header.stamp.sec + message.header.stamp.nanosec * 1e-9
