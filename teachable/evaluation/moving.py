"""Measure how well things are found and named while the camera moves.

FOLDER holds NAME_depth.png, NAME_color.*, camera.json, a poses.json of the form {"NAME": 4 × 4 matrix from
the camera to the world}, and a places.json of the form {"mug": [x, y, z]}, in metres in the world. The robot
is not told the poses. Each thing is taught once, when it is first found whole.
"""

from __future__ import annotations

import argparse
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from object_views import Frame
from object_views.layouts import Intrinsics
from teachable.cli.options import add_rate_option
from teachable.evaluation.robot import add_robot_arguments, new_robot, print_table, share
from teachable.evaluation.tables import Table
from teachable.readers.depth_images import CAMERA_FILE, read_camera
from teachable.readers.errors import ReadError
from teachable.readers.frames import find_recordings, read_named_frames
from teachable.results import RecognizedObject
from teachable.terminal.progress import progress

NEAREST, FARTHEST, BORDER_PIXELS = 0.4, 2.0, 40
"""A place is shown if it is between the first two in metres, this far inside the picture, and not hidden."""
HIDDEN = 0.15
"""A place is hidden if the camera sees something this many metres before it."""
FOUND = 0.12
"""A place is found if the centre of a box is this near, in metres."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot_arguments(parser, "a video with poses and places")
    add_rate_option(parser, 6)


def run(args: argparse.Namespace) -> None:
    recordings, camera = find_recordings(args.folder), read_camera(args.folder / CAMERA_FILE)
    places = read_arrays(args.folder / "places.json", (3,))
    tally, ids = Counter[str](), set[tuple[str, int]]()
    with new_robot(args.settings) as robot:
        frames = progress(read_named_frames(recordings), "Looking", len(recordings))
        for number, (name, frame) in enumerate(frames):
            if (pose := frame.pose) is None:
                raise ReadError(args.folder / "poses.json", f"has no pose for frame {name!r}")
            objects = robot.observe(replace(frame, stamp=number / args.rate, pose=None, up=None)).objects
            tally.update(frames=1, held=not all(item.supported for item in objects))
            for label, place in places.items():
                position = (place - pose[:3, 3]) @ pose[:3, :3]
                if not is_shown(position, frame, camera):
                    continue
                tally["shown"] += 1
                if item := object_at(position, objects):
                    tally["found"] += 1
                    ids.add((label, item.id))
                    if label in robot.list_categories():
                        tally.update(
                            questions=1, right=item.label == label, wrong=item.label not in ("", label)
                        )
                    elif not item.truncated:
                        robot.teach(label, object_id=item.id)
    row = {
        "shown": tally["shown"],
        "found": share(tally["found"], tally["shown"]),
        "right": share(tally["right"], tally["questions"]),
        "wrong": share(tally["wrong"], tally["questions"]),
        "ids_a_thing": share(len(ids), len({label for label, _ in ids})),
        "frames_with_something_held": share(tally["held"], tally["frames"]),
    }
    print_table(Table("moving", f"{len(places)} things in {tally['frames']} frames", [row]), args.json)


def read_arrays(path: Path, shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    try:
        entries = json.loads(path.read_bytes()).items()
        return {name: np.array(numbers, float).reshape(shape) for name, numbers in entries}
    except (ValueError, TypeError, AttributeError) as error:
        size = " × ".join(map(str, shape))
        raise ReadError(path, f"{error}; it should map each name to {size} numbers") from error


def is_shown(position: np.ndarray, frame: Frame, camera: Intrinsics) -> bool:
    x, y, z = position.tolist()
    if z <= 0 or not NEAREST <= np.linalg.norm(position) <= FARTHEST:
        return False
    u, v = round(camera.fx * x / z + camera.cx), round(camera.fy * y / z + camera.cy)
    inside = min(u, v, camera.width - 1 - u, camera.height - 1 - v) >= BORDER_PIXELS
    return inside and not frame.points[v, u, 2] < z - HIDDEN


def object_at(position: np.ndarray, objects: Sequence[RecognizedObject]) -> RecognizedObject | None:
    distances = [np.linalg.norm(item.box.center - position) for item in objects]
    return objects[int(np.argmin(distances))] if objects and min(distances) < FOUND else None
