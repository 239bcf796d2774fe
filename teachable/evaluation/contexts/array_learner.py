"""A `ContextLearner` behind the same array interface as the baselines."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from context_learner import ContextLearner, ContextSettings
from context_learner.settings import Method
from teachable.evaluation.contexts.baselines import Layers

TITLES: dict[str, Method] = {
    "default": "default",
    "flat": "flat",
    "iRBM": "irbm",
    "diBM": "dibm",
    "stacked iRBM": "stacked_irbm",
}


class ArrayLearner:
    """Takes (N, V) scene vectors, and gives the learner their column numbers as labels."""

    def __init__(self, title: str, labels: int, seed: int, scenes_per_layer: int = 500) -> None:
        self.learner = ContextLearner(ContextSettings(TITLES[title], scenes_per_layer=scenes_per_layer), seed)
        self._labels = labels

    def learn(self, vectors: np.ndarray) -> None:
        for vector in vectors:
            self.learner.learn(_scene(vector))

    def sizes(self) -> list[int]:
        return list(np.bincount([context.layer for context in self.learner.contexts()]).tolist())

    def context_ids(self, vectors: np.ndarray) -> list[int]:
        return [self.learner.infer(_scene(vector)).id for vector in vectors]

    def reconstruct(self, vectors: np.ndarray) -> np.ndarray:
        return self._scores(vectors, self.learner.model().presence, 0)

    def expected(self, vectors: np.ndarray) -> np.ndarray:
        """Score the labels by their place in `expected`, and those that it lacks with -inf."""

        def places(scene: list[str]) -> dict[str, float]:
            return {label: -place for place, (label, _) in enumerate(self.learner.infer(scene).expected)}

        return self._scores(vectors, places, -np.inf)

    def out_of_place(self, vectors: np.ndarray) -> np.ndarray:
        """Return (N, V) bool."""

        def flags(scene: list[str]) -> dict[str, float]:
            return {label: 1 for label, _ in self.learner.infer(scene).out_of_place}

        return self._scores(vectors, flags, 0) > 0

    def _scores(
        self, vectors: np.ndarray, score: Callable[[list[str]], dict[str, float]], rest: float
    ) -> np.ndarray:
        distinct, which = np.unique(vectors, axis=0, return_inverse=True)
        scores = np.full(distinct.shape, rest, np.float32)
        for row, vector in zip(scores, distinct, strict=True):
            by_label = score(_scene(vector))
            row[[int(label) for label in by_label]] = list(by_label.values())
        return scores[which.ravel()]

    def layers(self) -> Layers:
        """Return a copy of a published machine."""
        arrays = self.learner.model().arrays
        first, *upper = (arrays[f"weights_{depth}"] for depth in range(len(self.sizes())))
        return Layers([self._by_column(first.T).T, *upper])

    def activity(self, vectors: np.ndarray) -> list[np.ndarray]:
        if self.learner.settings.method != "default":
            return self.layers().activity(vectors)
        columns = {context.id: column for column, context in enumerate(self.learner.contexts())}
        finest = np.zeros((len(vectors), self.sizes()[0]))
        for row, vector in zip(finest, vectors, strict=True):
            inference = self.learner.infer(_scene(vector))
            for context, probability in ((inference.id, inference.probability), *inference.others):
                row[columns.get(context, 0)] = probability
        return [finest @ members for members in self._memberships()]

    def profiles(self) -> list[np.ndarray]:
        if self.learner.settings.method != "default":
            return self.layers().profiles()
        presence = self._by_column(self.learner.model().arrays["presence"])
        return [members.T @ presence for members in self._memberships()]

    def _memberships(self) -> list[np.ndarray]:
        """For each layer, (finest, units): the unit that each finest context is under, or else itself."""
        contexts = {context.id: context for context in self.learner.contexts()}
        under = [context for context in contexts.values() if context.layer == 0]
        memberships = []
        for layer in range(len(self.sizes())):
            above = [contexts[context.parent or context.id] for context in under]
            under = [high if high.layer <= layer else low for low, high in zip(under, above, strict=True)]
            ids = np.array([context.id for context in under])
            memberships.append(ids[:, None] == np.unique(ids))
        return memberships

    def _by_column(self, rows: np.ndarray) -> np.ndarray:
        """Put rows over the learner's labels in the order of the vectors' columns."""
        ordered = np.zeros((len(rows), self._labels))
        ordered[:, [int(label) for label in self.learner.labels]] = rows
        return ordered


def _scene(vector: np.ndarray) -> list[str]:
    return [str(column) for column in np.flatnonzero(vector)]
