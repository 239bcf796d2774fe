"""One incremental restricted Boltzmann machine: Algorithm 1 of Doğan, Çelikkanat and Kalkan."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_softmax

PATIENCE = math.exp(-0.5)
"""The paper's t^iRBM."""

LEARNING_RATE = 0.1
INITIAL_DEVIATION = 0.01
"""The paper gives neither. With these two it finds as many units on SUN RGB-D as it reports."""

SMALLEST_SUM = 0.1
"""Eq. 5 inverts a sum that can be zero, so sums nearer to zero count as this."""

MAX_UNITS = 256
"""The paper sets no limit, but memory must be bounded."""


def weight_change(visible: np.ndarray, weights: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Eq. 1 with one step of contrastive divergence.

    Args:
        visible: (V,) the clamped input.
        weights: (V, H).
        noise: (H + V,) uniform numbers, which sample the hidden units and then the reconstruction.
    """
    hidden = expit(visible @ weights)
    sampled = noise[: len(hidden)] < hidden
    reconstruction = noise[len(hidden) :] < expit(weights @ sampled)
    negative = np.outer(reconstruction, expit(reconstruction @ weights))
    return LEARNING_RATE * (np.outer(visible, hidden) - negative)


def weakest_confidence(weights: np.ndarray) -> float:
    """The minimum over visible units of Eq. 2. Eq. 3 is its exponential over Z0, which cancels in Eq. 4."""
    return float(weights.max(axis=1).min())


def new_unit_weights(weights: np.ndarray) -> np.ndarray:
    """Eq. 5: the (V,) inverse of each visible unit's summed weights."""
    sums = weights.sum(axis=1)
    return 1 / np.copysign(np.maximum(np.abs(sums), SMALLEST_SUM), sums)


def closest_distance(weights: np.ndarray) -> float:
    """The least of Eq. 7 and 8 over pairs of hidden units: symmetric KL divergence of softmaxed weights."""
    logs = log_softmax(weights, axis=0)
    cross = np.exp(logs).T @ logs
    divergence = np.diag(cross)[:, None] - cross
    return float((divergence + divergence.T)[np.triu_indices(len(cross), 1)].min() / 2)


@dataclass
class IncrementalRBM:
    """A layer with V inputs and H hidden units.

    Attributes:
        weights: (V, H). There are no biases.
        baseline: `weakest_confidence` when the layer last grew.
    """

    weights: np.ndarray
    baseline: float

    @classmethod
    def with_one_unit(cls, inputs: int, random: np.random.Generator) -> IncrementalRBM:
        weights = random.normal(0, INITIAL_DEVIATION, (inputs, 1))
        return cls(weights, weakest_confidence(weights))

    @property
    def size(self) -> int:
        return int(self.weights.shape[1])

    def activate(self, visible: np.ndarray) -> np.ndarray:
        """Return the (H,) probability of each hidden unit."""
        return np.asarray(expit(visible @ self.weights))

    def widen(self, inputs: int, random: np.random.Generator) -> None:
        """Give random weights to inputs that are new."""
        if inputs > len(self.weights):
            rows = random.normal(0, INITIAL_DEVIATION, (inputs - len(self.weights), self.size))
            self.weights = np.vstack([self.weights, rows])

    def learn(self, visible: np.ndarray, random: np.random.Generator) -> None:
        """Algorithm 1: update the weights, and add a unit if confidence has dropped (Eq. 4)."""
        noise = random.random(sum(self.weights.shape))
        self.weights = self.weights + weight_change(visible, self.weights, noise)
        if weakest_confidence(self.weights) < self.baseline + math.log(PATIENCE) and self.size < MAX_UNITS:
            self.weights = np.column_stack([self.weights, new_unit_weights(self.weights)])
            self.baseline = weakest_confidence(self.weights)
