"""Symmetric weights between visible units, for what contexts miss: a keyboard comes with a monitor."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np
from scipy.special import softmax

MAX_LINKS = 16_000
"""Past this, the tenth with the least experience is dropped."""

LEARNING_RATE = 0.45
INITIAL_EXPERIENCE = 0.1
"""AdaGrad's rate, and where its sums of squared gradients start."""

REDUNDANCY = 0.25
"""Objects in one scene partly say the same, so the input of n is divided by n to this power."""


class Links:
    """One weight for each pair of labels that has been seen together, and a bias for each label.

    Attributes:
        ends: (2, L) the two visible units of each link, the lower first.
        weights: (2, L) each link's weight, and its experience: the sum of its squared gradients.
        biases: (2, V) the same for each label.
    """

    def __init__(self) -> None:
        self.ends = np.zeros((2, 0), np.intp)
        self.weights = _untrained(0)
        self.biases = _untrained(0)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], labels: int) -> Links:
        """Take over `state()`, or `arrays()` for inference only."""
        links = cls()
        links.ends = ends = arrays["link_ends"].astype(np.intp)
        links.weights, links.biases = arrays["link_weights"], arrays["label_biases"]
        shapes = ends.shape, links.weights.shape[1:], links.biases.shape[1:]
        if (
            shapes != ((2, ends.size // 2), (ends.size // 2,), (labels,))
            or ((ends < 0) | (ends >= labels)).any()
        ):
            raise ValueError(f"the links do not fit their weights and {labels} labels")
        return links

    def state(self) -> dict[str, np.ndarray]:
        ends = self.ends.astype(np.int32)
        return {"link_ends": ends, "link_weights": self.weights.copy(), "label_biases": self.biases.copy()}

    def arrays(self) -> dict[str, np.ndarray]:
        """Return the state without the experience, which inference does not need."""
        return {name: array if name == "link_ends" else array[:1] for name, array in self.state().items()}

    def widen(self, labels: int) -> None:
        self.biases = np.hstack([self.biases, _untrained(labels - self.biases.shape[1])])

    def _leaving(self, scene: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each link from a label of the scene: its number, that label, and its far end."""
        inside = np.zeros(self.biases.shape[1], bool)
        inside[scene] = True
        side, link = np.divmod(np.flatnonzero(inside.take(self.ends)), max(self.ends.shape[1], 1))
        return link, self.ends[side, link], self.ends[1 - side, link]

    def field(self, scene: np.ndarray) -> np.ndarray:
        """Return the (V,) input from a scene to each visible unit that is not in it."""
        link, _, far = self._leaving(scene)
        lateral = np.bincount(far, self.weights[0, link], self.biases.shape[1]) / len(scene) ** REDUNDANCY
        return np.asarray(self.biases[0] + lateral)

    def fields_within(self, scene: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Return a function for the (n,) input to each label of a scene from the others that a mask shows."""
        link, near, far = self._leaving(scene)
        rows = np.zeros((len(scene), self.biases.shape[1]), np.float32)
        rows[np.searchsorted(scene, near), far] = self.weights[0, link]
        weights, biases = rows[:, scene], self.biases[0, scene]
        return lambda shown: biases + shown @ weights / max(shown.sum() - 1, 1) ** REDUNDANCY

    def learn(self, scene: np.ndarray, base: np.ndarray) -> None:
        """Take one AdaGrad step on the pseudo-likelihood: hide each label in turn, and guess which it was.

        Args:
            scene: n > 1 labels. It weighs 1 / √n, so that crowded scenes do not drown the others.
            base: (V,) log frequency of each label, to which `field` is added.
        """
        link, near, far = self._link_pairs(scene)
        rows = np.zeros((len(scene), len(base)), np.float32)
        rows[near, far] = self.weights[0, link]
        shown = (1 - np.eye(len(scene), dtype=np.float32)) / (len(scene) - 1) ** REDUNDANCY
        logits = base + self.biases[0] + shown @ rows
        logits[:, scene] = np.where(shown > 0, -np.inf, logits[:, scene])
        error = -softmax(logits, axis=1)
        error[np.arange(len(scene)), scene] += 1
        error /= len(scene) ** 0.5
        gradient = shown @ error
        gradient[:, scene] += gradient[:, scene].T  # A link within the scene learns from both of its ends.
        self.weights[:, link] = _stepped(self.weights[:, link], gradient[near, far])
        self.biases = _stepped(self.biases, error.sum(axis=0))
        if self.ends.shape[1] > MAX_LINKS:
            self._keep(np.sort(np.argsort(-self.weights[1], kind="stable")[: MAX_LINKS * 9 // 10]))

    def _link_pairs(self, scene: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Link all labels of a scene. Returns `_leaving`, with positions in the scene for the near ends."""
        link, near, far = self._leaving(scene)
        near = np.searchsorted(scene, near)
        linked = np.zeros((len(scene), self.biases.shape[1]), bool)
        linked[near, far] = True
        low, high = np.nonzero(np.triu(~linked[:, scene], 1))
        new = self.ends.shape[1] + np.arange(len(low))
        if len(new):
            self.ends = np.hstack([self.ends, [scene[low], scene[high]]])
            self.weights = np.hstack([self.weights, _untrained(len(new))])
        return (
            np.concatenate([link, new, new]),
            np.concatenate([near, low, high]),
            np.concatenate([far, scene[high], scene[low]]),
        )

    def _keep(self, kept: np.ndarray) -> None:
        self.ends, self.weights = self.ends.take(kept, axis=1), self.weights.take(kept, axis=1)

    def renumber(self, numbers: np.ndarray) -> None:
        """Give each label its new number, or drop it for -1. Of two that fall together, the older stays."""
        self.ends = np.sort(numbers[self.ends], axis=0)
        self._keep(np.flatnonzero((self.ends[0] >= 0) & (self.ends[0] != self.ends[1])))
        self._keep(np.sort(np.unique(self.ends[0] * len(numbers) + self.ends[1], return_index=True)[1]))
        kept, oldest = np.unique(numbers, return_index=True)
        self.biases = self.biases.take(oldest[kept >= 0], axis=1)


def _untrained(count: int) -> np.ndarray:
    return np.array([[0], [INITIAL_EXPERIENCE]], np.float32).repeat(count, axis=1)


def _stepped(weights: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    experience = weights[1] + gradient**2
    return np.array([weights[0] + LEARNING_RATE * gradient / np.sqrt(experience), experience], np.float32)
