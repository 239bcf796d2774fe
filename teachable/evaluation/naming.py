"""Teach things where they first appear, and measure how often the robot finds and names them later.

FOLDER holds NAME_depth.png, NAME_color.*, NAME_label.png, camera.json, and an objects.json of the form
{"NAME": {"1": "mug"}}, which names the numbers in the labels. Each frame is a new scene. A thing that is not
cut out counts as not named. The last row leaves half of the things untaught.
"""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from teachable.cli.options import positive
from teachable.evaluation.labelled_frames import LabelledFrame, LabelledFrames
from teachable.evaluation.robot import add_robot_arguments, new_robot, print_table, share
from teachable.evaluation.segmentation.scores import ROUGH_F, overlaps
from teachable.evaluation.tables import Table
from teachable.perception import Perception
from teachable.readers.errors import ReadError
from teachable.results import RecognizedObject
from teachable.terminal.progress import progress

SCENE_INTERVAL_S = 60.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot_arguments(parser, "labelled frames")
    parser.add_argument(
        "--lessons", type=positive, nargs="+", default=[1, 3], metavar="K", help="for a thing (default: 1 3)"
    )
    parser.add_argument("--seeds", type=positive, default=5, help="orders of the frames (default: 5)")


def run(args: argparse.Namespace) -> None:
    frames = LabelledFrames(args.folder)
    if not (names := frames.names):
        raise ReadError(frames.objects_path, 'must name the labels, as in {"NAME": {"1": "mug"}}')
    rows = []
    for lessons, untaught in [*((count, 0) for count in args.lessons), (max(args.lessons), len(names) // 2)]:
        tally: Counter[str] = Counter()
        for seed in progress(range(args.seeds), f"Teaching {lessons} times"):
            random = np.random.default_rng(seed)
            order, left_out = random.permutation(len(frames)), random.permutation(names)[:untaught].tolist()
            with new_robot(args.settings, seed) as robot:
                teacher = Teacher(robot, lessons, left_out, tally)
                for number, position in enumerate(order):
                    teacher.show(frames[position], number * SCENE_INTERVAL_S)
        scores = {key: share(tally[key], tally["questions"]) for key in ("right", "wrong", "right_guess")}
        rows.append(
            {
                "lessons": lessons,
                "things_taught": len(names) - untaught,
                "questions": tally["questions"],
                **scores,
                "untaught_but_named": share(tally["untaught but named"], tally["untaught"]),
            }
        )
    print_table(Table("naming", f"{len(frames)} frames, {args.seeds} seeds", rows), args.json)


class Teacher:
    """Teaches each thing the first `lessons` times that it is cut out, and counts the answers in `tally`."""

    def __init__(
        self, robot: Perception, lessons: int, untaught: Collection[str], tally: Counter[str]
    ) -> None:
        self._robot, self._lessons, self._untaught, self._tally = robot, lessons, untaught, tally
        self._appearances: Counter[str] = Counter()
        self._taught: Counter[str] = Counter()

    def show(self, labelled: LabelledFrame, stamp: float) -> None:
        objects = self._robot.observe(replace(labelled.frame, stamp=stamp)).objects
        if labelled.labels is None:
            return
        numbers, f = overlaps([np.asarray(item.view.indices) for item in objects], labelled.labels)
        for number, scores in zip(numbers.tolist(), f.T, strict=True):
            if name := labelled.names.get(number):
                self._judge(name, objects[scores.argmax()] if scores.max(initial=0) > ROUGH_F else None)

    def _judge(self, name: str, item: RecognizedObject | None) -> None:
        if name in self._untaught:
            self._tally.update(
                {"untaught": item is not None, "untaught but named": bool(item and item.label)}
            )
            return
        self._appearances[name] += 1
        if self._appearances[name] > self._lessons:
            label, guess = (item.label, item.best_guess) if item else ("", "")
            self._tally.update(
                questions=1, right=label == name, wrong=label not in ("", name), right_guess=guess == name
            )
        if item and self._taught[name] < self._lessons:
            self._robot.teach(name, object_id=item.id)
            self._taught[name] += 1
