"""Evaluations on videos: things in hands, a moving camera, and the object map."""

from __future__ import annotations

import argparse
import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from object_views import Frame
from object_views.layouts import Intrinsics
from teachable.cli.options import add_rate_option
from teachable.evaluation.labelled_frames import LabelledFrames
from teachable.evaluation.results import Table, Tally, add_robot_arguments, new_robot
from teachable.readers.calibration import CAMERA_FILE
from teachable.readers.files import ReadError
from teachable.readers.frames import find_recordings, read_named_frames
from teachable.readers.stills import read_camera
from teachable_core.progress import progress
from teachable_core.results import Context, MapEntry, RecognizedObject

RIGHT_F = 0.7
NEAREST, FARTHEST, BORDER_PIXELS = 0.4, 2.0, 40
"""A place is shown if it is between the first two in metres, this far inside the picture, and not hidden."""
HIDDEN = 0.15
"""A place is hidden if the camera sees something this many metres before it."""
FOUND = 0.12
"""A place is found if the centre of a box is this near, in metres."""
LOCATED = 0.10
"""A thing is located if the first entry under its label is this near, in metres."""


def holding_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot_arguments(parser, "a labelled video")
    add_rate_option(parser, 10)


def holding(args: argparse.Namespace) -> None:
    """Measure how well things are cut out of a video in which they are picked up and held.

    FOLDER holds NAME_depth.png, NAME_color.*, camera.json, and NAME_label.png, which is not 0 on the things.
    A frame is right if the views that lie mostly on the label, taken together, overlap it with an F above
    0.7.
    """
    frames, tally = LabelledFrames(args.folder), Tally()
    with new_robot(args.settings) as robot:
        for number, labelled in enumerate(progress(frames, "Looking", len(frames))):
            objects = robot.observe(replace(labelled.frame, stamp=number / args.rate)).objects
            if labelled.labels is None:
                continue
            truth = labelled.labels.ravel() > 0
            mostly_on = [truth[item.view.indices].mean() > 0.5 for item in objects]
            pixels = [truth[item.view.indices] for item, on in zip(objects, mostly_on, strict=True) if on]
            found = np.concatenate([[], *pixels])
            held = [on for item, on in zip(objects, mostly_on, strict=True) if not item.supported]
            right = bool(2 * found.sum() > RIGHT_F * (len(found) + truth.sum()))
            tally.update(frames=1, right=right, something_else_held=not all(held))
    scores = {key: tally.share(key, "frames") for key in ("right", "something_else_held")}
    Table("holding", "Share of the frames", [{"frames": tally["frames"], **scores}]).show(args.json)


def moving_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot_arguments(parser, "a video with poses and places")
    add_rate_option(parser, 6)


def moving(args: argparse.Namespace) -> None:
    """Measure how well things are found and named while the camera moves.

    FOLDER holds NAME_depth.png, NAME_color.*, camera.json, a poses.json of the form {"NAME": 4 × 4 matrix
    from the camera to the world}, and a places.json of the form {"mug": [x, y, z]}, in metres in the world.
    The robot is not told the poses. Each thing is taught once, when it is first found whole.
    """
    places = true_places(args.folder)
    tally, ids = Tally(), set[tuple[str, int]]()
    with new_robot(args.settings) as robot:
        for number, (frame, shown) in enumerate(posed_frames(args.folder, places)):
            objects = robot.observe(replace(frame, stamp=number / args.rate, pose=None, up=None)).objects
            tally.update(frames=1, held=not all(item.supported for item in objects))
            for label, position in shown.items():
                tally["shown"] += 1
                if item := object_at(position, objects):
                    tally["found"] += 1
                    ids.add((label, item.id))
                    if label in robot.list_categories():
                        tally.note_answer(label, item.label, item.best_guess)
                    elif not item.truncated:
                        robot.teach(label, object_id=item.id)
    row = {
        "shown": tally["shown"],
        "found": tally.share("found", "shown"),
        "right": tally.share("right", "questions"),
        "wrong": tally.share("wrong", "questions"),
        "ids_a_thing": len(ids) / len({label for label, _ in ids}) if ids else None,
        "frames_with_something_held": tally.share("held", "frames"),
    }
    Table("moving", f"{len(places)} things in {tally['frames']} frames", [row]).show(args.json)


def true_places(folder: Path) -> dict[str, np.ndarray]:
    try:
        entries = json.loads((folder / "places.json").read_bytes()).items()
        return {name: np.array(numbers, float).reshape(3) for name, numbers in entries}
    except (ValueError, TypeError, AttributeError) as error:
        raise ReadError(folder / "places.json", f"{error}; it should map each name to 3 numbers") from error


def posed_frames(
    folder: Path, places: Mapping[str, np.ndarray]
) -> Iterator[tuple[Frame, dict[str, np.ndarray]]]:
    """Yield each frame, with the places that it shows in its own axes."""
    recordings, camera = find_recordings(folder), read_camera(folder / CAMERA_FILE)
    for name, frame in progress(read_named_frames(recordings), "Looking", len(recordings)):
        if frame.pose is None:
            raise ReadError(folder / "poses.json", f"has no pose for frame {name!r}")
        seen = {label: (place - frame.pose[:3, 3]) @ frame.pose[:3, :3] for label, place in places.items()}
        yield (
            frame,
            {label: position for label, position in seen.items() if is_shown(position, frame, camera)},
        )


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


def locating_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot_arguments(parser, "a video with poses and places")


def locating(args: argparse.Namespace) -> None:
    """Measure how well the object map knows where things are, at the end of a video.

    FOLDER is as for `moving`, and each thing is taught once in the same way, but the robot is told the poses.
    """
    places, contexts = true_places(args.folder), []
    with new_robot(args.settings) as robot:
        for frame, shown in posed_frames(args.folder, places):
            scene = robot.observe(frame)
            contexts.append(scene.context)
            for label in [label for label in shown if label not in robot.list_categories()]:
                if (item := object_at(shown[label], scene.objects)) and not item.truncated:
                    robot.teach(label, object_id=item.id)
        row = _map_scores(robot.locate(), places) | _context_scores(contexts)
    Table("locating", f"{len(places)} things in {len(contexts)} frames", [row]).show(args.json)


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
