"""The simulated teacher, who asks and corrects; and protocols that teach first and ask afterwards."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import cycle
from pathlib import Path
from random import Random
from typing import NamedTuple, Protocol

import numpy as np
from sklearn.metrics import roc_auc_score

from codebook_learner import Answer
from object_views import View
from teachable.readers import find_labelled_views, read_view
from teachable_core.progress import progress

CACHED_VIEWS = 4000
"""Of at most 80 kB each."""
FIRST_VIEWS = 3
PASS_MARK = 0.67
WINDOW = 3
"""Questions for each known category over which the pass mark counts."""
PATIENCE = 100
"""Questions beyond one for each category, after which the teacher gives up."""
TAUGHT_VIEWS = 10
"""For each label of the `unknown` protocol."""
MAX_OBJECT_VIEWS = 50
"""Taught of one object in the `unseen` protocol, evenly spread: video frames add little but memory."""
RELIABILITY_BINS = 10


class Learner(Protocol):
    """All that a protocol may do with a learner."""

    def teach(self, label: str, view: View) -> None: ...
    def correct(self, label: str, view: View) -> None: ...
    def ask(self, view: View) -> Answer: ...


class Dataset:
    """The views of a folder, labelled by category or else by object.

    Attributes:
        objects: For each label, the files of each of its objects.
    """

    def __init__(self, folder: Path, by_object: bool = False) -> None:
        files = defaultdict(list)
        for category, instance, path in find_labelled_views(folder):
            files[category, instance].append(path)
        self.objects: dict[str, list[list[Path]]] = {}
        for (category, instance), paths in files.items():
            self.objects.setdefault(f"{category}/{instance}" if by_object else category, []).append(paths)
        if len(self.objects) < 2:
            raise ValueError(f"{folder} has only the label {next(iter(self.objects))!r}; two are needed")
        self.labels = list(self.objects)
        self.read = lru_cache(CACHED_VIEWS)(_read_thinned)

    def paths(self, label: str) -> list[Path]:
        """The files of all of a label's objects."""
        return [path for paths in self.objects[label] for path in paths]


def _read_thinned(path: Path) -> View:
    return read_view(path).thinned()


@dataclass
class Session:
    """What happened between a teacher and a learner.

    Attributes:
        answers: Whether each best guess was right.
        recent_accuracy: After each question, the share that the pass mark applies to.
        taught_at: For each category, the number of questions before it was taught.
        passed_at: For each category that was learned, the number of questions by then.
    """

    answers: list[bool] = field(default_factory=list)
    recent_accuracy: list[float] = field(default_factory=list)
    taught_at: list[int] = field(default_factory=list)
    passed_at: list[int] = field(default_factory=list)
    stored: int = 0

    def scores(self) -> dict[str, float]:
        """How much, how fast and how well the learner learned."""
        return {
            "categories_learned": len(self.passed_at),
            "questions": len(self.answers),
            "global_accuracy": sum(self.answers) / len(self.answers),
            "views_per_category": self.stored / len(self.taught_at),
        }


def run_teacher(learner: Learner, dataset: Dataset, seed: int) -> Session:
    """Teach the shuffled categories until all are learned or the learner stalls."""
    random = Random(seed)
    session = Session()
    unstored: dict[str, deque[Path]] = {}
    for label in progress(random.sample(dataset.labels, len(dataset.labels)), f"Teaching, seed {seed}"):
        paths = dataset.paths(label)
        if len(paths) <= FIRST_VIEWS:
            raise ValueError(f"{label!r} has {len(paths)} views; the teacher needs more than {FIRST_VIEWS}")
        random.shuffle(paths)
        for path in paths[:FIRST_VIEWS]:
            learner.teach(label, dataset.read(path))
        unstored[label] = deque(paths[FIRST_VIEWS:])
        session.stored += FIRST_VIEWS
        session.taught_at.append(len(session.answers))
        if len(unstored) > 1 and not _examine(learner, dataset, unstored, session):
            break
        session.passed_at.append(len(session.answers))
    return session


def _examine(learner: Learner, dataset: Dataset, unstored: dict[str, deque[Path]], session: Session) -> bool:
    """Ask in rotation until the learner passes. A stored view is never asked about."""
    known = len(unstored)
    recent: deque[bool] = deque(maxlen=WINDOW * known)
    rotation = cycle(unstored)
    for asked in range(1, known + PATIENCE + 1):
        if not any(unstored.values()):
            break
        label = next(label for label in rotation if unstored[label])
        path = unstored[label].popleft()
        right = learner.ask(dataset.read(path)).best_guess == label
        if right:
            unstored[label].append(path)
        else:
            learner.correct(label, dataset.read(path))
            session.stored += 1
        recent.append(right)
        session.answers.append(right)
        session.recent_accuracy.append(sum(recent) / len(recent))
        if asked >= known and session.recent_accuracy[-1] > PASS_MARK:
            return True
    return False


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
