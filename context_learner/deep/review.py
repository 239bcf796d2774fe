"""The three moves that shape the finest layer: split a context, replay the memory, merge contexts.

Each only looks at the places, and returns what should change. The evidence is whether a set of places is
better explained by one hidden unit or by two.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit, gammaln

from context_learner.deep.replay_memory import ReplayMemory
from context_learner.deep.softmax import log_joint, normalised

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
SPLIT_GAIN = 1.0
SPLIT_GAIN_PER_OBJECT = 0.018
FREE_SCENES = 60
"""The log evidence that a split must gain: in all, and for each object seen after the first `FREE_SCENES`
scenes, because enough scenes make any trifle certain."""
STAY = 0.7
"""Two contexts stay apart while they have this share of the distinctness that a split needs."""
SPLIT_STARTS = 6
SPLIT_STEPS = 6
REPLAY_STEPS = 4
"""Starts and steps of EM. They are few, because a context is reviewed again and again."""
MERGE_CANDIDATES = 2
"""Each context is weighed against this many of the nearest."""
CONFIRMING_VISITS = 3
"""Up to this many visits to each place count against a merge, so that contexts in daily use last."""
FORGOTTEN_AFTER = 2000
"""An unnamed context with fewer visits than that is an accident, once this many scenes pass without one."""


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


def find_split(places: ReplayMemory, suspect: int, prior: Prior, random: np.random.Generator) -> np.ndarray:
    """Return the places that should leave the context of the place `suspect`; none, without the evidence."""
    members = np.flatnonzero(places.context == places.context[suspect])
    if len(members) < 2:
        return members[:0]
    table, used = places.table(members)
    weights = places.evidence_weights()[members]
    proposals = _propose(table, weights, Prior(prior.frequency[used]), members == suspect, random)
    sides = np.stack([proposals, ~proposals]) * weights
    scenes = sides.sum(axis=2)
    sightings = np.zeros((*scenes.shape, len(prior.frequency)))
    sightings[..., used] = [(table.T @ side.T).T for side in sides]
    gains = prior.split_gain(sightings, scenes)
    gains[distinctness(sightings, scenes, len(members)) < 1] = -np.inf
    told = places.told[members] > 0
    gains[proposals[:, told].any(axis=1) & ~proposals[:, told].all(axis=1)] = -np.inf
    objects = sightings[:, 0].sum() * max(1 - FREE_SCENES / weights.sum(), 0)
    if gains.max() < SPLIT_GAIN + SPLIT_GAIN_PER_OBJECT * objects:
        return members[:0]
    leaving = proposals[gains.argmax()]
    # The id, with its name, stays with what a person spoke of, or else with what the context was at first.
    if np.average(leaving, weights=told if told.any() else 1 / np.arange(1, len(members) + 1)) > 0.5:
        leaving = ~leaving
    return np.asarray(members[leaving])


def _propose(
    table: sparse.csr_matrix,
    weights: np.ndarray,
    prior: Prior,
    suspect: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    """Return (S, P) bool ways to part P places in two: the suspect alone, and what EM finds.

    EM starts from the places like the suspect, and from those with a label that divides them well.
    """
    transposed = table.T
    presence = transposed @ weights / weights.sum()
    dividing = np.argsort(-presence * (1 - presence) * random.random(len(presence)), kind="stable")
    directions = np.zeros((len(presence), SPLIT_STARTS), np.float32)
    directions[dividing[: SPLIT_STARTS - 1], np.arange(1, SPLIT_STARTS)[: len(dividing)]] = 1
    directions[:, 0] = transposed @ suspect.astype(np.float32)
    overlap = table @ directions
    side = (overlap / (overlap.max(axis=0) + 1e-9)) ** 2
    weights = weights.astype(np.float32)[:, None]
    for _ in range(SPLIT_STEPS):
        members = np.concatenate([side, 1 - side], axis=1) * weights
        scenes = members.sum(axis=0)
        logits = log_joint(table, prior.presence((transposed @ members).T, scenes), scenes)
        side = expit((logits[:, :SPLIT_STARTS] - logits[:, SPLIT_STARTS:]).clip(-30, 30))
    proposals = np.vstack([side.T > 0.5, suspect])
    return np.asarray(proposals[proposals.any(axis=1) & ~proposals.all(axis=1)])


def replay(places: ReplayMemory, prior: Prior, lasting: Sequence[int]) -> np.ndarray:
    """Return the (P,) context that each place chooses after some steps of EM. No `lasting` one is emptied."""
    table, used = places.table(np.arange(len(places)))
    prior, weights = Prior(prior.frequency[used]), places.evidence_weights().astype(np.float32)
    members = np.eye(places.context.max() + 1, dtype=np.float32)[places.context]
    for _ in range(REPLAY_STEPS):
        members *= weights[:, None]
        scenes = members.sum(axis=0)
        members = normalised(log_joint(table, prior.presence((table.T @ members).T, scenes), scenes))
    chosen = np.where(places.told, places.context, members.argmax(axis=1))
    while len(emptied := np.setdiff1d(lasting, chosen)):
        chosen = np.where(np.isin(places.context, emptied), places.context, chosen)
    return np.asarray(chosen)


def find_merges(places: ReplayMemory, prior: Prior, names: Sequence[str]) -> list[tuple[int, int]]:
    """Return separate pairs of contexts that lack the evidence to stay apart.

    `names` holds each context's given name, or "". Two that a user has named differently are never merged.
    """
    contexts, labels = len(names), len(prior.frequency)
    weights = places.evidence_weights()
    sightings, scenes = places.tally(weights, labels)
    likeness = sightings @ sightings.T / np.linalg.norm(sightings, axis=1) - np.diag(
        np.full(contexts, np.inf)
    )
    nearest = np.argsort(-likeness, axis=1, kind="stable")[:, : min(MERGE_CANDIDATES, contexts - 1)]
    candidates = {(min(a, b), max(a, b)) for a, row in enumerate(nearest.tolist()) for b in row}
    pairs = np.array(sorted((a, b) for a, b in candidates if len({names[a], names[b]} - {""}) < 2)).T
    if not pairs.size:
        return []
    distinct = distinctness(sightings[pairs], scenes[pairs], np.bincount(places.context)[pairs].sum(axis=0))
    sightings, scenes = places.tally(
        np.maximum(weights, np.minimum(places.visits, CONFIRMING_VISITS)), labels
    )
    apart = prior.log_evidence(sightings, scenes)[pairs].sum(axis=0)
    gains = apart - prior.log_evidence(sightings[pairs].sum(axis=0), scenes[pairs].sum(axis=0))
    accidents = _accidents(places) & np.array([not name for name in names])
    weak = (gains < 0) | (distinct < STAY) | accidents[pairs].any(axis=0)
    merges: list[tuple[int, int]] = []
    for pair in np.argsort(gains, kind="stable"):
        a, b = pairs[:, pair].tolist()
        if weak[pair] and not any({a, b} & set(other) for other in merges):
            merges.append((a, b))
    return merges


def _accidents(places: ReplayMemory) -> np.ndarray:
    """Return (K,) bool. Eviction spares small contexts, so these would otherwise pile up for ever."""
    recent = places.last_visit > places.last_visit.max() - FORGOTTEN_AFTER
    rare = np.bincount(places.context, places.visits) < CONFIRMING_VISITS
    return np.asarray(rare & (np.bincount(places.context, recent) == 0))
