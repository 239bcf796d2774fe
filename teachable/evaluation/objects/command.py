"""The options and the output of `teachable evaluate objects`."""

from __future__ import annotations

import argparse
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean, pstdev

from codebook_learner import ObjectLearner, ObjectSettings
from teachable.evaluation.objects.codebooks import (
    DYNAMIC_REPRESENTATIVENESS,
    Design,
    ScheduledLearner,
    Trial,
    designs,
    make_learner,
    run_design,
)
from teachable.evaluation.objects.plots import plot_comparison, plot_learning, plot_reliability, plot_session
from teachable.evaluation.objects.protocols import (
    Dataset,
    Learner,
    run_teacher,
    run_unknown,
    run_unseen,
    score,
)
from teachable.evaluation.results import Table

Scores = Mapping[str, Sequence[Mapping[str, float]]]
"""For each learner, the scores of each seed."""


def objects_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, help="labelled views: PCD, PLY or Washington crops")
    add("--protocol", choices=("teacher", "unseen", "unknown", "codebooks"), default="teacher")
    add("--label", choices=("category", "object"), default="category", help="the folder level to learn")
    add(
        "--method",
        choices=("default", "paper", "printed"),
        default="default",
        help="paper: Oliveira et al. behind a duplicate filter and a release gate; printed: without them",
    )
    add("--seeds", type=int, default=10, metavar="COUNT", help="runs to average (default: 10)")
    add(
        "--words",
        type=int,
        nargs="+",
        default=[8, 20, 50],
        metavar="K",
        help="first sizes of `codebooks`; `printed` takes the largest",
    )
    add(
        "--representativeness",
        type=float,
        nargs="+",
        default=[0.05, 0.25, 0.75],
        metavar="R",
        help="`codebooks`: shares of the labels that static words are fitted to",
    )
    add("--plots", type=Path, metavar="FOLDER", help="write the plots here")
    add("--json", action="store_true", help="print JSON, with the score of every seed")


def objects(args: argparse.Namespace) -> None:
    """Measure object learning on a folder of labelled views.

    The folder holds CATEGORY/FILE or CATEGORY/OBJECT/FILE. Protocols: `teacher` teaches, asks and corrects;
    `unseen` asks about an object left out of each category; `unknown` teaches half of the labels and asks
    about all; `codebooks` compares the paper's dynamic codebooks with static ones.
    """
    _check(args)
    dataset = Dataset(args.folder, by_object=args.label == "object")
    if args.plots:
        args.plots.mkdir(parents=True, exist_ok=True)
    protocol = {"teacher": _teacher, "codebooks": _codebooks}.get(args.protocol, _held_out)
    summary = {name: summarise(runs) for name, runs in protocol(args, dataset).items()}
    if args.json:
        print(json.dumps({"protocol": args.protocol, "labels": len(dataset.labels), "learners": summary}))
    else:
        rows = [
            {"": name} | {k.replace("_", " "): _cell(v) for k, v in s.items()} for name, s in summary.items()
        ]
        title = f"{args.protocol}, {len(dataset.labels)} labels; mean ± deviation over {args.seeds} seeds"
        Table(args.protocol, title, rows).show()


def summarise(runs: Sequence[Mapping[str, float]]) -> dict[str, dict]:
    """Each score's mean, deviation and values."""
    columns = {name: [scores[name] for scores in runs] for name in runs[0]}
    return {
        name: {"mean": fmean(row), "deviation": pstdev(row), "seeds": row} for name, row in columns.items()
    }


def _check(args: argparse.Namespace) -> None:
    for option, value in (("--seeds", args.seeds), ("--words", min(args.words))):
        if value < 1:
            raise ValueError(f"{option} must be at least 1, not {value}")
    if not all(0 < share <= 1 for share in args.representativeness):
        raise ValueError(f"--representativeness must be above 0 and at most 1, not {args.representativeness}")


def _learner(args: argparse.Namespace, dataset: Dataset, seed: int) -> Learner:
    if args.method == "printed":
        design = Design(True, max(args.words), DYNAMIC_REPRESENTATIVENESS)
        return make_learner(design, dataset, seed)
    return ObjectLearner(ObjectSettings(method=args.method), seed)


def _teacher(args: argparse.Namespace, dataset: Dataset) -> Scores:
    sessions, scores = [], []
    for seed in range(args.seeds):
        learner = _learner(args, dataset, seed)
        sessions.append(session := run_teacher(learner, dataset, seed))
        if isinstance(learner, ScheduledLearner):
            scores.append(Trial(session, learner.updates, learner.words).scores())
        else:
            scores.append(session.scores())
    if args.plots:
        plot_session(sessions[0], (), args.plots / "session.png")
        plot_learning({args.method: sessions}, args.plots / "learning.png")
    return {args.method: scores}


def _held_out(args: argparse.Namespace, dataset: Dataset) -> Scores:
    protocol = run_unseen if args.protocol == "unseen" else run_unknown
    runs = [protocol(_learner(args, dataset, seed), dataset, seed) for seed in range(args.seeds)]
    if args.plots:
        plot_reliability([outcome for run in runs for outcome in run], args.plots / "reliability.png")
    return {args.method: [score(outcomes) for outcomes in runs]}


def _codebooks(args: argparse.Namespace, dataset: Dataset) -> Scores:
    grid = designs(sorted(args.words), args.representativeness)
    trials = {design: [run_design(design, dataset, seed) for seed in range(args.seeds)] for design in grid}
    if args.plots:
        example = trials[next(design for design in grid if design.dynamic)][0]
        plot_session(example.session, example.updates, args.plots / "session.png")
        plot_comparison(trials, args.plots / "codebooks.png")
    return {str(design): [trial.scores() for trial in runs] for design, runs in trials.items()}


def _cell(score: Mapping[str, float]) -> str:
    digits = 3 if score["mean"] <= 1 else 1
    return f"{score['mean']:.{digits}f} ± {score['deviation']:.{digits}f}"
