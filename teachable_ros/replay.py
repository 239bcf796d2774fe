"""Plays recordings, or the simulated camera, in a loop and stamped with the present, like a driver."""

from __future__ import annotations

import argparse
import itertools
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from rclpy.node import Node
from rclpy.utilities import remove_ros_args

from teachable.memory import DEFAULT_NAMESPACE
from teachable.readers.bags import is_bag
from teachable.readers.frames import find_recordings, read_frames
from teachable.simulation import tour
from teachable_ros.camera.output import CameraOutput, Messages, as_cloud, as_images
from teachable_ros.runtime import qos
from teachable_ros.runtime.process import ros_process

_LONGEST_PAUSE = 1.0  # Seconds. Longer ones in a bag are cut short.


def main() -> int:
    args = _parse(remove_ros_args()[1:])
    with ros_process(sends_frames=True) as stop:
        node = Node("replay", namespace=DEFAULT_NAMESPACE)
        camera = CameraOutput(node, qos.NEWEST_BEST_EFFORT if args.best_effort else qos.NEWEST)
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
    paths: Iterable[Path], rate: float, hold: float, topic: str | None = None
) -> Iterator[tuple[float, Messages]]:
    """Yield each frame with the pause before it. A bag keeps its pace; a still stays `hold` seconds."""
    for path in [recording for given in paths for recording in find_recordings(given)]:
        last_stamp = None
        for frame in read_frames(path, topic=topic):
            if is_bag(path):
                gap = 0.0 if last_stamp is None else frame.stamp - last_stamp
                yield min(gap, _LONGEST_PAUSE) if gap > 0 else 1 / rate, as_cloud(frame)
                last_stamp = frame.stamp
            else:
                yield from itertools.repeat((1 / rate, as_cloud(frame)), max(1, round(hold * rate)))


def _playlist(args: argparse.Namespace) -> Iterator[tuple[float, Messages]]:
    for lap in range(1) if args.once else itertools.count():
        if args.paths:
            yield from play(args.paths, args.rate, args.hold, args.topic)
        else:
            for shot in tour(lap, rate_hz=args.rate):
                yield 1 / args.rate, as_images(shot) if args.images else as_cloud(shot.frame)


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("replay", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="default: the simulated camera")
    parser.add_argument("--rate", type=float, default=10.0, help="frames a second, except from a bag (10)")
    parser.add_argument("--hold", type=float, default=4.0, help="seconds for which each still is shown (4)")
    parser.add_argument("--topic", help="the cloud or depth topic of a bag that has several")
    parser.add_argument("--once", action="store_true", help="end after one pass")
    parser.add_argument("--best-effort", action="store_true", help="publish best-effort, as some drivers do")
    parser.add_argument("--images", action="store_true", help="send the simulated camera as images")
    args = parser.parse_args(argv)
    if not (0.5 <= args.rate <= 1000 and 0 <= args.hold <= 1e6):
        parser.error("--rate takes 0.5 to 1000, and --hold a number of seconds")
    if args.images and args.paths:
        parser.error("--images is for the simulated camera; recordings are played as clouds")
    return args
