"""Whether a set of places is better explained by one hidden unit or by two.

The weights of a unit are integrated out under a Beta prior, so a unit has to earn its parameters.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import betaln, expit, gammaln

PRIOR_SCENES = 1.5
"""The prior on a context's objects weighs as much as this many scenes."""

OWN_OBJECTS = (0.55, 1.4)
HANDFUL = 16
SMALL_SCENE = 3.5
"""Each of two contexts needs objects that the other lacks. One swapped object is not enough where the evidence
is a handful of places or mere repeats; less will do where many places show the same divide, as between bed and
couch. Scenes smaller than `SMALL_SCENE` need fewer, in proportion."""

SPLIT_STARTS = 4
SPLIT_STEPS = 12
"""Starts and EM steps in one search for a split. A context is searched again and again as it grows."""


@dataclass(frozen=True)
class Prior:
    """What is expected of a context before any scene.

    Attributes:
        frequency: (V,) prior probability of each label.
    """

    frequency: np.ndarray

    @classmethod
    def from_tally(cls, sightings: np.ndarray, scenes: float) -> Prior:
        """Go halfway from each label's own frequency, given its (V,) sightings, to that of the mean label."""
        frequency = (sightings + 0.5 / len(sightings)) / (scenes + 1)
        return cls((frequency + frequency.mean()) / 2)

    def presence(self, sightings: np.ndarray, scenes: np.ndarray, weight: float = PRIOR_SCENES) -> np.ndarray:
        """Return the posterior mean of each label's probability, from (..., V) sightings in (...) scenes."""
        return np.asarray((sightings + weight * self.frequency) / (scenes[..., None] + weight))

    def log_evidence(self, sightings: np.ndarray, scenes: np.ndarray) -> np.ndarray:
        """Return (...): a unit's Beta-Bernoulli marginal likelihood times its Chinese-restaurant factor."""
        on, off = PRIOR_SCENES * self.frequency, PRIOR_SCENES * (1 - self.frequency)
        misses = np.maximum(scenes[..., None] - sightings, 0)
        return np.asarray((betaln(on + sightings, off + misses) - betaln(on, off)).sum(-1) + gammaln(scenes))

    def split_gain(self, sightings: np.ndarray, scenes: np.ndarray) -> np.ndarray:
        """Return (...): the log odds of two units against one, from (2, ..., V) sightings in (2, ...) scenes."""
        apart = self.log_evidence(sightings, scenes).sum(axis=0)
        return np.asarray(apart - self.log_evidence(sightings.sum(axis=0), np.asarray(scenes.sum(axis=0))))


def distinctness(sightings: np.ndarray, scenes: np.ndarray, places: np.ndarray | int) -> np.ndarray:
    """Return (...): how many objects of its own the less distinct of two units has, over how many it needs.

    It is 0 where one unit is a partial view of the other. Unlike the evidence, it does not grow with repeats.
    Shapes are those of `Prior.split_gain`; `places` (...) counts the different places in both units.
    """
    presence = sightings / scenes[..., None]
    size = presence.sum(axis=-1).min(axis=0)
    own = size - presence.min(axis=0).sum(axis=-1)
    doubt = np.clip(np.maximum(HANDFUL / places, 2 * (1 - places / scenes.sum(axis=0))), 0, 1)
    needed = OWN_OBJECTS[0] + doubt * (OWN_OBJECTS[1] - OWN_OBJECTS[0])
    return np.asarray(own / (needed * np.minimum(1, size / SMALL_SCENE)))


def propose_splits(
    table: sparse.csr_matrix, weights: np.ndarray, prior: Prior, suspect: int, random: np.random.Generator
) -> np.ndarray:
    """Return (P, S) bool: ways to part the P places of a (P, V) table in two, found by EM from several starts.

    One start is the place `suspect`, and one proposal is that place alone.
    """
    places = len(weights)
    seeds = np.append(suspect, random.integers(places, size=SPLIT_STARTS - 1))
    overlap = table @ table[seeds].toarray().T
    side = (overlap / overlap.max(axis=0)) ** 2
    side[:, -1] = random.random(places)
    transposed = table.T.tocsr()
    for _ in range(SPLIT_STEPS):
        members = np.hstack([side, 1 - side]) * weights[:, None]
        scenes = members.sum(axis=0)
        logits = log_joint(table, prior.presence((transposed @ members).T, scenes), scenes)
        side = expit(logits[:, :SPLIT_STARTS] - logits[:, SPLIT_STARTS:])
    proposals = np.column_stack([side > 0.5, np.arange(places) == suspect])
    return np.asarray(proposals[:, proposals.any(axis=0) & ~proposals.all(axis=0)])


def log_joint(table: sparse.csr_matrix, presence: np.ndarray, scenes: np.ndarray) -> np.ndarray:
    """Return (P, K): the log probability of each place with each context, up to a constant."""
    absent = np.log1p(-presence)
    return np.asarray(table @ (np.log(presence) - absent).T + absent.sum(axis=1) + np.log(scenes + 1e-9))
