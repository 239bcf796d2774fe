"""The Boltzmann machines that the paper compares itself with."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.special import expit
from sklearn.neural_network import BernoulliRBM

RATE = 0.1
"""The learning rate of every machine, as of the published ones in `context_learner`."""

BATCH = 20
BATCH_EPOCHS = 10
"""Batch learning sees all scenes this many times. Online learning sees each once, alone."""

MEAN_FIELD_STEPS = 3

MAX_GROWN_UNITS = 256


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
