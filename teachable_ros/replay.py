"""Plays recordings, or the simulated camera, in a loop and stamped with the present, like a driver."""

from __future__ import annotations

import argparse
import itertools
import math
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from rclpy.node import Node
from rclpy.utilities import remove_ros_args

from object_views import Frame
from teachable.cli.options import add_read_options, read_options
from teachable.readers.bag_cameras import choose_camera
from teachable.readers.bag_messages import Bag, is_bag
from teachable.readers.depth_export import as_depth_image
from teachable.readers.files import blaming
from teachable.readers.frames import find_recordings, group_recordings, is_video, read_named_frames
from teachable.readers.poses import BagTransforms
from teachable.simulation import tour
from teachable_core.memory.folder import DEFAULT_NAMESPACE
from teachable_ros.camera.output import (
    CameraOutput,
    Messages,
    as_cloud,
    as_images,
    image_messages,
    pose_messages,
)
from teachable_ros.main import ros_process
from teachable_ros.runtime import topics
from teachable_ros.runtime.transport import claim_segments

_LONGEST_PAUSE = 1.0  # Seconds. Longer ones in a video are cut short.
_FIXED_FRAME = "map"  # Of the poses in a folder.


def main() -> int:
    args = _parse(remove_ros_args()[1:])
    with ros_process(sends_frames=True) as stop:
        node = Node("replay", namespace=DEFAULT_NAMESPACE)
        claim_segments()
        camera = CameraOutput(node, topics.NEWEST_BEST_EFFORT if args.best_effort else topics.NEWEST)
        node.get_logger().info(f"Playing {', '.join(map(str, args.paths)) or 'the simulated camera'}")
        sent = 0.0
        try:
            for pause, messages in _playlist(args):
                due = max(sent + pause, time.monotonic())
                if stop.wait(due - time.monotonic()):
                    break
                sent = due
                camera.send(messages)
        except (ValueError, OSError, ImportError) as error:
            print(f"replay: {error}", file=sys.stderr)
            return 1
    return 0


def play(
    recordings: list[Path], rate: float, hold: float, *, images: bool = False, **options: Any
) -> Iterator[tuple[float, Messages]]:
    """Yield each frame with the pause before it. A video keeps its pace; a still stays `hold` seconds.

    `recordings` are what `find_recordings` returns, and `options` those of `read_frames`.
    """
    for paths in group_recordings(recordings):
        tree = _transforms(paths[0], options.get("topic"))
        keeps_pace = is_video(paths[0])
        last_stamp = math.inf
        for name, frame in read_named_frames(paths, **options):
            pixels = _as_images(name, frame) if images else as_cloud(frame)
            messages = _poses(frame, tree, options.get("fixed_frame")) | pixels
            if keeps_pace:
                gap, last_stamp = frame.stamp - last_stamp, frame.stamp
                yield min(gap, _LONGEST_PAUSE) if gap > 0 else 1 / rate, messages
            else:
                yield from itertools.repeat((1 / rate, messages), max(1, round(hold * rate)))


def _transforms(path: Path, topic: str | None) -> BagTransforms | None:
    if not is_bag(path):
        return None
    with blaming(path), closing(Bag(path)) as bag:
        return BagTransforms(bag, choose_camera(bag, topic).topic)


def _poses(frame: Frame, tree: BagTransforms | None, fixed_frame: str | None) -> Messages:
    """A bag's whole tree goes with each frame, as it was at that time."""
    if tree is not None:
        fixed_frame = fixed_frame or tree.fixed_frame(frame.frame_id, frame.stamp) or ""
        return pose_messages(frame, fixed_frame, tree.links(frame.stamp))
    fixed_frame = fixed_frame or _FIXED_FRAME
    return pose_messages(
        frame, fixed_frame, {} if frame.pose is None else {(fixed_frame, frame.frame_id): frame.pose}
    )


def _as_images(name: str, frame: Frame) -> Messages:
    with blaming(Path(name)):
        image = as_depth_image(frame)
    return image_messages(image[0], frame.colors, image[1], frame.frame_id) if image else {}


def _playlist(args: argparse.Namespace) -> Iterator[tuple[float, Messages]]:
    recordings = [recording for path in args.paths for recording in find_recordings(path)]
    options = {name: value for name, value in read_options(args).items() if name != "rate"}
    for lap in range(1) if args.once else itertools.count():
        if recordings:
            yield from play(recordings, args.rate, args.hold, images=args.images, **options)
        else:
            for shot in tour(lap, rate_hz=args.rate):
                yield 1 / args.rate, as_images(shot) if args.images else as_cloud(shot.frame)


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("replay", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="default: the simulated camera")
    parser.add_argument("--rate", type=float, default=10.0, help="frames a second, except in a video (10)")
    parser.add_argument("--hold", type=float, default=4.0, help="seconds for which each still is shown (4)")
    parser.add_argument("--once", action="store_true", help="end after one pass")
    parser.add_argument("--best-effort", action="store_true", help="publish best-effort, as some drivers do")
    parser.add_argument("--images", action="store_true", help="send images instead of clouds")
    add_read_options(parser, rate=False)
    args = parser.parse_args(argv)
    if not (0.5 <= args.rate <= 1000 and 0 <= args.hold <= 1e6):
        parser.error("--rate takes 0.5 to 1000, and --hold a number of seconds")
    if args.up or args.viewpoint or args.sensor_frame:
        parser.error(
            "no camera topic carries --up, --viewpoint or --sensor-frame. "
            "Give views_node its parameter base_frame or sensor_frame, which it looks up in TF"
        )
    return args
