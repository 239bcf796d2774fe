"""What each part of the default contributes: the protocols again, with one part left out or changed.

Usage: python benchmarks/recognition_ablation.py DATA/views [--seeds 3]

To share the work between variants, each seed's words are learned online from 100 random views before the
protocol starts, and not during it. "Frozen words" stop after the three views of a first lesson.
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from collections.abc import Callable
from copy import copy
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from codebook_learner import Answer, ObjectSettings
from codebook_learner.classifier import categories as categories_module
from codebook_learner.classifier.categories import Categories
from codebook_learner.classifier.metric import Whitening, fit_whitening
from codebook_learner.codebook.encoder import Encoder
from codebook_learner.codebook.online import CodebookLearner
from codebook_learner.features.cues import ASPECT_WEIGHTS, CUES
from teachable.evaluation.objects import protocols
from teachable.evaluation.objects.protocols import Dataset, run_teacher

SETTINGS = ObjectSettings()
Keep = Callable[[str, str], bool]
"""Whether to keep a part of the encoding, by its cue and its kind: histogram, offsets or size."""

VARIANTS: dict[str, Keep] = {
    "all parts": lambda cue, kind: True,
    "no colour": lambda cue, kind: cue != "tint",
    "no texture": lambda cue, kind: cue not in ("pattern", "grain"),
    "no shape words": lambda cue, kind: cue != "pairs",
    "no size": lambda cue, kind: kind != "size",
    "no orientation": lambda cue, kind: cue not in ("chords", "layout"),
    "histograms, not Fisher vectors": lambda cue, kind: kind != "offsets",
}


class EncodedLearner:
    """Is given files, and looks up the chosen columns of their encodings."""

    def __init__(self, encoder: Encoder, encodings: dict[Path, np.ndarray], keep: Keep) -> None:
        parts = []
        order = list(ASPECT_WEIGHTS)
        for cue in sorted(CUES["default"], key=lambda name: order.index(CUES["default"][name].aspect)):
            if mixture := encoder.codebook.mixtures.get(cue):
                parts += [(cue, "histogram")] * len(mixture) + [(cue, "offsets")] * mixture.means.size
        parts += [("", "size")] * (encoder.length - len(parts))
        self._kept = np.array([keep(*part) for part in parts])
        before = np.concatenate([[0], self._kept.cumsum()])
        reduced = copy(encoder)
        reduced.aspects = {
            name: slice(before[part.start], before[part.stop]) for name, part in encoder.aspects.items()
        }
        reduced.aspects = {name: part for name, part in reduced.aspects.items() if part.start < part.stop}
        reduced.length = before[-1]
        self._categories, self._encodings = Categories(reduced, SETTINGS), encodings
        self._labels: list[str] = []

    def teach(self, label: str, view: Any) -> None:
        self._labels.append(label)
        self._categories.add(len(self._labels), self._labels.index(label), self._encodings[view][self._kept])

    correct = teach

    def ask(self, view: Any) -> Answer:
        verdict = self._categories.match(self._encodings[view][self._kept]).decide()
        return Answer(self._labels[verdict.best_guess or 0], verdict.known, verdict.confidence)


def encode_all(dataset: Dataset, teachers: list[Path]) -> tuple[Encoder, dict[Path, np.ndarray]]:
    words = CodebookLearner(SETTINGS)
    for path in teachers:
        words.observe(dataset.read(path), taught=True)
    assert words.codebook is not None
    encoder = Encoder(words.codebook, SETTINGS)
    return encoder, {path: encoder.encode(dataset.read(path)) for path in all_paths(dataset)}


def all_paths(dataset: Dataset) -> list[Path]:
    return [path for label in dataset.labels for path in dataset.paths(label)]


def unlearned(aspect: str, encodings: np.ndarray, categories: np.ndarray) -> Whitening:
    """The metric as it is before any lesson."""
    length = encodings.shape[1]
    return Whitening(
        np.zeros(length, np.float32), np.eye(length, dtype=np.float32), ASPECT_WEIGHTS[aspect][0]
    )


def ablate(dataset: Dataset, protocol: Callable[..., float], seed: int, repeats: int) -> dict[str, float]:
    """Each variant's mean score over `repeats` runs of the protocol with one seed's words."""
    random = Random(f"words {seed}")
    online = encode_all(dataset, random.sample(all_paths(dataset), 100))
    frozen = encode_all(dataset, random.sample(dataset.paths(random.choice(dataset.labels)), 3))
    by_name = copy(dataset)
    by_name.read = lambda path: path

    def score(words: tuple[Encoder, dict[Path, np.ndarray]], keep: Keep) -> float:
        runs = range(seed * repeats, (seed + 1) * repeats)
        return float(np.mean([protocol(EncodedLearner(*words, keep), by_name, run) for run in runs]))

    scores = {name: score(online, keep) for name, keep in VARIANTS.items()}
    scores["frozen words"] = score(frozen, VARIANTS["all parts"])
    categories_module.fit_whitening = unlearned
    scores["no learned metric"] = score(online, VARIANTS["all parts"])
    categories_module.fit_whitening = fit_whitening
    return scores


def teacher(*arguments: Any) -> float:
    return run_teacher(*arguments).scores()["global_accuracy"]


def unseen(*arguments: Any) -> float:
    return protocols.score(protocols.run_unseen(*arguments))["accuracy"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("views", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    table = defaultdict(list)
    columns = (("eth80", teacher, 1), ("restaurant20", teacher, 3), ("washington51", unseen, 4))
    for name, protocol, repeats in columns:
        dataset = Dataset(args.views / name, by_object=name == "eth80")
        runs = [ablate(dataset, protocol, seed, repeats) for seed in range(args.seeds)]
        for variant in runs[0]:
            table[variant].append(f"{np.mean([scores[variant] for scores in runs]):.3f}")
    print("| |", " | ".join(f"{name}, {protocol.__name__}" for name, protocol, _ in columns), "|")
    for variant, cells in table.items():
        print("|", variant, "|", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
