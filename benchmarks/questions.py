"""Does answering the console's questions teach more than as many lessons chosen at random?

    python benchmarks/questions.py FOLDER

FOLDER is as for `teachable evaluate naming`. The robot looks at two thirds of the frames, each a new scene.
A simulated person then answers questions, or teaches things that were found in those frames. The score is
the share of the labelled things in the other frames that get their right `label`; one that is not cut out
counts against it. A question about something that has no name is skipped, and still counts as an answer.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from object_views import View, find_views
from teachable.evaluation.labelled_frames import ROUGH_F, LabelledFrame, LabelledFrames, overlaps
from teachable.evaluation.results import new_robot
from teachable.perception import Perception
from teachable_console.questions import rank_questions
from teachable_console.sightings import Sightings


class Found(NamedTuple):
    """The views of one frame with their true names, which are empty for none."""

    names: dict[View, str]
    things: int


def find(labelled: LabelledFrame) -> Found:
    if labelled.labels is None:
        raise SystemExit(f"{labelled.name} has no NAME_label.png.")
    views = find_views(labelled.frame)
    numbers, f = overlaps([np.asarray(view.indices) for view in views], labelled.labels)
    names = [""] * len(views)
    for number, scores in zip(numbers.tolist(), f.T, strict=True):
        if scores.max(initial=0) > ROUGH_F:
            names[scores.argmax()] = labelled.names.get(number, "")
    return Found({view.thinned(): name for view, name in zip(views, names, strict=True)}, len(labelled.names))


def teach_at_random(robot: Perception, names: dict[View, str], count: int, seed: int) -> None:
    views = [view for view, name in names.items() if name]
    for position in np.random.default_rng(seed).permutation(len(views))[:count]:
        robot.teach(names[views[position]], views[position])


def answer(robot: Perception, names: dict[View, str], count: int, seed: int, checks: bool) -> None:
    """The person names the first sighting of a question, and if `checks`, ticks all that show the same."""
    sightings = Sightings()
    for number, view in enumerate(names):
        item = SimpleNamespace(id=number, kind_id=0, confidence=0.0, truncated=view.truncated)
        sightings.look(number, [item], {number: view})
    for lessons in range(1, count + 1):
        if not (questions := rank_questions(sightings.by_id().values(), robot.ask, lessons)):
            break
        shown = questions[0].sightings
        name = names[shown[0].view]
        ticked = [one for one in shown if names[one.view] == name] if checks else questions[0].ticked
        if name:
            robot.teach(name, [one.view for one in ticked])
        sightings.drop(one.id for one in ticked)


TEACHERS: dict[str, Callable[[Perception, dict[View, str], int, int], None]] = {
    "lessons at random": teach_at_random,
    "answers": partial(answer, checks=True),
    "answers, with the ticks as offered": partial(answer, checks=False),
}


def score(teacher: str, frames: list[Found], count: int, seed: int) -> tuple[float, float, int]:
    """Return the shares of right and of wrong labels, and the number of stored views."""
    shuffled = [frames[position] for position in np.random.default_rng(seed).permutation(len(frames))]
    seen, unseen = shuffled[len(frames) // 3 :], shuffled[: len(frames) // 3]
    with new_robot(None, seed) as robot:
        TEACHERS[teacher](robot, {v: name for found in seen for v, name in found.names.items()}, count, seed)
        labels = [
            (robot.ask(view).label, name) for each in unseen for view, name in each.names.items() if name
        ]
        right = sum(label == name for label, name in labels)
        wrong = sum(label not in ("", name) for label, name in labels)
        things = sum(each.things for each in unseen)
        return right / things, wrong / things, len(robot.list_views())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=100, help="of answers, or of lessons")
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    frames = [find(labelled) for labelled in LabelledFrames(args.folder)]
    for teacher in TEACHERS:
        scores = np.array([score(teacher, frames, args.count, seed) for seed in range(args.seeds)])
        right, wrong, views = scores.mean(axis=0)
        by_seed = " ".join(f"{share:.2f}" for share in scores[:, 0])
        print(f"{args.count} {teacher}: right {right:.3f} ({by_seed}), wrong {wrong:.3f}, {views:.0f} views")


if __name__ == "__main__":
    main()
