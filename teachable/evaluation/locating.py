"""Measure how well the object map knows where things are, at the end of a video.

FOLDER is as for `moving`, and each thing is taught once in the same way, but the robot is told the poses.
"""

from __future__ import annotations

import argparse
import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from teachable.evaluation.moving import is_shown, object_at, read_arrays
from teachable.evaluation.robot import add_robot_arguments, new_robot, print_table
from teachable.evaluation.tables import Table
from teachable.places.results import MapEntry
from teachable.readers.depth_images import CAMERA_FILE, read_camera
from teachable.readers.errors import ReadError
from teachable.readers.frames import find_recordings, read_named_frames
from teachable.results import Context
from teachable.terminal.progress import progress

LOCATED = 0.10
"""A thing is located if the first entry under its label is this near, in metres."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot_arguments(parser, "a video with poses and places")


def run(args: argparse.Namespace) -> None:
    recordings, camera = find_recordings(args.folder), read_camera(args.folder / CAMERA_FILE)
    places = read_arrays(args.folder / "places.json", (3,))
    contexts = []
    with new_robot(args.settings) as robot:
        for name, frame in progress(read_named_frames(recordings), "Looking", len(recordings)):
            if frame.pose is None:
                raise ReadError(args.folder / "poses.json", f"has no pose for frame {name!r}")
            scene = robot.observe(frame)
            contexts.append(scene.context)
            for label in [label for label in places if label not in robot.list_categories()]:
                position = (places[label] - frame.pose[:3, 3]) @ frame.pose[:3, :3]
                item = object_at(position, scene.objects) if is_shown(position, frame, camera) else None
                if item and not item.truncated:
                    robot.teach(label, object_id=item.id)
        row = _map_scores(robot.locate(), places) | _context_scores(contexts)
    print_table(Table("locating", f"{len(places)} things in {len(contexts)} frames", [row]), args.json)


def _map_scores(entries: Sequence[MapEntry], places: Mapping[str, np.ndarray]) -> dict[str, float | None]:
    first = {entry.label: entry for entry in reversed(entries) if entry.label}
    errors = [float(np.linalg.norm(entry.box.center - places[label])) for label, entry in first.items()]
    located = [error for error in errors if error <= LOCATED]
    named = sum(bool(entry.label) for entry in entries)
    return {
        "located": len(located),
        "largest_error_cm": 100 * max(located) if located else None,
        "surplus": named - len(located),
        "unknown": len(entries) - named,
    }


def _context_scores(contexts: Sequence[Context]) -> dict[str, float | None]:
    """Count from the first frame that has a context."""
    since = list(itertools.dropwhile(lambda context: not context.id, contexts))
    known = [context for context in since if context.id]
    return {
        "frames_without_context": len(since) - len(known),
        "id_changes": sum(one.id != other.id for one, other in itertools.pairwise(known)),
        "name_changes": sum(one.name != other.name for one, other in itertools.pairwise(known)),
    }
