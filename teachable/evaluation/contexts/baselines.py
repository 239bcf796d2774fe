"""The baselines that are not Boltzmann machines."""

from __future__ import annotations

import numpy as np
from sklearn.decomposition import LatentDirichletAllocation

EASE_PENALTY = 50.0

LDA_CHUNK = 50
LDA_TRIAL_CHUNKS = 4
"""LDA learns this many scenes at a time, and tries a model with one more topic on this many chunks."""


class Popularity:
    """Guesses the commonest labels, whatever it is shown."""

    def __init__(self, vectors: np.ndarray) -> None:
        self.mean = vectors.mean(axis=0, dtype=float)

    def reconstruct(self, vectors: np.ndarray) -> np.ndarray:
        return np.broadcast_to(self.mean, vectors.shape)


class Ease(Popularity):
    """Steck's EASE, centred: the ridge regression of each label on all the others, in closed form."""

    def __init__(self, vectors: np.ndarray) -> None:
        super().__init__(vectors)
        centred = vectors - self.mean
        precision = np.linalg.inv(centred.T @ centred + EASE_PENALTY * np.eye(len(self.mean)))
        self.weights = np.eye(len(self.mean)) - precision / np.diag(precision)

    def reconstruct(self, vectors: np.ndarray) -> np.ndarray:
        return np.asarray((vectors - self.mean) @ self.weights + self.mean)


class IncrementalLda:
    """scikit-learn's online LDA, which gains a topic whenever that lowers its perplexity on new scenes."""

    def __init__(self, labels: int, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._seed = seed
        self._recent = np.zeros((0, labels))
        self._pending = np.zeros((0, labels))
        self._gains: list[float] = []
        self._models: list[LatentDirichletAllocation] = []  # The present one, and its challenger.

    def learn(self, vectors: np.ndarray) -> None:
        self._pending = np.vstack([self._pending, vectors])
        while len(self._pending) >= LDA_CHUNK or not self._models:
            chunk, self._pending = self._pending[:LDA_CHUNK], self._pending[LDA_CHUNK:]
            self._recent = np.vstack([self._recent, chunk])[-LDA_CHUNK * LDA_TRIAL_CHUNKS * 2 :]
            if self._models:
                self._step(chunk)
            else:
                self._models = [self._fitted(1), self._fitted(2)]

    def _step(self, chunk: np.ndarray) -> None:
        hidden = (chunk * self._random.random(chunk.shape)).argmax(axis=1)
        shown = chunk.copy()
        shown[np.arange(len(chunk)), hidden] = 0
        present, challenger = (
            np.log(_word_probabilities(model, shown)[np.arange(len(chunk)), hidden]).sum()
            for model in self._models
        )
        self._gains.append(challenger - present)
        for model in self._models:
            model.partial_fit(chunk)
        if len(self._gains) == LDA_TRIAL_CHUNKS:
            winner = self._models[int(sum(self._gains) > 0)]
            self._models, self._gains = [winner, self._fitted(winner.n_components + 1)], []

    def _fitted(self, topics: int) -> LatentDirichletAllocation:
        model = LatentDirichletAllocation(
            topics,
            total_samples=len(self._recent),
            max_iter=8,
            max_doc_update_iter=20,
            random_state=self._seed,
        )
        return model.fit(self._recent)

    def sizes(self) -> list[int]:
        return [self._models[0].n_components]

    def activity(self, vectors: np.ndarray) -> list[np.ndarray]:
        return [self._models[0].transform(vectors.astype(float))]

    def profiles(self) -> list[np.ndarray]:
        return [self._models[0].components_]

    def reconstruct(self, vectors: np.ndarray) -> np.ndarray:
        """The chance of drawing each label in a scene of the usual size."""
        draws = self._recent.sum(axis=1).mean()
        return np.asarray(1 - (1 - _word_probabilities(self._models[0], vectors.astype(float))) ** draws)


def _word_probabilities(model: LatentDirichletAllocation, vectors: np.ndarray) -> np.ndarray:
    return np.asarray(
        model.transform(vectors) @ (model.components_ / model.components_.sum(axis=1, keepdims=True))
    )
