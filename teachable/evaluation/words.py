"""Measure `suggest` and `search` on labelled frames, with nothing taught.

FOLDER is as for `naming`. In each frame, every thing is picked by its box and given to `suggest`. Then every
kind of thing in FOLDER is searched for: one that is in the frame should come first, and one that is not
should give nothing. A thing that cannot be picked counts as wrong.
"""

from __future__ import annotations

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from teachable.config.settings import Settings
from teachable.errors import RequestError
from teachable.evaluation.labelled_frames import LabelledFrame, LabelledFrames
from teachable.evaluation.naming import SCENE_INTERVAL_S
from teachable.evaluation.pointing import gestures
from teachable.evaluation.robot import add_robot_arguments, print_table, share
from teachable.evaluation.segmentation.scores import ROUGH_F, overlaps
from teachable.evaluation.tables import Table
from teachable.perception import Perception
from teachable.pretrained.local_models import required_models
from teachable.readers.errors import ReadError
from teachable.terminal.progress import progress

KINDS_FORM = '{"red_mug": ["mug", "cup"]}'
SCORES = {
    "suggested_first": "things",
    "among_three": "things",
    "found_first": "present",
    "nothing_if_absent": "absent",
}
"""Each is a share of these."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot_arguments(parser, "labelled frames")
    parser.add_argument(
        "--kinds",
        type=Path,
        metavar="FILE",
        help=f"JSON such as {KINDS_FORM}: a thing's right names, first its kind (default: its own name)",
    )


def run(args: argparse.Namespace) -> None:
    settings = Settings.load(args.settings) if args.settings else Settings()
    settings = replace(settings, nodes=replace(settings.nodes, models=True, learning=False))
    frames, tally, names = LabelledFrames(args.folder), Counter[str](), required_models(settings.nodes).names
    given = _read_kinds(args.kinds) if args.kinds else {}
    if not (kinds := {name: given.get(name, [name.replace("_", " ")]) for name in frames.names}):
        raise ReadError(frames.objects_path, 'must name the labels, as in {"NAME": {"1": "mug"}}')
    with tempfile.TemporaryDirectory() as folder, Perception(folder, settings) as robot:
        for number, labelled in enumerate(progress(frames, "Suggesting and searching", len(frames))):
            if labelled.labels is not None:
                robot.observe(replace(labelled.frame, stamp=number * SCENE_INTERVAL_S))
                tally += _suggestions(robot, labelled, kinds) + _searches(robot, labelled, kinds)
    row = {key: tally[key] for key in SCORES.values()} | {
        k: share(tally[k], tally[n]) for k, n in SCORES.items()
    }
    print_table(Table("words", f"{len(frames)} frames, {len(names)} names", [row]), args.json)


def _suggestions(robot: Perception, labelled: LabelledFrame, kinds: Mapping[str, list[str]]) -> Counter[str]:
    tally = Counter[str]()
    for number, name in labelled.names.items():
        if (truth := np.asarray(labelled.labels == number)).any():
            tally["things"] += 1
            with suppress(RequestError):
                item = robot.pick(box=gestures(truth)["box"])
                right = [label in kinds[name] for label, _ in robot.suggest(object_id=item.id)]
                tally.update(suggested_first=right[0], among_three=any(right[:3]))
    return tally


def _searches(robot: Perception, labelled: LabelledFrame, kinds: Mapping[str, list[str]]) -> Counter[str]:
    assert labelled.labels is not None
    tally = Counter[str]()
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
