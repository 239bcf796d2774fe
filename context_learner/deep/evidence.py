"""Whether a set of places is better explained by one hidden unit or by two.

The weights of a unit are integrated out under a Beta prior, so a unit has to earn its parameters.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

PRIOR_SCENES = 1.5
"""The prior on a context's objects weighs as much as this many scenes."""

SUREST = 1e-4
"""No label is nearer to certain than this, which float32 can still tell from 1."""

OWN_OBJECTS = (0.55, 1.4)
HANDFUL = 10
SMALL_SCENE = 3.5
"""Each of two contexts needs objects that the other lacks. One swapped object is not enough where the
evidence is a handful of places or mere repeats; less will do where many places show the same divide, as
between bed and couch. Scenes smaller than `SMALL_SCENE` need fewer, in proportion."""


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
        mean = sightings.astype(np.float32)  # In place from here on: this runs for every scene.
        mean += (weight * self.frequency).astype(np.float32)
        mean /= (scenes[..., None] + weight).astype(np.float32)
        return np.minimum(mean, 1 - SUREST, out=mean)

    def log_evidence(self, sightings: np.ndarray, scenes: np.ndarray) -> np.ndarray:
        """Return (...): a unit's Beta-Bernoulli marginal likelihood times its Chinese-restaurant factor."""
        on, off = PRIOR_SCENES * self.frequency, PRIOR_SCENES * (1 - self.frequency)
        terms = gammaln(off + np.maximum(scenes[..., None] - sightings, 0)) - gammaln(off)
        seen = np.nonzero(sightings)
        terms[seen] += gammaln(on[seen[-1]] + sightings[seen]) - gammaln(on[seen[-1]])
        shared = gammaln(PRIOR_SCENES) - gammaln(PRIOR_SCENES + scenes)
        return np.asarray(terms.sum(axis=-1) + len(on) * shared + gammaln(scenes))

    def split_gain(self, sightings: np.ndarray, scenes: np.ndarray) -> np.ndarray:
        """Return (...): the log odds of two units to one, from (2, ..., V) sightings, (2, ...) scenes."""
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
