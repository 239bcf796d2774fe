"""Symmetric weights between visible units, for what contexts miss: a keyboard comes with a monitor."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy.special import softmax

MAX_LINKS = 30_000
"""Past this, the tenth of the pairs with the least experience is dropped."""

LEARNING_RATE = 0.45
INITIAL_EXPERIENCE = 0.1
"""AdaGrad's rate, and where its sums of squared gradients start."""

REDUNDANCY = 0.25
"""Objects in one scene partly say the same, so the input of n is divided by n to this power."""


@dataclass(frozen=True)
class Links:
    """One weight for each pair of labels that has been seen together. A label's link to itself is its bias.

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
        fitting = ends.shape == (2, *weights.shape) == (2, len(experience))
        if not fitting or ((ends < 0) | (ends >= labels)).any():
            raise ValueError(f"the links do not fit their weights and {labels} labels")
        return cls(ends, weights, experience)

    def arrays(self) -> dict[str, np.ndarray]:
        """Return what inference needs."""
        return {"link_ends": self.ends.astype(np.int32), "link_weights": self.weights.copy()}

    def _biases(self, labels: int) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the links that are biases, and the (V,) bias of each label."""
        own = np.flatnonzero(self.ends[0] == self.ends[1])
        return own, np.bincount(self.ends[0, own], self.weights[own], labels)

    def _leaving(self, scene: np.ndarray, labels: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each link from a label of the scene: its number, that label's position, and its far end."""
        inside = np.zeros(labels, bool)
        inside[scene] = True
        side, link = np.divmod(np.flatnonzero(inside.take(self.ends)), max(len(self.weights), 1))
        return link, np.searchsorted(scene, self.ends[side, link]), self.ends[1 - side, link]

    def field(self, scene: np.ndarray, labels: int) -> np.ndarray:
        """Return the (V,) input to each visible unit that is not in the scene."""
        link, _, far = self._leaving(scene, labels)
        lateral = np.bincount(far, self.weights[link], labels) / max(len(scene), 1) ** REDUNDANCY
        return np.asarray(self._biases(labels)[1] + lateral)

    def learned(self, scene: np.ndarray, base: np.ndarray) -> Links:
        """Take one AdaGrad step on the pseudo-likelihood: hide each label in turn, and guess which it was.

        Args:
            scene: Two labels or more.
            base: (V,) log frequency of each label, to which `field` is added.
        """
        links = self._with_pairs_of(scene, len(base))
        touched, gradient = links.gradient(scene, base)
        links.experience[touched] += gradient**2
        links.weights[touched] += LEARNING_RATE * gradient / np.sqrt(links.experience[touched])
        if len(links.weights) <= MAX_LINKS:
            return links
        worth = np.where(links.ends[0] == links.ends[1], np.inf, links.experience)
        return links._only(np.sort(np.argsort(-worth, kind="stable")[: MAX_LINKS * 9 // 10]))

    def gradient(self, scene: np.ndarray, base: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the links that a scene bears on, and the gradient of its log pseudo-likelihood over √n."""
        size, labels = len(scene), len(base)
        own, biases = self._biases(labels)
        link, near, far = self._leaving(scene, labels)
        rows = np.zeros((size, labels))
        rows[near, far] = self.weights[link]
        shown = (1 - np.eye(size)) / (size - 1) ** REDUNDANCY
        logits = base + biases + shown @ rows
        logits[:, scene] = np.where(shown > 0, -np.inf, logits[:, scene])
        error = -softmax(logits, axis=1)
        error[np.arange(size), scene] += 1
        touched, slot = np.unique(np.append(link, own), return_inverse=True)
        terms = np.append((shown @ error)[near, far], error.sum(axis=0)[self.ends[0, own]])
        return touched, np.bincount(slot, terms) / np.sqrt(size)

    def _with_pairs_of(self, scene: np.ndarray, labels: int) -> Links:
        """A copy in which all labels of the scene are linked."""
        _, near, far = self._leaving(scene, labels)
        linked = np.zeros((len(scene), labels), bool)
        linked[near, far] = True
        new = scene[np.array(np.nonzero(np.triu(~linked[:, scene])))]
        zeros = np.zeros(new.shape[1], np.float32)
        return Links(
            np.hstack([self.ends, new]),
            np.append(self.weights, zeros),
            np.append(self.experience, zeros + INITIAL_EXPERIENCE),
        )

    def _only(self, kept: np.ndarray) -> Links:
        return Links(np.ascontiguousarray(self.ends[:, kept]), self.weights[kept], self.experience[kept])

    def renumbered(self, numbers: np.ndarray) -> Links:
        """Give each label its new number, or drop it for -1. Of links that fall together, the older stays."""
        ends = np.sort(numbers[self.ends], axis=0)
        valid = np.flatnonzero((ends[0] >= 0) & ((ends[0] == ends[1]) == (self.ends[0] == self.ends[1])))
        first = np.unique(ends[0, valid] * len(numbers) + ends[1, valid], return_index=True)[1]
        return Links(ends, self.weights, self.experience)._only(valid[np.sort(first)])
