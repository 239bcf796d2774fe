"""The experiments of Doğan, Çelikkanat and Kalkan."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Protocol

import numpy as np

from teachable.evaluation.contexts.array_learner import ArrayLearner
from teachable.evaluation.contexts.baselines import (
    DeepBoltzmannMachine,
    Ease,
    GrowingRBM,
    IncrementalLda,
    Popularity,
    stacked_rbm,
)
from teachable.evaluation.contexts.dataset import (
    Scenes,
    corrupt,
    hidden_object_recall,
    model_entropy,
    reconstruction_scores,
)
from teachable.evaluation.results import Table
from teachable_core.progress import progress

CHECKPOINTS = 8
ENTROPY_SCENES = 300
"""Curves have this many points, and the entropy at each is taken over this many scenes."""

LISTED_UNITS = 10


class Model(Protocol):
    """A model that learns (N, V) scenes one at a time. Lists go from the finest layer up."""

    def learn(self, vectors: np.ndarray) -> None: ...
    def sizes(self) -> list[int]: ...
    def activity(self, vectors: np.ndarray) -> list[np.ndarray]: ...
    def profiles(self) -> list[np.ndarray]: ...
    def reconstruct(self, vectors: np.ndarray) -> np.ndarray: ...


def _incremental_models(labels: int, seed: int) -> dict[str, Model]:
    return {
        **{title: ArrayLearner(title, labels, seed) for title in ("default", "iRBM", "diBM")},
        "growing RBM": GrowingRBM(labels, seed),
        "incremental LDA": IncrementalLda(labels, seed),
    }


def _curves(
    scenes: Scenes, seeds: int, models: Callable[[int], dict[str, Model]], *measures: Callable[[Model], float]
) -> list[list[dict[str, float]]]:
    """Return, for each measure, a row per checkpoint with each model's mean over the seeds."""
    ends = np.unique(np.linspace(0, len(scenes.vectors), CHECKPOINTS + 1).round().astype(int))
    curves: list[list[dict[str, float]]] = [[{"scenes": int(end)} for end in ends[1:]] for _ in measures]
    for seed in progress(range(seeds), "Curves"):
        for title, model in models(seed).items():
            for point, chunk in enumerate(np.split(scenes.shuffled(seed), ends[1:-1])):
                model.learn(chunk)
                for rows, measure in zip(curves, measures, strict=True):
                    rows[point][title] = rows[point].get(title, 0) + measure(model) / seeds
    return curves


def _units(model: Model) -> float:
    return sum(model.sizes())


def growth(scenes: Scenes, seeds: int) -> list[Table]:
    """Fig. 3."""
    units, layers = _curves(
        scenes,
        seeds,
        lambda seed: _incremental_models(len(scenes.labels), seed),
        _units,
        lambda m: len(m.sizes()),
    )
    return [
        Table("growth_contexts", "Contexts on all layers (Fig. 3a)", units, "contexts"),
        Table("growth_layers", "Hidden layers (Fig. 3b)", layers, "layers"),
    ]


def entropy(scenes: Scenes, seeds: int) -> list[Table]:
    """Fig. 4. The RBM and the DBM have the sizes that iRBM and diBM end with."""
    labels, sample = len(scenes.labels), scenes.shuffled(seeds)[:ENTROPY_SCENES]

    def models(seed: int) -> dict[str, Model]:
        fixed: dict[str, Model] = {}
        for title, like in (("RBM", "iRBM"), ("DBM", "diBM")):
            sizes = _trained(like, scenes.shuffled(seed), seed).sizes()
            fixed[title] = DeepBoltzmannMachine.untrained([labels, *sizes], seed)
        return _incremental_models(labels, seed) | fixed

    def mean_entropy(model: Model) -> float:
        return float(np.mean(list(map(model_entropy, model.activity(sample), model.profiles()))))

    entropies, units = _curves(scenes, seeds, models, mean_entropy, _units)
    return [
        Table("entropy", f"Entropy on {len(scenes.vectors)} scenes (Eq. 10, Fig. 4a)", entropies, "nats"),
        Table("entropy_contexts", "Contexts on all layers (Fig. 4b)", units, "contexts"),
    ]


def units(scenes: Scenes) -> list[Table]:
    """Table I, for the first units of each model rather than the three that look best."""
    vectors, models = scenes.shuffled(0), _incremental_models(len(scenes.labels), 0)
    del models["diBM"]  # Its first layer is the iRBM.
    for model in progress(models.values(), "Units"):
        model.learn(vectors)
    profiles = {title: model.profiles()[0] for title, model in models.items()}
    profiles["RBM, online"] = stacked_rbm(vectors, models["iRBM"].sizes(), True, 0).profiles()[0]
    seen = np.flatnonzero(vectors.any(axis=0))
    rows = [
        {
            "method": title,
            "unit": f"{unit} of {len(layer)}",
            "objects": [
                scenes.labels[label] for label in seen[np.argsort(-profile[seen], kind="stable")][:10]
            ],
        }
        for title, layer in profiles.items()
        for unit, profile in enumerate(layer[:LISTED_UNITS], 1)
    ]
    return [Table("units", "The likeliest objects of each unit (Table I)", rows)]


def reconstruction(scenes: Scenes) -> list[Table]:
    """Table II, beside answers that need no learning, and the recall of a hidden object."""
    lessons, tests = scenes.split(0)
    corrupted, chosen = corrupt(tests, np.random.default_rng(0))
    rows = [
        {
            "method": title,
            "units": [str(size) for size in sizes],
            **reconstruction_scores(tests, corrupted, chosen, reconstruct(corrupted) > 0.5),
            "recall@5": hidden_object_recall(tests, reconstruct) if learns else None,
        }
        for title, sizes, reconstruct, learns in progress(_reconstructors(lessons), "Reconstruction", 18)
    ]
    return [Table("reconstruction", f"Reconstruction of {len(tests)} scenes, α = 0.4 (Table II)", rows)]


def _reconstructors(
    lessons: np.ndarray,
) -> Iterator[tuple[str, list[int], Callable[[np.ndarray], np.ndarray], bool]]:
    """Yield each method's title, sizes and answer, and whether it learns."""
    yield "always empty", [], np.zeros_like, False
    yield "input unchanged", [], np.copy, False
    yield "popularity", [], Popularity(lessons).reconstruct, True
    yield "EASE", [], Ease(lessons).reconstruct, True
    labels, dibm = lessons.shape[1], _trained("diBM", lessons, 0)
    models = _incremental_models(labels, 0)
    for title in models:
        if title == "diBM":
            models[title] = dibm
        else:
            models[title].learn(lessons)
        yield title, models[title].sizes(), models[title].reconstruct, True
    stack = _stacked_irbm(lessons)
    yield "stacked iRBM", stack.sizes(), stack.reconstruct, True
    for mode, online in (("batch", False), ("online", True)):
        for title, sizes in (("RBM", models["iRBM"].sizes()), ("stacked RBM", stack.sizes())):
            yield f"{title}, {mode}", sizes, stacked_rbm(lessons, sizes, online, 0).reconstruct, True
        for title, machine in (
            ("DBM", DeepBoltzmannMachine.untrained([labels, *dibm.sizes()], 0)),
            ("DBM from diBM", DeepBoltzmannMachine(dibm.layers().weights, 0)),
        ):
            machine.learn(lessons, online)
            yield f"{title}, {mode}", machine.sizes(), machine.reconstruct, True


def _trained(title: str, vectors: np.ndarray, seed: int) -> ArrayLearner:
    subject = ArrayLearner(title, vectors.shape[1], seed, scenes_per_layer=len(vectors))
    subject.learn(vectors)
    return subject


def _stacked_irbm(vectors: np.ndarray) -> ArrayLearner:
    """Give each layer one pass over the scenes, until a pass adds no layer."""
    subject, passes = _trained("stacked iRBM", vectors, 0), 1
    while len(subject.sizes()) > passes:
        subject.learn(vectors)
        passes += 1
    return subject
