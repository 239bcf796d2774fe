"""What unlabelled views from another place cost the objects that were taught.

Usage: python benchmarks/recognition_drift.py DATA/views [--seeds 3]
"""

from __future__ import annotations

import argparse
from pathlib import Path
from random import Random

import numpy as np

from codebook_learner import ObjectLearner
from teachable.evaluation.objects.protocols import Dataset

LABELS = 20
TAUGHT_VIEWS = 3
ASKED_VIEWS = 25
UNLABELLED_VIEWS = 1200


def accuracy_before_and_after(home: Dataset, away: Dataset, seed: int) -> tuple[float, float]:
    """Teach at home, look round elsewhere, and ask the same questions each time."""
    random, learner, questions = Random(seed), ObjectLearner(seed=seed), []
    for label in random.sample(home.labels, LABELS):
        views = [home.read(path) for path in random.sample(home.paths(label), TAUGHT_VIEWS + ASKED_VIEWS)]
        for view in views[:TAUGHT_VIEWS]:
            learner.teach(label, view)
        questions += [(label, view) for view in views[TAUGHT_VIEWS:]]

    def accuracy() -> float:
        return float(np.mean([learner.ask(view).best_guess == label for label, view in questions]))

    before = accuracy()
    for path in random.sample(
        [path for label in away.labels for path in away.paths(label)], UNLABELLED_VIEWS
    ):
        learner.observe(away.read(path))
    return before, accuracy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("views", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    sets = {name: Dataset(args.views / name, by_object=name == "eth80") for name in ("eth80", "restaurant20")}
    for home, away in (("eth80", "restaurant20"), ("restaurant20", "eth80")):
        runs = np.array(
            [accuracy_before_and_after(sets[home], sets[away], seed) for seed in range(args.seeds)]
        )
        before, after = runs.mean(axis=0)
        worst = (runs[:, 0] - runs[:, 1]).max()
        print(f"taught {home}, saw {away}: {before:.3f} before, {after:.3f} after; largest loss {worst:.3f}")


if __name__ == "__main__":
    main()
