"""Protocols that teach first and ask afterwards: unseen objects, and unknown ones."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from teachable.evaluation.objects.dataset import Dataset, Learner
from teachable.terminal.progress import progress

TAUGHT_VIEWS = 10
"""For each label of the `unknown` protocol."""
MAX_OBJECT_VIEWS = 50
"""Taught of one object in the `unseen` protocol, evenly spread: video frames add little but memory."""
RELIABILITY_BINS = 10


class Outcome(NamedTuple):
    """One question, and whether its label had been taught."""

    taught: bool
    right: bool
    known: bool
    confidence: float


def run_unseen(learner: Learner, dataset: Dataset, seed: int) -> list[Outcome]:
    """Leave one object of each category out, teach the rest, and ask about its views."""
    if all(len(objects) < 2 for objects in dataset.objects.values()):
        raise ValueError(
            "no label has two objects; `unseen` needs CATEGORY/OBJECT/FILE, labelled by category"
        )
    random = Random(seed)
    lessons, questions = [], []
    for label, objects in dataset.objects.items():
        objects = random.sample(objects, len(objects))
        if len(objects) > 1:
            questions += [(label, path) for path in objects.pop()]
        lessons += [
            (label, path) for paths in objects for path in paths[:: -(-len(paths) // MAX_OBJECT_VIEWS)]
        ]
    return _teach_then_ask(learner, dataset, random.sample(lessons, len(lessons)), questions)


def run_unknown(learner: Learner, dataset: Dataset, seed: int) -> list[Outcome]:
    """Teach half of the labels, and ask about all other views."""
    random = Random(seed)
    lessons, questions = [], []
    for rank, label in enumerate(random.sample(dataset.labels, len(dataset.labels))):
        views = [(label, path) for path in dataset.paths(label)]
        if len(views) < 2:
            raise ValueError(f"{label!r} has one view; `unknown` needs one to teach and one to ask about")
        random.shuffle(views)
        taught = min(TAUGHT_VIEWS, len(views) // 2) if rank < len(dataset.labels) // 2 else 0
        lessons += views[:taught]
        questions += views[taught:]
    return _teach_then_ask(learner, dataset, lessons, questions)


def score(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """The accuracy on taught labels and, if others were asked about, how well they were told apart."""
    from sklearn.metrics import roc_auc_score

    taught, right, known, confidence = map(np.array, zip(*outcomes, strict=True))
    scores = {"accuracy": right[taught].mean(), "taught_named_rightly": (known & right)[taught].mean()}
    if not taught.all():
        stated, observed, counts = reliability(outcomes)
        scores["untaught_called_unknown"] = 1 - known[~taught].mean()
        scores["auroc"] = roc_auc_score(taught, confidence)
        scores["calibration_error"] = np.average(abs(stated - observed), weights=counts)
    return {name: float(value) for name, value in scores.items()}


def reliability(outcomes: Sequence[Outcome]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each bin of confidence that is not empty: the mean confidence, the share right, and the count."""
    _, right, _, confidence = map(np.array, zip(*outcomes, strict=True))
    bins = np.minimum(confidence * RELIABILITY_BINS, RELIABILITY_BINS - 1).astype(int)
    _, bins, counts = np.unique(bins, return_inverse=True, return_counts=True)
    return np.bincount(bins, confidence) / counts, np.bincount(bins, right) / counts, counts


def _teach_then_ask(
    learner: Learner, dataset: Dataset, lessons: list[tuple[str, Path]], questions: list[tuple[str, Path]]
) -> list[Outcome]:
    for label, path in progress(lessons, "Teaching"):
        learner.teach(label, dataset.read(path))
    taught = {label for label, _ in lessons}
    outcomes = []
    for label, path in progress(questions, "Asking"):
        answer = learner.ask(dataset.read(path))
        outcomes.append(Outcome(label in taught, answer.best_guess == label, answer.known, answer.confidence))
    return outcomes
