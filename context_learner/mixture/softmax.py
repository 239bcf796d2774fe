"""The default network: one layer of hidden units of which one is on, and links between visible units."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from context_learner.mixture.links import Links
from context_learner.units.estimator import rare_here

VISIBLE_SHARES = np.array([1.0, 0.3], np.float32)
VISIBLE_ODDS = np.array([0.95, 0.05], np.float32)
"""A camera mostly sees all of a place, and sometimes a corner. Then what is missing says little."""

MIXED_ODDS = 0.05
"""Prior odds that a scene shows two contexts at once."""

LINK_TRUST = 0.88
HALF_TRUST_SCENES = 20
"""The links' share in a prediction. They learn more slowly than a context, and earn it with its scenes."""


def normalised(logits: np.ndarray) -> np.ndarray:
    """Softmax along the last axis. Its floor keeps out denormal numbers, which are very slow."""
    odds = np.exp(np.maximum(logits - logits.max(axis=-1, keepdims=True), -40))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def probabilities_summing_to(logits: np.ndarray, total: float) -> np.ndarray:
    """Shift logits, by Newton's method, until their probabilities add up to `total`."""
    shift = np.log(total * normalised(logits).max()) - logits.max()
    for _ in range(20):
        probabilities = np.asarray(expit(logits + shift))
        step = (total - probabilities.sum()) / (probabilities @ (1 - probabilities) + 1e-12)
        if abs(step) < 1e-3:
            break
        shift += min(max(step, -2), 2)
    return probabilities


class SoftmaxNetwork:
    """A Bernoulli mixture: one hidden unit is on, with the weights logit(presence).

    Attributes:
        presence: (K, V) probability of each label in each context, strictly between 0 and 1.
        sizes: (K,) scenes of each context, which are also its prior odds.
        links: Weights between labels.
        frequency: (V,) probability of each label in any context.
    """

    def __init__(self, presence: np.ndarray, sizes: np.ndarray, links: Links) -> None:
        self.presence = presence
        self.sizes = sizes
        self.links = links
        self._shares = sizes / sizes.sum()
        self.frequency = self._shares @ presence
        self._log_prior = np.log(VISIBLE_ODDS[:, None] * self._shares)
        absence = -VISIBLE_SHARES[:, None, None] * presence
        absence += 1  # In place, and summed by einsum, in half the time: this runs for every scene.
        self._log_empty = np.einsum("skv->sk", np.log(absence, out=absence))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], labels: int) -> SoftmaxNetwork:
        presence, sizes = arrays["presence"], arrays["sizes"]
        if sizes.ndim != 1 or presence.shape != (len(sizes), labels):
            raise ValueError(f"presence of shape {presence.shape} does not fit the sizes and {labels} labels")
        if not (presence.size and presence.min() > 0 and presence.max() < 1 and sizes.min() > 0):
            raise ValueError("presence must lie between 0 and 1, and sizes above 0")
        return cls(presence, sizes, Links.from_arrays(arrays, labels))

    def arrays(self) -> dict[str, np.ndarray]:
        return {"presence": self.presence.copy(), "sizes": self.sizes.copy(), **self.links.arrays()}

    def _seen(self, scene: np.ndarray) -> np.ndarray:
        """The (n, visible shares, K) probability of seeing each label of a scene."""
        return VISIBLE_SHARES[:, None] * self.presence.T[scene, None, :].astype(float)

    def log_joint(self, scene: np.ndarray) -> np.ndarray:
        """Return the (K,) log probability of the scene together with each context."""
        return _log_probability(self._log_prior + self._log_empty, self._seen(scene))

    def activate(self, scene: np.ndarray) -> np.ndarray:
        """Weigh each context alone against the likeliest one together with each other (a noisy OR)."""
        alone, seen = self.log_joint(scene), self._seen(scene)
        best = alone.argmax()
        prior = self._log_prior + np.log(2 * MIXED_ODDS * self._shares[best])
        empty = self._log_empty + self._log_empty[:, best, None]
        paired = _log_probability(prior + empty, 1 - (1 - seen) * (1 - seen[:, :, best, None]))
        paired[best] = -np.inf
        single, mixed = normalised(np.concatenate([alone, paired])).reshape(2, -1)
        mixed[best] = mixed.sum()
        return np.asarray(np.minimum(single + mixed, 1))

    def out_of_place(self, scene: np.ndarray, active: list[int]) -> tuple[np.ndarray, np.ndarray]:
        return rare_here(self.presence, scene, active)

    def predict(self, scene: np.ndarray) -> np.ndarray:
        """The hidden layer says how much is missing; it and the links together say what."""
        if not len(scene):
            return self.frequency.astype(float)
        posterior = normalised(self.log_joint(scene)).astype(np.float32)
        probabilities = (posterior @ self.presence).astype(float)
        unseen = np.delete(np.arange(len(probabilities)), scene)
        if len(unseen):
            by_context = np.log(posterior @ (self.presence / (1 - self.presence)))
            by_links = np.log(self.frequency) + self.links.field(scene)
            trust = LINK_TRUST * float(posterior @ (self.sizes / (self.sizes + HALF_TRUST_SCENES)))
            logits = (1 - trust) * by_context + trust * by_links
            probabilities[unseen] = probabilities_summing_to(logits[unseen], probabilities[unseen].sum())
        return np.asarray(probabilities)


def _log_probability(log_empty: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Add the weights of the labels seen to an empty scene's log probability; sum over visible shares."""
    return np.asarray(np.logaddexp.reduce(log_empty + np.log(seen / (1 - seen)).sum(axis=0), axis=0))
