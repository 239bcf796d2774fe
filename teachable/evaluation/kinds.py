"""Teach one object of each category, and ask about all the others: is a new mug known as a mug?

FOLDER has a subfolder for each category, and in that one for each object, with its views.
"""

from __future__ import annotations

import argparse
from collections import Counter

import numpy as np

from teachable.cli.options import positive
from teachable.evaluation.objects.dataset import Dataset
from teachable.evaluation.robot import add_robot_arguments, new_robot, print_table, share
from teachable.evaluation.tables import Table
from teachable.terminal.progress import progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot_arguments(parser, "labelled views")
    parser.add_argument(
        "--views", type=positive, default=5, help="of each object, evenly spread (default: 5)"
    )
    parser.add_argument(
        "--seeds", type=positive, default=5, help="choices of the taught objects (default: 5)"
    )


def run(args: argparse.Namespace) -> None:
    dataset, tally = Dataset(args.folder), Counter[str]()
    objects = {
        label: [paths[:: max(len(paths) // args.views, 1)][: args.views] for paths in members]
        for label, members in dataset.objects.items()
    }
    for seed in progress(range(args.seeds), "Teaching and asking"):
        random = np.random.default_rng(seed)
        taught = {label: members[random.integers(len(members))] for label, members in objects.items()}
        with new_robot(args.settings, seed) as robot:
            for label, paths in taught.items():
                robot.teach_all(label, [dataset.read(path) for path in paths])
            for label, members in objects.items():
                for path in (path for paths in members if paths is not taught[label] for path in paths):
                    answer = robot.ask(dataset.read(path))
                    tally.update(
                        questions=1,
                        right=answer.label == label,
                        wrong=answer.label not in ("", label),
                        right_guess=answer.best_guess == label,
                    )
    scores = {key: share(tally[key], tally["questions"]) for key in ("right", "wrong", "right_guess")}
    title = f"{len(objects)} categories, {args.seeds} seeds"
    print_table(Table("kinds", title, [{"questions": tally["questions"], **scores}]), args.json)
