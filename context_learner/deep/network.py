"""The default's weights at one moment, and inference with them.

The labels v are binary. Each hidden layer is a softmax, with one unit on: the first layer s, the contexts c,
and then the groups g¹, g², ... The energy is

    E(v, s, c, g) = − vᵀ W s − aᵀ s − sᵀ U c − cᵀ T¹ g¹ − g¹ᵀ T² g² − ...

W is the log odds of a label in a unit, a the log probability of an empty scene there, and U the log share of
all scenes that a unit and a context have in common. T is 0 from a child to its parent, and −∞ otherwise.
So Z = 1, and one pass through the layers gives exact posteriors.

The first layer holds the subcontexts and a copy of each context, all of them twice: seen whole, and seen in
part. A subcontext's weights begin as its context's (`Subcontexts.resampled`).
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from scipy.special import expit

from context_learner.deep.links import Links
from context_learner.deep.softmax import VISIBLE_SHARES, log_empty, normalised
from context_learner.deep.subcontexts import Subcontexts

VISIBLE_ODDS = np.array([0.95, 0.05], np.float32)
VISIBLE_ODDS_BELOW = np.array([0.998, 0.002], np.float32)
"""Of seeing all or a corner of a context, and of a subcontext, which often is a corner already."""

OWN_SCENES = 3.0
"""A context's copy in the first layer counts as one more partition, and has this many scenes besides."""

MIXED_ODDS = 0.05
"""Prior odds that a scene shows two contexts at once."""

NEGLIGIBLE = 1e-5
"""Predictions skip the units that are less likely than the likeliest by this factor."""

LINK_TRUST = 0.88
HALF_TRUST_SCENES = 30
"""The links' share in a label's log odds. They learn more slowly than a unit of the first layer, and have
half of this share when such a unit holds that many scenes."""

FOREIGN_ODDS = 0.1
ELSEWHERE = 2.0
"""An object is out of place below these odds beside the others, if some context has it this many times as
often as theirs."""

OTHER_PLACES, ANYWHERE = 1.5, 0.1
"""A place that was never seen has a label as often as the known ones do, along with so many others that have
it so often in all. Then one of the only context's things gives about 0.7, and three give 0.9."""
STRANGER = 0.25
"""A label that no scene has held is so many times as likely in a known place."""

YOUNG_SCENES = 2.0
"""In a context of this many scenes those odds are doubled, because its prior keeps every label likely."""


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


class DeepNetwork:
    """K contexts over V labels. The first layer has 2 × S units: for each visible share, the contexts' copies
    and then the subcontexts.

    Attributes:
        presence: (K, V) probability of each label in each context, strictly between 0 and 1.
        sizes: (K,) scenes of each context, which are also its prior odds.
        links: Weights between labels.
        subcontexts: None in the flat model.
        frequency: (V,) probability of each label in any context.
    """

    def __init__(
        self, presence: np.ndarray, sizes: np.ndarray, links: Links, subcontexts: Subcontexts | None = None
    ) -> None:
        self.presence = presence
        self.sizes = sizes
        self.links = links
        self.subcontexts = subcontexts
        self._shares = sizes / sizes.sum()
        self.frequency = self._shares @ presence
        self._log_prior = np.log(VISIBLE_ODDS[:, None] * self._shares)
        self._log_empty = log_empty(presence)
        self._last_posterior: tuple[bytes, tuple[np.ndarray, np.ndarray]] | None = None

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], labels: int) -> DeepNetwork:
        presence, sizes = arrays["presence"], arrays["sizes"]
        if sizes.ndim != 1 or presence.shape != (len(sizes), labels):
            raise ValueError(f"presence of shape {presence.shape} does not fit the sizes and {labels} labels")
        if not (presence.size and presence.min() > 0 and presence.max() < 1 and sizes.min() > 0):
            raise ValueError("presence must lie between 0 and 1, and sizes above 0")
        subcontexts = Subcontexts.from_arrays(arrays, labels, len(sizes))
        return cls(presence, sizes, Links.from_arrays(arrays, labels), subcontexts)

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = {"presence": self.presence.copy(), "sizes": self.sizes.copy(), **self.links.arrays()}
        return arrays | (self.subcontexts.arrays() if self.subcontexts else {})

    @cached_property
    def coupling(self) -> np.ndarray:
        """exp(U): the (2 S, K) prior probability of each unit of the first layer with each context."""
        scenes = VISIBLE_ODDS[:, None, None] * np.diag(self.sizes)
        if self.subcontexts:
            below = self.subcontexts.scenes.reshape(-1, len(self.sizes))
            scenes *= 1 + OWN_SCENES * len(self.subcontexts.scenes) / self.sizes
            scenes = np.concatenate([scenes, VISIBLE_ODDS_BELOW[:, None, None] * below], axis=1)
        scenes = scenes.reshape(-1, len(self.sizes))
        return np.asarray(scenes * (self._shares / scenes.sum(axis=0)))

    @cached_property
    def _rows(self) -> list[np.ndarray]:
        """The (S, V) presence in the first layer, in parts that need not be copied together."""
        return [self.presence, self.subcontexts.rows] if self.subcontexts else [self.presence]

    @cached_property
    def _link_trust(self) -> float:
        units = self.subcontexts.scenes.shape[1] if self.subcontexts else len(self.sizes)
        return float(LINK_TRUST * self.sizes.sum() / (self.sizes.sum() + HALF_TRUST_SCENES * units))

    def _seen(self, scene: np.ndarray) -> np.ndarray:
        """The (n, visible shares, K) probability of seeing each label of a scene."""
        return VISIBLE_SHARES[:, None] * self.presence.T[scene, None, :].astype(float)

    def log_joint(self, scene: np.ndarray) -> np.ndarray:
        """Return the (K,) log probability of the scene together with each context, without subcontexts."""
        return _log_probability(self._log_prior + self._log_empty, self._seen(scene))

    def _presence_of(self, labels: np.ndarray) -> np.ndarray:
        """Return the (n, S) presence of some labels in the first layer."""
        return np.hstack([rows.T[labels] for rows in self._rows])

    def first_layer(self, scene: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the (n, 2 S) rows of W for a scene's labels, and the (2 S,) biases a."""
        biases = np.hstack([self._log_empty, *([self.subcontexts.log_empty] if self.subcontexts else [])])
        seen = VISIBLE_SHARES[:, None] * self._presence_of(scene)[:, None]
        return np.log(seen / (1 - seen)).reshape(len(scene), biases.size), biases.ravel()

    def _posterior(self, scene: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Activation and prediction both ask for the same scene, so the last answer is kept."""
        last = self._last_posterior
        if last is None or last[0] != scene.tobytes():
            weights, biases = self.first_layer(scene)
            last = scene.tobytes(), posteriors(biases + weights.sum(axis=0), self.coupling)
            self._last_posterior = last
        return last[1]

    def activate(self, scene: np.ndarray) -> np.ndarray:
        """Return the contexts' posterior, and allow for the likeliest one with another (a noisy OR)."""
        alone, seen, posterior = self.log_joint(scene), self._seen(scene), self._posterior(scene)[1]
        best = posterior.argmax()
        prior = self._log_prior + np.log(2 * MIXED_ODDS * self._shares[best])
        empty = self._log_empty + self._log_empty[:, best, None]
        paired = _log_probability(prior + empty, 1 - (1 - seen) * (1 - seen[:, :, best, None]))
        paired[best] = -np.inf
        single, mixed = normalised(np.concatenate([alone, paired])).reshape(2, -1)
        mixed[best] = mixed.sum()
        return np.asarray(np.minimum(single.sum() * posterior + mixed, 1))

    def new_place(self, scene: np.ndarray, strangers: int, active: np.ndarray) -> float:
        """Return the probability of a place that was never seen. Beforehand, it is that of each context.

        Only what is in sight counts, with so many labels that no scene has held: the rest may be out of view.
        It may also show all of the (K,) `active` contexts at once.
        """
        presence = self.presence[:, scene]
        elsewhere = (presence.sum(axis=0) + ANYWHERE) / (len(presence) + OTHER_PLACES)
        log_odds = np.log(presence / elsewhere).sum(axis=1)
        if active.sum() > 1:
            log_odds = np.append(
                log_odds, np.log(presence[active].max(axis=0) / elsewhere).sum() + np.log(MIXED_ODDS)
            )
        return float(expit(-np.logaddexp.reduce(log_odds) - strangers * np.log(STRANGER)))

    def _with_links(self, odds: np.ndarray, frequency: np.ndarray, field: np.ndarray) -> np.ndarray:
        """Return log odds from the product of two experts: the hidden layers and the links."""
        return np.asarray(
            (1 - self._link_trust) * np.log(odds) + self._link_trust * (np.log(frequency) + field)
        )

    def predict(self, scene: np.ndarray) -> np.ndarray:
        """The first layer says how much is missing; it and the links together say what."""
        if not len(scene):
            return self.frequency.astype(float)
        first = _either_share(self._posterior(scene)[0])
        likely = np.flatnonzero(first > NEGLIGIBLE * first.max())
        copies, below = np.split(likely, [np.searchsorted(likely, len(self.sizes))])
        presence = np.vstack([self.presence[copies], self._rows[-1][below - len(self.sizes)]])
        probabilities = (first[likely] @ presence).astype(float)
        unseen = np.delete(np.arange(len(probabilities)), scene)
        if len(unseen):
            odds = first[likely] @ (presence / (1 - presence))
            logits = self._with_links(odds, self.frequency, self.links.field(scene))
            probabilities[unseen] = probabilities_summing_to(logits[unseen], probabilities[unseen].sum())
        return np.asarray(probabilities)

    def out_of_place(
        self, scene: np.ndarray, active: list[int], given: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Judge each object by the others. The oddest is set aside first, lest it cast doubt on them."""
        coupling = self.coupling * np.isin(np.arange(len(self.sizes)), active) if given else self.coupling
        presence, (weights, biases) = self.presence[:, scene], self.first_layer(scene)
        below, at_home = self._presence_of(scene), presence.max(axis=0)
        suspects = ~_in_mixed_scene(presence, sorted(set(active)))
        field = self.links.fields_within(scene)
        shown, odd, here = np.ones(len(scene), bool), [], []
        while (suspects & shown).any() and shown.sum() + given > 1:
            first, contexts = posteriors(biases + weights[shown].sum(axis=0) - weights, coupling)
            odds = (_either_share(first) * below / (1 - below)).sum(axis=1)
            logits = self._with_links(odds, self.frequency[scene], field(shown))
            elsewhere = at_home > ELSEWHERE * (contexts * presence.T).sum(axis=1)
            fit = np.where(suspects & shown & elsewhere, logits, np.inf)
            fit -= np.log1p(YOUNG_SCENES / (contexts @ self.sizes))
            if fit.min() >= np.log(FOREIGN_ODDS):
                break
            shown[fit.argmin()] = False
            odd.append(scene[fit.argmin()])
            here.append(expit(logits[fit.argmin()]))
        return np.array(odd, np.intp), np.array(here)


def posteriors(log_likelihood: np.ndarray, coupling: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return those of the first layer, (..., S), and of the contexts, (..., K).

    Args:
        log_likelihood: (..., S) the input from the labels, vᵀ W + a.
        coupling: (S, K) exp(U), whose sum over the contexts is the input from above.
    """
    above = coupling.sum(axis=1)
    possible = above > 0
    likelihood = normalised(np.where(possible, log_likelihood, -np.inf))
    likelihood /= (likelihood @ above)[..., None]
    return likelihood * above, likelihood @ coupling


def _in_mixed_scene(presence: np.ndarray, active: list[int]) -> np.ndarray:
    """Return (n,) bool, from the (K, n) presence: the objects of two or more places that are seen together.

    A place counts if two objects are at home in it and in no other active context. One would be a stray.
    """
    at_home = ELSEWHERE * presence[active] >= presence.max(axis=0)
    telling = at_home & (at_home.sum(axis=0) == 1)
    shown = telling.sum(axis=1) > 1
    return np.asarray(at_home[shown].any(axis=0) & (shown.sum() > 1))


def _either_share(first: np.ndarray) -> np.ndarray:
    """Sum the first layer's (..., 2 S) posterior over the visible shares."""
    return np.asarray(first.reshape(*first.shape[:-1], len(VISIBLE_SHARES), -1).sum(axis=-2), np.float32)


def _log_probability(empty: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Add the weights of the labels seen to an empty scene's log probability; sum over visible shares."""
    return np.asarray(np.logaddexp.reduce(empty + np.log(seen / (1 - seen)).sum(axis=0), axis=0))
