"""Symmetric weights between visible units, for what contexts miss: a keyboard comes with a monitor."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy.special import softmax

MAX_LINKS = 30_000
"""Past this, the tenth with the least experience is dropped."""

LEARNING_RATE = 0.3
INITIAL_EXPERIENCE = 0.3
"""AdaGrad's rate, and where its sums of squared gradients start."""


@dataclass(frozen=True)
class Links:
    """One weight for each pair of labels that has been seen together.

    Attributes:
        ends: (2, L) the two visible units of each link, the lower first.
        weights: (L,).
        experience: (L,) sum of squared gradients.
    """

    ends: np.ndarray = field(default_factory=lambda: np.zeros((2, 0), np.intp))
    weights: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))
    experience: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], labels: int) -> Links:
        ends, weights = arrays["link_ends"].astype(np.intp), arrays["link_weights"]
        experience = arrays.get("link_experience", np.ones_like(weights))
        if (
            not ends.shape == (2, *weights.shape) == (2, len(experience))
            or ((ends < 0) | (ends >= labels)).any()
        ):
            raise ValueError(f"the links do not fit their weights and {labels} labels")
        return cls(ends, weights, experience)

    def arrays(self) -> dict[str, np.ndarray]:
        """Return what inference needs."""
        return {"link_ends": self.ends.astype(np.int32), "link_weights": self.weights.copy()}

    def _leaving(self, scene: np.ndarray, labels: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each link from a label of the scene: its number, that label's position, and its far end."""
        position = np.full(labels, -1)
        position[scene] = np.arange(len(scene))
        side, link = np.divmod(np.flatnonzero((position >= 0)[self.ends]), max(len(self.weights), 1))
        return link, position[self.ends[side, link]], self.ends[1 - side, link]

    def field(self, scene: np.ndarray, labels: int) -> np.ndarray:
        """Return the (V,) input that each visible unit gets from a scene, scaled by the root of its size."""
        link, _, far = self._leaving(scene, labels)
        return np.asarray(np.bincount(far, self.weights[link], labels) / np.sqrt(max(len(scene), 1)))

    def learned(self, scene: np.ndarray, logits: np.ndarray) -> Links:
        """Take one AdaGrad step on the pseudo-likelihood: hide each label in turn, and guess which it was.

        Args:
            scene: (n,) with n > 1.
            logits: (n, V) what the hidden layer guesses, with each label hidden.
        """
        size, labels = logits.shape
        links = self._with_pairs_of(scene, labels)
        link, near, far = links._leaving(scene, labels)
        rows = np.zeros((size, labels))
        rows[near, far] = links.weights[link]
        shown = (1 - np.eye(size)) / np.sqrt(size - 1)
        logits = logits + shown @ rows
        logits[:, scene] = np.where(shown > 0, -np.inf, logits[:, scene])
        error = -softmax(logits, axis=1)
        error[np.arange(size), scene] += 1
        touched, slot = np.unique(link, return_inverse=True)
        gradient = np.bincount(slot, (shown @ error)[near, far]) / np.sqrt(size)
        links.experience[touched] += gradient**2
        links.weights[touched] += LEARNING_RATE * gradient / np.sqrt(links.experience[touched])
        if len(links.weights) <= MAX_LINKS:
            return links
        return links._only(np.sort(np.argsort(-links.experience, kind="stable")[: MAX_LINKS * 9 // 10]))

    def _with_pairs_of(self, scene: np.ndarray, labels: int) -> Links:
        """A copy in which all labels of the scene are linked."""
        _, near, far = self._leaving(scene, labels)
        linked = np.zeros((len(scene), labels), bool)
        linked[near, far] = True
        new = scene[np.array(np.nonzero(np.triu(~linked[:, scene], 1)))]
        zeros = np.zeros(new.shape[1], np.float32)
        return Links(
            np.hstack([self.ends, new]),
            np.append(self.weights, zeros),
            np.append(self.experience, zeros + INITIAL_EXPERIENCE),
        )

    def _only(self, kept: np.ndarray) -> Links:
        return Links(np.ascontiguousarray(self.ends[:, kept]), self.weights[kept], self.experience[kept])

    def renumbered(self, numbers: np.ndarray) -> Links:
        """Give each label its new number, or drop it for -1. Of two links that fall together, the older stays."""
        ends = np.sort(numbers[self.ends], axis=0)
        first = np.sort(np.unique(ends[0] * len(numbers) + ends[1], return_index=True)[1])
        valid = (ends[0] >= 0) & (ends[0] != ends[1])
        return Links(ends, self.weights, self.experience)._only(first[valid[first]])
