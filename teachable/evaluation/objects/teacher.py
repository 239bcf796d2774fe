"""The simulated teacher: teach a category, ask and correct until it is learned, then teach the next."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from random import Random

from teachable.evaluation.objects.dataset import Dataset, Learner
from teachable.terminal.progress import progress

FIRST_VIEWS = 3
PASS_MARK = 0.67
WINDOW = 3
"""Questions for each known category over which the pass mark counts."""
PATIENCE = 100
"""Questions beyond one for each category, after which the teacher gives up."""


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
