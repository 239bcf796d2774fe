"""What becomes of names when a camera loses its colour, and of the map when its localisation errs.

    python -m benchmarks.camera_faults FRAMES VIDEO

FRAMES is as for `teachable evaluate naming`, and VIDEO as for `teachable evaluate locating`.
"""

from __future__ import annotations

import argparse
import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.questions import find
from object_views import Frame
from teachable.evaluation.labelled_frames import LabelledFrames
from teachable.evaluation.results import new_robot
from teachable.evaluation.videos import object_at, posed_frames, true_places
from teachable_core.memory.records import CategoryTable
from teachable_core.places.stored import StoredMap
from teachable_core.results import RecognizedObject

LESSONS = 3
DRIFT = 0.003  # Metres a frame.
COLOURS = {
    "colour": lambda colors: colors,
    "mono8": lambda colors: (colors @ [0.299, 0.587, 0.114]).astype(np.uint8)[..., None].repeat(3, axis=-1),
    "no colour": lambda colors: None,
}
Error = Callable[[int], np.ndarray]
"""From the number of a frame to the (4, 4) error of its pose."""


def without_colour(folder: Path) -> None:
    """Things are taught in colour, and the same cut-out views of their later appearances asked about."""
    taught, questions = Counter[str](), []
    with new_robot(None) as robot:
        for labelled in LabelledFrames(folder):
            for view, name in find(labelled).names.items():
                if name and taught[name] < LESSONS:
                    robot.teach(name, view)
                    taught[name] += 1
                elif name:
                    questions.append((view, name))
        print("| Asked in | Views | Right | Wrong |\n|---|---|---|---|")
        for title, change in COLOURS.items():
            labels = [robot.ask(replace(view, colors=change(view.colors))).label for view, _ in questions]
            right = np.mean([label == name for label, (_, name) in zip(labels, questions, strict=True)])
            print(
                f"| {title} | {len(labels)} | {right:.2f} | {np.mean(np.array(labels) != '') - right:.2f} |"
            )


def pose_error(up: np.ndarray, degrees: float, about: np.ndarray, shift: np.ndarray) -> np.ndarray:
    error = np.eye(4)
    error[:3, :3] = Rotation.from_rotvec(np.radians(degrees) * up).as_matrix()
    error[:3, 3] = shift + about - error[:3, :3] @ about
    return error


def surplus(seen: list[tuple[Frame, list[RecognizedObject]]], table: CategoryTable, error: Error) -> int:
    """Return how many named entries there are beyond one for each label."""
    with tempfile.TemporaryDirectory() as folder, closing(StoredMap(Path(folder))) as stored:
        stored.follow(table)
        for number, (frame, objects) in enumerate(seen):
            stored.see(objects, replace(frame, pose=error(number) @ frame.pose))
        labels = [entry.label for entry in stored.locate() if entry.label]
    return len(labels) - len(set(labels))


def mislocalised(folder: Path) -> None:
    """The objects are found and named once, and then mapped under each error."""
    places, seen, zero = true_places(folder), [], np.zeros(3)
    with new_robot(None) as robot:
        for frame, shown in posed_frames(folder, places):
            objects = robot.observe(frame).objects
            for label in [label for label in shown if label not in robot.list_categories()]:
                if (item := object_at(shown[label], objects)) and not item.truncated:
                    robot.teach(label, object_id=item.id)
            seen.append((frame, objects))
        table = robot._recognizer.table
    up = np.mean(
        [frame.pose[:3, :3] @ item.box.axes[:, 2] for frame, items in seen for item in items], axis=0
    )
    up /= np.linalg.norm(up)
    errors: dict[str, list[Error]] = {
        "none": [lambda number: np.eye(4)],
        "a jump of 30°": [
            lambda number, at=at, turn=turn, about=about: pose_error(up, turn * (number >= at), about, zero)
            for at in range(5, len(seen), 10)
            for turn, about in ((30, zero), (-30, seen[at][0].pose[:3, 3]))
        ],
        "a drift of 3 mm a frame": [
            lambda number, way=way: pose_error(up, 0, zero, DRIFT * number * way)
            for way in (*np.eye(3), *-np.eye(3))
        ],
    }
    print("| Error of the poses | Runs | Surplus named entries: mean | Most |\n|---|---|---|---|")
    for title, runs in errors.items():
        counts = [surplus(seen, table, error) for error in runs]
        print(f"| {title} | {len(counts)} | {np.mean(counts):.2f} | {max(counts)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("frames", type=Path)
    parser.add_argument("video", type=Path)
    args = parser.parse_args()
    without_colour(args.frames)
    print()
    mislocalised(args.video)


if __name__ == "__main__":
    main()
