"""The hidden layer below the contexts: narrow kinds of scene, such as a desk with a computer.

A few scenes leave it open how they should be divided. So the layer holds many partitions of the remembered
places, each sampled on its own by stochastic EM, and an answer averages over all of them.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from scipy import sparse
from scipy.special import logit

from context_learner.deep.replay_memory import ReplayMemory
from context_learner.deep.review import SUREST
from context_learner.deep.softmax import log_empty, log_joint, sample

SPARE_UNITS = 8
"""A partition has a unit for each context and this many more, or twice this. Empty units have no effect."""

MAX_UNITS = 1024
MAX_WORK = 400_000
"""Partitions are dropped, down to one, to keep the units and units × (labels + places) within these."""

FROM_CONTEXTS = 1 / 3
FLATTENING = 0.75
"""A unit's prior mean takes this share from its contexts, and the rest from the frequency to this power."""

PRIOR_SCENES = 1.5
HALF_KNOWN = 10
"""The prior's weight for a typical label. A label's own weight counts half after this many sightings."""

TYPICAL_CORRELATION = 0.33
"""Of a typical label, between two scenes of one unit."""

BOOTSTRAP = 4.0
"""Each partition weighs the places by its own draws from a Gamma distribution of this shape, to differ."""

EVENNESS = 5.0
"""Scenes that are added to each unit's prior odds when places choose, so that large units do not take all."""

_ARRAYS = ("subcontext_presence", "subcontext_scenes")


class Subcontexts:
    """R partitions of U units each, over V labels and under K contexts.

    Attributes:
        presence: (R, U, V) probability of each label while each unit is on.
        scenes: (R, U, K) how many each unit shares with each context.
        log_empty: (visible shares, R × U) log probability of an empty scene.
    """

    def __init__(self, presence: np.ndarray, scenes: np.ndarray) -> None:
        self.presence, self.scenes = presence, scenes
        self.log_empty = log_empty(self.rows)

    @property
    def rows(self) -> np.ndarray:
        """The presence as (R × U, V)."""
        return self.presence.reshape(self.scenes[..., 0].size, -1)

    @classmethod
    def blank(cls, labels: int) -> Subcontexts:
        """Return equal units, so that the first `resampled` divides the places at random."""
        shape = 1, 2 * SPARE_UNITS
        return cls(np.full((*shape, labels), 0.5, np.float32), np.zeros((*shape, 1), np.float32))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], labels: int, contexts: int) -> Subcontexts | None:
        """Take over `arrays()`. Returns None where they hold no such layer."""
        if not any(name in arrays for name in _ARRAYS):
            return None
        presence, scenes = (arrays[name] for name in _ARRAYS)
        if presence.shape[2:] != (labels,) or scenes.shape != (*presence.shape[:2], contexts):
            raise ValueError(f"the subcontexts do not fit {labels} labels and {contexts} contexts")
        if not (presence.size and presence.min() > 0 and presence.max() < 1 and scenes.min() >= 0):
            raise ValueError("a subcontext's presence must lie between 0 and 1, and its scenes be 0 or more")
        return cls(presence, scenes)

    def arrays(self) -> dict[str, np.ndarray]:
        return dict(zip(_ARRAYS, (self.presence.copy(), self.scenes.copy()), strict=True))

    def widened(self, labels: int) -> Subcontexts:
        """Return the layer with new labels at the end, which no unit expects."""
        new = np.full((*self.presence.shape[:2], labels - self.presence.shape[2]), SUREST, np.float32)
        return Subcontexts(np.concatenate([self.presence, new], axis=2), self.scenes)

    def without(self, label: int) -> Subcontexts:
        return Subcontexts(np.delete(self.presence, label, axis=2), self.scenes)

    def add(self, scene: np.ndarray, context: int, random: np.random.Generator) -> None:
        """Give a scene to one unit of each partition, and move that unit towards it."""
        sizes = self.scenes.sum(axis=2)
        likelihood = self.log_empty[0] + logit(self.rows[:, scene]).sum(axis=1)
        units = (
            np.arange(len(sizes)),
            sample(likelihood.reshape(sizes.shape) + np.log(sizes + EVENNESS), random),
        )
        step = 1 / (sizes[units][:, None] + 1 + PRIOR_SCENES)
        rows = self.presence[units] * (1 - step)
        rows[:, scene] += step
        self.presence[units] = rows = _bounded(rows)
        self.scenes[(*units, context)] += 1
        self.log_empty[:, np.ravel_multi_index(units, sizes.shape)] = log_empty(rows)

    def resampled(
        self, places: ReplayMemory, contexts: np.ndarray, frequency: np.ndarray, random: np.random.Generator
    ) -> Subcontexts:
        """Take a step of stochastic EM: each place draws its unit in each partition, and the units follow.

        Args:
            places: The replay memory.
            contexts: (K, V) presence of each label in each context.
            frequency: (V,) the same in any scene.
            random: Draws the units.
        """
        labels, former = len(frequency), self.presence.shape[1]
        units = max(former, SPARE_UNITS + len(contexts))
        partitions = max(min(MAX_UNITS, MAX_WORK // (labels + len(places))) // units, 1)
        kept = np.arange(partitions) % len(self.presence)
        table, used = places.table(np.arange(len(places)))
        sizes = self.scenes[kept].sum(axis=2).ravel()
        logits = log_joint(table, self.presence[kept][..., used].reshape(len(sizes), -1), sizes + EVENNESS)
        drawn = sample(logits.reshape(len(places), partitions, former), random)
        weights = places.evidence_weights()[:, None] * random.gamma(BOOTSTRAP, 1 / BOOTSTRAP, drawn.shape)
        members = sparse.csc_matrix(
            (
                weights.astype(np.float32).ravel(),
                (drawn + units * np.arange(partitions)).ravel(),
                partitions * np.arange(len(places) + 1),
            ),
            (partitions * units, len(places)),
        )
        scenes = members @ np.eye(len(contexts), dtype=np.float32)[places.context]
        sightings = np.zeros((len(scenes), labels), np.float32)
        sightings[:, used] = (members @ table).toarray()
        presence = _fitted(sightings, scenes, contexts, frequency, partitions)
        return Subcontexts(presence.reshape(partitions, units, -1), scenes.reshape(partitions, units, -1))


def _fitted(
    sightings: np.ndarray, scenes: np.ndarray, contexts: np.ndarray, frequency: np.ndarray, partitions: int
) -> np.ndarray:
    """Return the (M, V) posterior mean presence, from (M, V) sightings in (M, K) scenes."""
    sizes = scenes.sum(axis=1, keepdims=True)
    flattened = frequency**FLATTENING * (frequency.sum() / (frequency**FLATTENING).sum())
    above = np.where(sizes > 0, scenes / (sizes + 1e-9) @ contexts, flattened)
    mean = FROM_CONTEXTS * above + (1 - FROM_CONTEXTS) * flattened
    weight = prior_weights(sightings, sizes, partitions)
    return _bounded((sightings + weight * mean) / (sizes + weight))


def prior_weights(sightings: np.ndarray, sizes: np.ndarray, partitions: int) -> np.ndarray:
    """Return (V,): as how many scenes the prior counts for each label, by the method of moments.

    A bed is in all scenes of a unit or in none, so a few settle it. A window can be anywhere, and
    takes many.
    """
    scenes, seen = sizes.sum() / partitions, sightings.sum(axis=0) / partitions
    share = (seen + 0.5) / (scenes + 1)
    pairs = (sizes * np.maximum(sizes - 1, 0)).sum() / partitions
    together = (sightings * np.maximum(sightings - 1, 0)).sum(axis=0) / partitions
    correlation = np.clip((together / max(pairs, 1) - share**2) / (share * (1 - share)), 0.03, 0.7)
    ratio = (1 / correlation - 1) / (1 / TYPICAL_CORRELATION - 1)
    rarer = np.minimum(seen, scenes - seen).clip(0)
    return np.asarray(PRIOR_SCENES * ratio ** (rarer / (rarer + HALF_KNOWN)))


def _bounded(presence: np.ndarray) -> np.ndarray:
    return np.asarray(np.clip(presence, SUREST**2, 1 - SUREST), np.float32)
