"""The default machine, which adds and merges hidden units and layers on evidence."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np
from scipy import sparse

from context_learner.evidence import Prior, distinctness, log_joint, propose_splits
from context_learner.hierarchy import Groups, arrange, candidate_groups, regroup
from context_learner.links import Links
from context_learner.machine import Unit
from context_learner.places import Places
from context_learner.settings import ContextSettings
from context_learner.softmax import SoftmaxNetwork, normalised
from context_learner.vocabulary import renumbering

MAX_CONTEXTS = 128
"""Finest contexts; past this, scenes join the nearest one."""

SPLIT_GAIN = 1.0
SPLIT_GAIN_PER_SCENE = 0.03
"""A split must gain this much log evidence, in all and for each scene: enough scenes make any trifle certain."""

DISTINCT_TO_STAY = 0.7
"""Two contexts stay apart while they have this share of the `distinctness` that a split needs."""

CONFIRMING_VISITS = 3
"""Up to this many visits to each place count against a merge, so that contexts in daily use last."""

MERGE_CANDIDATES = 3
REPLAY_STEPS = 4

REVIEW_PLACES = 8
LEAST_REVIEW_RATE = 1 / 24
"""A context of n places is reviewed after REVIEW_PLACES / n of its scenes, but no fewer than this share."""

ANSWER_PRIOR = 0.5
"""The prior's weight in answers, in scenes. It is lighter than in decisions, so that a few visits show."""

SUREST = 1e-4
"""No label is nearer to certain than this, which float32 can still tell from 1."""


class GrowingMachine:
    """Learns each scene at once, and now and then reviews a context against the replay memory."""

    def __init__(self, settings: ContextSettings, seed: int) -> None:
        self.capacity = settings.remembered_scenes
        self.seed = seed
        self.places = Places()
        self.links = Links()
        self.ids: list[int] = []
        self.groups: Groups = {}
        self.labels = 0
        self.scenes = 0
        self.last_id = 0
        self._network: SoftmaxNetwork | None = None

    def learn(self, scene: np.ndarray, labels: int, names: Mapping[int, str]) -> dict[int, int]:
        self.scenes += 1
        if labels > self.labels:
            self.labels, self._network = labels, None
        heirs: dict[int, int] = {}
        if self.ids:
            place, surprising = self._remember(scene)
            random = np.random.default_rng([self.seed, self.scenes])
            size = np.count_nonzero(self.places.context == self.places.context[place])
            rate = max(min(REVIEW_PLACES / size, 16 * REVIEW_PLACES / len(self.places)), LEAST_REVIEW_RATE)
            if surprising or random.random() < rate:
                heirs = self._review(place, names, random)
        else:
            self.ids.append(next(self._new_ids()))
            self.places.add(scene, 0, self.scenes)
        self._network = None
        return heirs

    def _remember(self, scene: np.ndarray) -> tuple[int, bool]:
        """Store a scene. Returns its place, and whether a blank context would explain it better than any."""
        network, frequency = self.network(), self._prior().frequency
        if len(scene) > 1:
            self.links = self.links.learned(scene, np.log(network.frequency))
        joint = network.log_joint(scene)
        known = np.logaddexp.reduce(joint)
        place = self.places.recognise(scene, known, frequency)
        if place is not None:
            self.places.revisit(place, scene, self.scenes)
            return place, False
        self.places.make_room(self.capacity)
        place = self.places.add(scene, int(joint.argmax()), self.scenes)
        blank = np.log1p(-frequency).sum() + np.log(frequency[scene] / (1 - frequency[scene])).sum()
        return place, blank - np.log(len(self.places)) > known

    def _review(self, place: int, names: Mapping[int, str], random: np.random.Generator) -> dict[int, int]:
        """Try to split the context of a place, replay the memory, and try to merge it and one other."""
        table, prior = self.places.table(self.labels), self._prior()
        self._split(place, table, prior, random)
        heirs = self._replay(table, prior, names)
        heirs |= self._merge(int(self.places.context[place]), prior, names)
        heirs |= self._merge(int(random.integers(len(self.ids))), prior, names)
        return heirs | self._regroup(names)

    def _split(self, place: int, table: sparse.csr_matrix, prior: Prior, random: np.random.Generator) -> None:
        context = self.places.context[place]
        members = np.flatnonzero(self.places.context == context)
        if len(members) < 2 or len(self.ids) >= MAX_CONTEXTS:
            return
        table, weights = table[members], self.places.evidence_weights()[members]
        proposals = propose_splits(table, weights, prior, int(np.searchsorted(members, place)), random)
        sides = np.stack([proposals, ~proposals]) * weights[:, None]
        sightings, scenes = np.stack([(table.T @ side).T for side in sides]), sides.sum(axis=1)
        gains = prior.split_gain(sightings, scenes)
        gains[distinctness(sightings, scenes, len(members)) < 1] = -np.inf
        if gains.max() < SPLIT_GAIN + SPLIT_GAIN_PER_SCENE * weights.sum():
            return
        leaving = proposals[:, gains.argmax()]
        # The id, and a name with it, stays with what the context was at first.
        if np.average(leaving, weights=1 / np.arange(1, len(members) + 1)) > 0.5:
            leaving = ~leaving
        self.places.context[members[leaving]] = len(self.ids)
        self.ids.append(next(self._new_ids()))
        for unit, group in self.groups.items():
            if self.ids[context] in group:
                self.groups[unit] = group | {self.ids[-1]}

    def _replay(self, table: sparse.csr_matrix, prior: Prior, names: Mapping[int, str]) -> dict[int, int]:
        """Let every place choose its context again, by a few steps of EM. A named context is never emptied."""
        former, weights = self.places.context, self.places.evidence_weights()
        sightings, scenes = self.places.tally(weights, len(self.ids), self.labels)
        for _ in range(REPLAY_STEPS - 1):
            members = (
                normalised(log_joint(table, prior.presence(sightings, scenes), scenes)) * weights[:, None]
            )
            sightings, scenes = (table.T @ members).T, members.sum(axis=0)
        chosen = log_joint(table, prior.presence(sightings, scenes), scenes).argmax(axis=1)
        named = [context for context, unit in enumerate(self.ids) if unit in names]
        while len(emptied := np.setdiff1d(named, chosen)):
            chosen = np.where(np.isin(former, emptied), former, chosen)
        heirs = {
            self.ids[context]: self.ids[np.bincount(chosen[former == context]).argmax()]
            for context in np.setdiff1d(former, chosen)
        }
        self.places.context = chosen
        self._drop_empty(heirs)
        return heirs

    def _merge(self, context: int, prior: Prior, names: Mapping[int, str]) -> dict[int, int]:
        """Merge a context with a near one if the evidence is for it, unless a user has told them apart."""
        name = names.get(self.ids[context])
        others = [
            other
            for other, unit in enumerate(self.ids)
            if other != context and (name is None or names.get(unit, name) == name)
        ]
        if not others:
            return {}
        weights = np.maximum(
            self.places.evidence_weights(), np.minimum(self.places.visits, CONFIRMING_VISITS)
        )
        sightings, scenes = self.places.tally(weights, len(self.ids), self.labels)
        likeness = (sightings @ sightings[context] / np.linalg.norm(sightings, axis=1))[others]
        nearest = np.array(others)[np.argsort(-likeness, kind="stable")[:MERGE_CANDIDATES]]
        pairs = np.stack([np.full_like(nearest, context), nearest])
        gains = prior.split_gain(sightings[pairs], scenes[pairs])
        places = np.bincount(self.places.context)[pairs].sum(axis=0)
        sightings, scenes = self.places.tally(self.places.evidence_weights(), len(self.ids), self.labels)
        gains[distinctness(sightings[pairs], scenes[pairs], places) < DISTINCT_TO_STAY] = -np.inf
        if gains.min() >= 0:
            return {}
        kept, gone = sorted(pairs[:, gains.argmin()], key=lambda k: (self.ids[k] not in names, self.ids[k]))
        heirs = {self.ids[gone]: self.ids[kept]}
        self.places.context[self.places.context == gone] = kept
        self._drop_empty(heirs)
        return heirs

    def _drop_empty(self, heirs: Mapping[int, int]) -> None:
        used, self.places.context = np.unique(self.places.context, return_inverse=True)
        self.ids = [self.ids[context] for context in used]
        self.groups = {
            unit: frozenset(heirs.get(member, member) for member in group).intersection(self.ids)
            for unit, group in self.groups.items()
        }

    def _regroup(self, names: Mapping[int, str]) -> dict[int, int]:
        """Rebuild the upper layers. A named group that cannot stay leaves its name to its oldest member."""
        former, self.groups = self.groups, {}
        if self.ids:
            sightings, scenes = self.places.tally(self.places.evidence_weights(), len(self.ids), self.labels)
            self.groups = regroup(
                former, candidate_groups(self.ids, sightings, scenes), names, self._new_ids()
            )
        return {
            unit: min(former[unit])
            for unit in former
            if unit in names and unit not in self.groups and former[unit]
        }

    def _new_ids(self) -> Iterator[int]:
        while True:
            self.last_id += 1
            yield self.last_id

    def _prior(self) -> Prior:
        weights = self.places.evidence_weights()
        shares = self.places.entry_shares * weights[self.places.entry_places]
        return Prior.from_tally(np.bincount(self.places.entry_labels, shares, self.labels), weights.sum())

    def drop_label(self, label: int, heir: int | None, names: Mapping[int, str]) -> dict[int, int]:
        numbers = renumbering(self.labels, label, heir)
        self.labels, self._network = self.labels - 1, None
        self.places.renumber(numbers)
        self.links = self.links.renumbered(numbers)
        self._drop_empty({})
        return self._regroup(names)

    def network(self) -> SoftmaxNetwork:
        if self._network is None:
            sightings, scenes = self.places.tally(self.places.visits, len(self.ids), self.labels)
            presence = np.minimum(self._prior().presence(sightings, scenes, ANSWER_PRIOR), 1 - SUREST).astype(np.float32)
            sizes = np.bincount(self.places.context, self.places.evidence_weights())
            self._network = SoftmaxNetwork(presence, sizes.astype(np.float32), self.links)
        return self._network

    def units(self) -> list[Unit]:
        if not self.ids:
            return []
        presence = dict(zip(self.ids, self.network().presence, strict=True))
        scenes = dict(zip(self.ids, np.bincount(self.places.context, self.places.visits), strict=True))
        for unit, group in self.groups.items():
            presence[unit] = np.mean([presence[member] for member in sorted(group)], axis=0)
            scenes[unit] = sum(scenes[member] for member in group)
        layers, parents = arrange(self.ids, self.groups)
        order = sorted(layers, key=lambda unit: (layers[unit], unit))
        return [
            Unit(unit, layers[unit], parents.get(unit), presence[unit], int(scenes[unit])) for unit in order
        ]

    def state(self) -> dict[str, np.ndarray]:
        memberships = [(unit, member) for unit, group in self.groups.items() for member in sorted(group)]
        return {
            **self.places.state(),
            **self.links.arrays(),
            "link_experience": self.links.experience.copy(),
            "ids": np.array(self.ids, np.int64),
            "memberships": np.array(memberships, np.int64).reshape(-1, 2),
            "scenes": np.array(self.scenes),
            "last_id": np.array(self.last_id),
        }

    def restore(self, state: Mapping[str, np.ndarray], labels: int) -> None:
        self.labels = labels
        self.places.restore(state)
        self.links = Links.from_arrays(state, labels)
        self.ids = state["ids"].tolist()
        for unit, member in state["memberships"].tolist():
            self.groups[unit] = self.groups.get(unit, frozenset()) | {member}
        self.scenes, self.last_id = state["scenes"].item(), state["last_id"].item()
