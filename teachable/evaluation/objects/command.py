"""The options and the output of `teachable evaluate objects`."""

from __future__ import annotations

import argparse
import importlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean, pstdev
from types import ModuleType

from codebook_learner import ObjectLearner, ObjectSettings
from teachable.evaluation.objects import codebooks, held_out
from teachable.evaluation.objects.dataset import Dataset, Learner
from teachable.evaluation.objects.scheduled_learner import ScheduledLearner
from teachable.evaluation.objects.teacher import run_teacher

Scores = Mapping[str, Sequence[Mapping[str, float]]]
"""For each learner, the scores of each seed."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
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
    add("--deep-model", default="", metavar="NAME", help="hub name or folder of a DINOv2 model")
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


def run(args: argparse.Namespace) -> None:
    _check(args)
    dataset = Dataset(args.folder, by_object=args.label == "object")
    plots = None
    if args.plots:  # Both can fail, and should do so before the long work.
        plots = importlib.import_module("teachable.evaluation.objects.plots")
        args.plots.mkdir(parents=True, exist_ok=True)
    protocol = {"teacher": _teacher, "codebooks": _codebooks}.get(args.protocol, _held_out)
    summary = {name: summarise(runs) for name, runs in protocol(args, dataset, plots).items()}
    if args.json:
        print(json.dumps({"protocol": args.protocol, "labels": len(dataset.labels), "learners": summary}))
    else:
        print(f"{args.protocol}, {len(dataset.labels)} labels; mean ± deviation over {args.seeds} seeds")
        print(_table(summary))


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
    if args.deep_model and args.method != "default":
        raise ValueError(f"--deep-model needs --method default, not {args.method}")
    if not all(0 < share <= 1 for share in args.representativeness):
        raise ValueError(f"--representativeness must be above 0 and at most 1, not {args.representativeness}")


def _learner(args: argparse.Namespace, dataset: Dataset, seed: int) -> Learner:
    if args.method == "printed":
        design = codebooks.Design(True, max(args.words), codebooks.DYNAMIC_REPRESENTATIVENESS)
        return codebooks.make_learner(design, dataset, seed)
    return ObjectLearner(ObjectSettings(method=args.method, deep_model=args.deep_model), seed)


def _teacher(args: argparse.Namespace, dataset: Dataset, plots: ModuleType | None) -> Scores:
    sessions, scores = [], []
    for seed in range(args.seeds):
        learner = _learner(args, dataset, seed)
        sessions.append(session := run_teacher(learner, dataset, seed))
        if isinstance(learner, ScheduledLearner):
            scores.append(codebooks.Trial(session, learner.updates, learner.words).scores())
        else:
            scores.append(session.scores())
    if plots:
        plots.plot_session(sessions[0], (), args.plots / "session.png")
        plots.plot_learning({args.method: sessions}, args.plots / "learning.png")
    return {args.method: scores}


def _held_out(args: argparse.Namespace, dataset: Dataset, plots: ModuleType | None) -> Scores:
    protocol = held_out.run_unseen if args.protocol == "unseen" else held_out.run_unknown
    runs = [protocol(_learner(args, dataset, seed), dataset, seed) for seed in range(args.seeds)]
    if plots:
        plots.plot_reliability([outcome for run in runs for outcome in run], args.plots / "reliability.png")
    return {args.method: [held_out.score(outcomes) for outcomes in runs]}


def _codebooks(args: argparse.Namespace, dataset: Dataset, plots: ModuleType | None) -> Scores:
    designs = codebooks.designs(sorted(args.words), args.representativeness)
    trials = {
        design: [codebooks.run_design(design, dataset, seed) for seed in range(args.seeds)]
        for design in designs
    }
    if plots:
        example = trials[next(design for design in designs if design.dynamic)][0]
        plots.plot_session(example.session, example.updates, args.plots / "session.png")
        plots.plot_comparison(trials, args.plots / "codebooks.png")
    return {str(design): [trial.scores() for trial in runs] for design, runs in trials.items()}


def _table(summary: Mapping[str, Mapping[str, Mapping]]) -> str:
    rows = [["", *(name.replace("_", " ") for name in next(iter(summary.values())))]]
    for name, scores in summary.items():
        rows.append([name, *(_cell(score["mean"], score["deviation"]) for score in scores.values())])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _cell(mean: float, deviation: float) -> str:
    digits = 3 if mean <= 1 else 1
    return f"{mean:.{digits}f} ± {deviation:.{digits}f}"
