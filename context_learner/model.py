"""The part of a context learner that a recognizer needs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np

from context_learner.boltzmann.machines import LayeredNetwork
from context_learner.mixture.softmax import SoftmaxNetwork
from context_learner.units.estimator import Network
from context_learner.units.label_index import LabelIndex, distinct_labels

ONE_MORE = 0.1
"""How likely a second object of a kind is, against the first. Scenes hold no counts to learn this from."""


class ContextModel:
    """Frozen weights, as plain arrays that can travel in a message.

    Attributes:
        labels: The label of each visible unit.
        arrays: The weights, all float32; empty while nothing has been learned.
    """

    def __init__(self, labels: Iterable[str], arrays: Mapping[str, np.ndarray]) -> None:
        self._label_index = LabelIndex(labels)
        self.labels = self._label_index.labels
        self.arrays = {name: np.asarray(array, np.float32) for name, array in arrays.items()}
        self._network: Network | None = None
        if not all(np.isfinite(array).all() for array in self.arrays.values()):
            raise ValueError("the context model holds a number that is not finite")
        if self.arrays:
            kind = LayeredNetwork if "weights_0" in self.arrays else SoftmaxNetwork
            try:
                self._network = kind.from_arrays(self.arrays, len(self.labels))
            except KeyError as missing:
                raise ValueError(f"the context model lacks the array {missing}") from None

    def presence(self, labels: Iterable[str]) -> dict[str, float]:
        """Return the probability of each label in scenes like one that holds these.

        With none that the model knows, this is how common each label is.
        """
        if self._network is None:
            return {}
        probabilities = self._network.predict(self._label_index.scene(labels))
        return dict(zip(self.labels, probabilities.tolist(), strict=True))

    def prior(self, other_labels: Iterable[str]) -> dict[str, float]:
        """Return, for each label, the probability that the scene holds one besides the other objects."""
        others = distinct_labels(other_labels)
        prior = self.presence(others)
        prior.update((label, ONE_MORE * prior[label]) for label in others if label in prior)
        return prior
