"""The default network: one layer of hidden units of which one is on, and links between visible units."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from context_learner.links import Links

VISIBLE_SHARES = np.array([1.0, 0.3], np.float32)
VISIBLE_ODDS = np.array([0.95, 0.05], np.float32)
"""A camera mostly sees all of a place, and sometimes a corner. Then what is missing says little."""

MIXED_ODDS = 0.02
"""Prior odds that a scene shows two contexts at once."""

MIX = 1.0


def normalised(logits: np.ndarray) -> np.ndarray:
    """Softmax along the last axis."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


class SoftmaxNetwork:
    """A Boltzmann machine with the weights logit(presence), whose hidden layer is thus a Bernoulli mixture.

    Attributes:
        presence: (K, V) probability of each label in each context, strictly between 0 and 1.
        shares: (K,) prior probability of each context.
        links: Weights between labels.
    """

    def __init__(self, presence: np.ndarray, shares: np.ndarray, links: Links) -> None:
        self.presence = presence
        self.shares = shares
        self.links = links
        self._log_prior = np.log(VISIBLE_ODDS[:, None] * shares)
        self._log_empty = np.log(1 - VISIBLE_SHARES[:, None, None] * presence).sum(axis=2)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], labels: int) -> SoftmaxNetwork:
        presence, shares = arrays["presence"], arrays["shares"]
        if shares.ndim != 1 or presence.shape != (len(shares), labels):
            raise ValueError(
                f"presence of shape {presence.shape} does not fit the shares and {labels} labels"
            )
        if not (presence.size and presence.min() > 0 and presence.max() < 1 and shares.min() > 0):
            raise ValueError("presence and shares must be probabilities other than 0 and 1")
        return cls(presence, shares, Links.from_arrays(arrays, labels))

    def arrays(self) -> dict[str, np.ndarray]:
        return {"presence": self.presence.copy(), "shares": self.shares.copy(), **self.links.arrays()}

    def _seen(self, scene: np.ndarray) -> np.ndarray:
        """The (n, visible shares, K) probability of seeing each label of a scene."""
        return VISIBLE_SHARES[:, None] * self.presence.T[scene, None, :].astype(float)

    def _log_joint(self, scene: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The (visible shares, K) log probability of scene and hidden state, and each label's term in it."""
        seen = self._seen(scene)
        weights = np.log(seen / (1 - seen))
        return self._log_prior + self._log_empty + weights.sum(axis=0), weights

    def log_likelihood(self, scene: np.ndarray) -> float:
        """Return the log probability of a scene under the hidden layer."""
        return float(np.logaddexp.reduce(self._log_joint(scene)[0].ravel()))

    def posterior(self, scene: np.ndarray) -> np.ndarray:
        """Return the (K,) probability of each context, if the scene shows just one."""
        return np.asarray(_over_contexts(self._log_joint(scene)[0]))

    def activate(self, scene: np.ndarray) -> np.ndarray:
        """Weigh each context alone against the likeliest one together with each other (a noisy OR)."""
        alone = np.logaddexp.reduce(self._log_joint(scene)[0], axis=0)
        best = alone.argmax()
        seen = self._seen(scene)
        either = 1 - (1 - seen) * (1 - seen[:, :, best, None])
        empty = self._log_empty + self._log_empty[:, best, None]
        prior = self._log_prior + np.log(MIXED_ODDS * self.shares[best])
        paired = np.logaddexp.reduce(prior + empty + np.log(either / (1 - either)).sum(axis=0), axis=0)
        paired[best] = -np.inf
        single, mixed = normalised(np.concatenate([alone, paired])).reshape(2, -1)
        mixed[best] = mixed.sum()
        return np.asarray(np.minimum(single + mixed, 1))

    def predict(self, scene: np.ndarray) -> np.ndarray:
        """The hidden layer says how much is missing and what; the links shift odds between the candidates."""
        logits = self._visible_logits(self.posterior(scene))
        unseen = np.ones(len(logits), bool)
        unseen[scene] = False
        if unseen.any():
            linked = (MIX * logits + self.links.field(scene, len(logits)))[unseen]
            logits[unseen] = linked - np.logaddexp.reduce(linked) + np.logaddexp.reduce(logits[unseen])
        return np.asarray(expit(logits))

    def logits_without_each(self, scene: np.ndarray) -> np.ndarray:
        """Return (n, V): the hidden layer's input to each visible unit, with each label hidden in turn."""
        joint, weights = self._log_joint(scene)
        return MIX * self._visible_logits(_over_contexts(joint - weights))

    def _visible_logits(self, posterior: np.ndarray) -> np.ndarray:
        presence = posterior.astype(np.float32) @ self.presence
        return np.log(presence / (1 - presence)).astype(float)


def _over_contexts(log_joint: np.ndarray) -> np.ndarray:
    """Turn (..., visible shares, K) log probabilities into the (..., K) posterior."""
    return normalised(np.logaddexp.reduce(log_joint, axis=-2))
