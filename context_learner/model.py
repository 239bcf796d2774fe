"""The part of a context learner that a recognizer and an object map need."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np

from context_learner.boltzmann import LayeredNetwork
from context_learner.deep.network import DeepNetwork
from context_learner.results import LabelProbability
from context_learner.units import LabelIndex, Network, distinct_labels, resolve

ONE_MORE = 0.1
"""How likely a second object of a kind is, against the first. Scenes hold no counts to learn this from."""


class ContextModel:
    """Frozen weights, as plain arrays that can travel in a message.

    Attributes:
        labels: The label of each visible unit.
        arrays: All float32; empty while nothing has been learned. Besides the weights, `context_ids` lists
            the contexts, the finest first, and `heirs` pairs each former id with its successor's.
    """

    def __init__(self, labels: Iterable[str], arrays: Mapping[str, np.ndarray]) -> None:
        self._label_index = LabelIndex(labels)
        self.labels = self._label_index.labels
        self.arrays = {name: np.asarray(array, np.float32) for name, array in arrays.items()}
        self._network: Network | None = None
        if not all(np.isfinite(array).all() for array in self.arrays.values()):
            raise ValueError("the context model holds a number that is not finite")
        if self.arrays:
            kind = LayeredNetwork if "weights_0" in self.arrays else DeepNetwork
            try:
                self._network = kind.from_arrays(self.arrays, len(self.labels))
            except KeyError as missing:
                raise ValueError(f"the context model lacks the array {missing}") from None
        self._ids: list[int] = self.arrays.get("context_ids", np.zeros(0)).astype(int).ravel().tolist()
        self._heirs = dict(self.arrays.get("heirs", np.zeros(0)).astype(int).reshape(-1, 2).tolist())
        if self._network and 0 < len(self._ids) < len(self._network.presence):
            raise ValueError(f"{len(self._ids)} context ids do not fit the weights")

    def resolve(self, context_id: int) -> int:
        """Return the id that a context has now: its own, or its successor's; 0 if there never was one."""
        return resolve(context_id, self._ids, self._heirs)

    def has_seen(self, label: str) -> bool:
        """Tell whether a label was in any scene that was learned."""
        return label in self._label_index.index

    def belongs_in(self, label: str) -> int:
        """Return the id of the finest context in which a label is most at home; 0 if it was never seen."""
        if not (self._network and self._ids and self.has_seen(label)):
            return 0
        return self._ids[self._network.presence[:, self._label_index.index[label]].argmax()]

    def out_of_place(self, labels: Iterable[str], context_id: int = 0) -> tuple[LabelProbability, ...]:
        """Return those of a scene's labels that belong elsewhere, as `Inference.out_of_place` does.

        Args:
            labels: The objects of the scene. Those that were never seen are not judged.
            context_id: The finest context that they are in, if that is known.
        """
        scene = self._label_index.scene(labels)
        if self._network is None or not len(scene):
            return ()
        activity = self._network.activate(scene)
        finest, known = self._ids[: len(activity)], self.resolve(context_id)
        likeliest = [int(activity.argmax()), *np.flatnonzero(activity > 0.5).tolist()]
        given = known in finest
        odd, here = self._network.out_of_place(scene, [finest.index(known)] if given else likeliest, given)
        return tuple(LabelProbability(self.labels[i], p) for i, p in zip(odd, here.tolist(), strict=True))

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
