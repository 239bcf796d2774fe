"""What the default is compared with: Boltzmann machines as in the paper, LDA, EASE and popularity."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.special import expit
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.neural_network import BernoulliRBM

EASE_PENALTY = 50.0
LDA_CHUNK = 50
LDA_TRIAL_CHUNKS = 4
"""LDA learns this many scenes at a time, and tries a model with one more topic on this many chunks."""
RATE = 0.1
"""The learning rate of every machine, as of the published ones in `context_learner`."""
BATCH = 20
BATCH_EPOCHS = 10
"""Batch learning sees all scenes this many times. Online learning sees each once, alone."""
MEAN_FIELD_STEPS = 3
MAX_GROWN_UNITS = 256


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


class Layers:
    """Logistic layers, passed through upwards and then downwards.

    Attributes:
        weights: For each hidden layer, (units below, units).
        up, down: For each, the biases of its units and of those below.
    """

    def __init__(self, weights: Sequence[np.ndarray]) -> None:
        self.weights = [np.array(matrix, float) for matrix in weights]
        self.up = [np.zeros(matrix.shape[1]) for matrix in weights]
        self.down = [np.zeros(len(matrix)) for matrix in weights]

    def sizes(self) -> list[int]:
        return [matrix.shape[1] for matrix in self.weights]

    def activity(self, vectors: np.ndarray) -> list[np.ndarray]:
        layers = [vectors]
        for matrix, bias in zip(self.weights, self.up, strict=True):
            layers.append(expit(layers[-1] @ matrix + bias))
        return layers[1:]

    def profiles(self) -> list[np.ndarray]:
        return [self._downward(np.eye(size), depth) for depth, size in enumerate(self.sizes())]

    def reconstruct(self, vectors: np.ndarray) -> np.ndarray:
        return self._downward(self.activity(vectors)[-1], len(self.weights) - 1)

    def _downward(self, activity: np.ndarray, depth: int) -> np.ndarray:
        for matrix, bias in zip(self.weights[depth::-1], self.down[depth::-1], strict=True):
            activity = expit(activity @ matrix.T + bias)
        return activity


def stacked_rbm(vectors: np.ndarray, sizes: Sequence[int], online: bool, seed: int) -> Layers:
    """Train scikit-learn's RBMs one on top of another; with one size, this is a plain RBM."""
    machines = []
    for size in sizes:
        batch, epochs = (1, 1) if online else (min(BATCH, len(vectors)), BATCH_EPOCHS)
        machines.append(
            BernoulliRBM(size, learning_rate=RATE, batch_size=batch, n_iter=epochs, random_state=seed)
        )
        vectors = machines[-1].fit_transform(vectors)
    layers = Layers([machine.components_.T for machine in machines])
    layers.up = [machine.intercept_hidden_ for machine in machines]
    layers.down = [machine.intercept_visible_ for machine in machines]
    return layers


class DeepBoltzmannMachine(Layers):
    """Salakhutdinov and Hinton's machine: mean-field inference, and one Gibbs step for the negative phase."""

    def __init__(self, weights: Sequence[np.ndarray], seed: int) -> None:
        super().__init__(weights)
        self.down[1:] = self.up[:-1]  # A layer has one bias, whichever way the input comes.
        self._random = np.random.default_rng(seed)

    @classmethod
    def untrained(cls, sizes: Sequence[int], seed: int) -> DeepBoltzmannMachine:
        """`sizes` begins with the visible layer."""
        random = np.random.default_rng(seed)
        return cls([random.normal(0, 0.01, shape) for shape in pairwise(sizes)], seed)

    def _given_neighbours(self, layers: list[np.ndarray], depth: int) -> np.ndarray:
        total = layers[depth - 1] @ self.weights[depth - 1] + self.up[depth - 1] if depth else self.down[0]
        if depth < len(self.weights):
            total = total + layers[depth + 1] @ self.weights[depth].T
        return np.asarray(expit(total))

    def activity(self, vectors: np.ndarray) -> list[np.ndarray]:
        layers = [vectors, *super().activity(vectors)]
        for _ in range(MEAN_FIELD_STEPS if len(self.weights) > 1 else 0):
            for depth in range(1, len(layers)):
                layers[depth] = self._given_neighbours(layers, depth)
        return layers[1:]

    def reconstruct(self, vectors: np.ndarray) -> np.ndarray:
        return self._downward(self.activity(vectors)[0], 0)

    def step(self, vectors: np.ndarray) -> None:
        data = [vectors, *self.activity(vectors)]
        model = [self._sample(layer) for layer in data]
        for depth in range(0, len(model), 2):
            model[depth] = self._sample(self._given_neighbours(model, depth))
        for depth in range(1, len(model), 2):
            model[depth] = self._given_neighbours(model, depth)
        rate = RATE / len(vectors)
        for depth, matrix in enumerate(self.weights):
            matrix += rate * (data[depth].T @ data[depth + 1] - model[depth].T @ model[depth + 1])
        for bias, seen, dreamt in zip([self.down[0], *self.up], data, model, strict=True):
            bias += rate * (seen - dreamt).sum(axis=0)

    def _sample(self, probabilities: np.ndarray) -> np.ndarray:
        return np.asarray(self._random.random(probabilities.shape) < probabilities, float)

    def learn(self, vectors: np.ndarray, online: bool = True) -> None:
        batch, epochs = (1, 1) if online else (BATCH, BATCH_EPOCHS)
        for start in list(range(0, len(vectors), batch)) * epochs:
            self.step(vectors[start : start + batch])


class GrowingRBM(DeepBoltzmannMachine):
    """An RBM that gains a unit whenever a scene's reconstruction has more errors than it has objects."""

    def __init__(self, labels: int, seed: int) -> None:
        super().__init__(DeepBoltzmannMachine.untrained([labels, 1], seed).weights, seed)

    def step(self, vectors: np.ndarray) -> None:
        super().step(vectors)
        errors = np.count_nonzero((self.reconstruct(vectors) > 0.5) != vectors)
        if errors > vectors.sum() and self.sizes()[0] < MAX_GROWN_UNITS:
            self.weights[0] = np.column_stack(
                [self.weights[0], self._random.normal(0, 0.01, vectors.shape[1])]
            )
            self.up[0] = np.append(self.up[0], 0)
