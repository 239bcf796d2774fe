"""Evaluations on labelled frames and views: naming, pointing, words and kinds."""

from __future__ import annotations

import argparse
import json
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from object_views import Frame, ViewSettings
from object_views.tracking.video import VideoSegmenter
from teachable.cli.options import positive
from teachable.evaluation.labelled_frames import MATCHED_F, ROUGH_F, LabelledFrame, LabelledFrames, overlaps
from teachable.evaluation.objects.protocols import Dataset
from teachable.evaluation.results import Table, Tally, add_robot_arguments, new_robot
from teachable.perception import Perception
from teachable.readers.files import ReadError
from teachable_core.config.settings import Settings
from teachable_core.errors import RequestError
from teachable_core.models import ModelClient, wait
from teachable_core.progress import progress
from teachable_core.results import RecognizedObject
from teachable_core.seeing.finder import ViewFinder
from teachable_core.seeing.sight import ObjectsInSight

SCENE_INTERVAL_S = 60.0
BOX_MARGIN = 4
KINDS_FORM = '{"red_mug": ["mug", "cup"]}'
SCORES = {
    "suggested_first": "things",
    "among_three": "things",
    "found_first": "present",
    "nothing_if_absent": "absent",
}
"""Each is a share of these."""


def _frames_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot_arguments(parser, "labelled frames")
    parser.add_argument("--every", type=positive, default=1, metavar="N", help="use only every Nth frame")


def naming_arguments(parser: argparse.ArgumentParser) -> None:
    _frames_arguments(parser)
    parser.add_argument(
        "--lessons", type=positive, nargs="+", default=[1, 3], metavar="K", help="for a thing (default: 1 3)"
    )
    parser.add_argument("--seeds", type=positive, default=5, help="orders of the frames (default: 5)")


def naming(args: argparse.Namespace) -> None:
    """Teach things where they first appear, and measure how often the robot finds and names them later.

    FOLDER holds NAME_depth.png, NAME_color.*, NAME_label.png, camera.json, and an objects.json of the form
    {"NAME": {"1": "mug"}}, which names the numbers in the labels. Each frame is a new scene. A thing that is
    not cut out counts as not named. The last row leaves half of the things untaught.
    """
    frames = LabelledFrames(args.folder, every=args.every)
    if not (names := frames.names):
        raise ReadError(frames.objects_path, 'must name the labels, as in {"NAME": {"1": "mug"}}')
    rows = []
    for lessons, untaught in [*((count, 0) for count in args.lessons), (max(args.lessons), len(names) // 2)]:
        tally = Tally()
        for seed in progress(range(args.seeds), f"Teaching {lessons} times"):
            random = np.random.default_rng(seed)
            order, left_out = random.permutation(len(frames)), random.permutation(names)[:untaught].tolist()
            with new_robot(args.settings, seed) as robot:
                teacher = Teacher(robot, lessons, left_out, tally)
                for number, position in enumerate(order):
                    teacher.show(frames[position], number * SCENE_INTERVAL_S)
        named = tally.share("untaught but named", "untaught")
        row = {"lessons": lessons, "things_taught": len(names) - untaught, **tally.answers()}
        rows.append(row | {"untaught_but_named": named})
    Table("naming", f"{len(frames)} frames, {args.seeds} seeds", rows).show(args.json)


class Teacher:
    """Teaches each thing the first `lessons` times that it is cut out, and counts the answers in `tally`."""

    def __init__(self, robot: Perception, lessons: int, untaught: Collection[str], tally: Tally) -> None:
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
            self._tally.note_answer(name, *((item.label, item.best_guess) if item else ("", "")))
        if item and self._taught[name] < self._lessons:
            self._robot.teach(name, object_id=item.id)
            self._taught[name] += 1


def pointing_arguments(parser: argparse.ArgumentParser) -> None:
    _frames_arguments(parser)


def pointing(args: argparse.Namespace) -> None:
    """Measure how well `pick` cuts out the things of labelled frames.

    FOLDER holds NAME_depth.png, NAME_color.*, camera.json, and NAME_label.png, which numbers the things. A
    click is on a thing's innermost pixel, and a box is its bounding box grown by 4 pixels. Each is made on a
    frame in which nothing was picked yet, and is right if the view overlaps the thing with an F above 0.75.
    With `models: true` in the settings, SAM helps.
    """
    settings = Settings.load(args.settings) if args.settings else Settings()
    frames, tally = LabelledFrames(args.folder, every=args.every), Tally()
    models = ModelClient.of(settings.nodes)
    for labelled in progress(frames, "Pointing", len(frames)):
        if labelled.labels is None:
            continue
        finder, first = _after_a_look(labelled.frame, settings.views, models)
        for number in np.unique(labelled.labels[labelled.labels > 0]):
            truth = labelled.labels == number
            tally["things"] += 1
            for way, where in gestures(truth).items():
                with suppress(RequestError):
                    object_id, sight = wait(
                        finder.pick(where if way == "pixel" else None, where if way == "box" else None)
                    )
                    found = truth.ravel()[sight.full_views[object_id].indices]
                    tally[way] += bool(2 * found.sum() > MATCHED_F * (len(found) + truth.sum()))
                    if object_id not in first.views:
                        finder, first = _after_a_look(labelled.frame, settings.views, models)
    scores = {"click": tally.share("pixel", "things"), "box": tally.share("box", "things")}
    Table("pointing", "Share of the things", [{"things": tally["things"], **scores}]).show(args.json)


def _after_a_look(
    frame: Frame, settings: ViewSettings, models: ModelClient
) -> tuple[ViewFinder, ObjectsInSight]:
    finder = ViewFinder(settings, models=models)
    finder.video = VideoSegmenter()  # Without key frames, so that SAM is measured at the gesture alone.
    return finder, finder.look(frame)


def gestures(mask: np.ndarray) -> dict[str, list[int]]:
    """Return the `pixel` and the `box` by which a person would point at the thing in an (H, W) mask."""
    inset = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    box = [left - BOX_MARGIN, top - BOX_MARGIN, left + width + BOX_MARGIN, top + height + BOX_MARGIN]
    return {"pixel": list(cv2.minMaxLoc(inset)[3]), "box": box}


def words_arguments(parser: argparse.ArgumentParser) -> None:
    _frames_arguments(parser)
    parser.add_argument(
        "--kinds",
        type=Path,
        metavar="FILE",
        help=f"JSON such as {KINDS_FORM}: a thing's right names, first its kind (default: its own name)",
    )


def words(args: argparse.Namespace) -> None:
    """Measure `suggest` and `search` on labelled frames, with nothing taught.

    FOLDER is as for `naming`. In each frame, every thing is picked by its box and given to `suggest`. Then
    every kind of thing in FOLDER is searched for: one that is in the frame should come first, and one that is
    not should give nothing. A thing that cannot be picked counts as wrong.
    """
    frames, tally = LabelledFrames(args.folder, every=args.every), Tally()
    given = _read_kinds(args.kinds) if args.kinds else {}
    if not (kinds := {name: given.get(name, [name.replace("_", " ")]) for name in frames.names}):
        raise ReadError(frames.objects_path, 'must name the labels, as in {"NAME": {"1": "mug"}}')
    with new_robot(args.settings, models=True, learning=False) as robot:
        for number, labelled in enumerate(progress(frames, "Suggesting and searching", len(frames))):
            if labelled.labels is not None:
                robot.observe(replace(labelled.frame, stamp=number * SCENE_INTERVAL_S))
                tally.update(_suggestions(robot, labelled, kinds) + _searches(robot, labelled, kinds))
    row = {key: tally[key] for key in SCORES.values()} | {k: tally.share(k, n) for k, n in SCORES.items()}
    Table("words", f"{len(frames)} frames", [row]).show(args.json)


def _suggestions(robot: Perception, labelled: LabelledFrame, kinds: Mapping[str, list[str]]) -> Tally:
    tally = Tally()
    for number, name in labelled.names.items():
        if (truth := np.asarray(labelled.labels == number)).any():
            tally["things"] += 1
            with suppress(RequestError):
                item = robot.pick(box=gestures(truth)["box"])
                right = [label in kinds[name] for label, _ in robot.suggest(object_id=item.id)]
                tally.update(suggested_first=right[0], among_three=any(right[:3]))
    return tally


def _searches(robot: Perception, labelled: LabelledFrame, kinds: Mapping[str, list[str]]) -> Tally:
    assert labelled.labels is not None
    tally = Tally()
    for kind in sorted({names[0] for names in kinds.values()}):
        found = robot.search(kind)[:1]
        numbers, f = overlaps([np.asarray(item.view.indices) for item in found], labelled.labels)
        wanted = [number for number, name in labelled.names.items() if kinds[name][0] == kind]
        if (columns := np.isin(numbers, wanted)).any():
            tally.update(present=1, found_first=bool((f[:, columns] > ROUGH_F).any()))
        else:
            tally.update(absent=1, nothing_if_absent=not found)
    return tally


def _read_kinds(path: Path) -> dict[str, list[str]]:
    with suppress(ValueError, AttributeError):
        kinds = dict(json.loads(path.read_bytes()).items())
        if all(isinstance(names, list) and names and isinstance(names[0], str) for names in kinds.values()):
            return kinds
    raise ReadError(path, f"should be JSON like {KINDS_FORM}")


def kinds_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot_arguments(parser, "labelled views")
    parser.add_argument(
        "--views", type=positive, default=5, help="of each object, evenly spread (default: 5)"
    )
    parser.add_argument(
        "--seeds", type=positive, default=5, help="choices of the taught objects (default: 5)"
    )


def kinds(args: argparse.Namespace) -> None:
    """Teach one object of each category, and ask about all the others: is a new mug known as a mug?

    FOLDER has a subfolder for each category, and in that one for each object, with its views.
    """
    dataset, tally = Dataset(args.folder), Tally()
    objects = {
        label: [paths[:: max(len(paths) // args.views, 1)][: args.views] for paths in members]
        for label, members in dataset.objects.items()
    }
    for seed in progress(range(args.seeds), "Teaching and asking"):
        random = np.random.default_rng(seed)
        taught = {label: members[random.integers(len(members))] for label, members in objects.items()}
        with new_robot(args.settings, seed) as robot:
            for label, paths in taught.items():
                robot.teach(label, [dataset.read(path) for path in paths])
            for label, members in objects.items():
                for path in (path for paths in members if paths is not taught[label] for path in paths):
                    answer = robot.ask(dataset.read(path))
                    tally.note_answer(label, answer.label, answer.best_guess)
    title = f"{len(objects)} categories, {args.seeds} seeds"
    Table("kinds", title, [tally.answers()]).show(args.json)
