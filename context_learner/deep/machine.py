"""How the default learns: a layer at a time, over a replay memory, adding units and layers on evidence."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np
from scipy.special import logit

from context_learner.deep.hierarchy import Groups, arrange, candidate_groups, regroup
from context_learner.deep.links import Links
from context_learner.deep.network import DeepNetwork
from context_learner.deep.replay_memory import PINNED, SAID, ReplayMemory
from context_learner.deep.review import Prior, find_merges, find_split, replay
from context_learner.deep.subcontexts import Subcontexts
from context_learner.settings import ContextSettings
from context_learner.units import Unit, renumbering

MAX_CONTEXTS = 128
"""Finest contexts; past this, scenes join the nearest one."""

SPLIT_TRIALS = 3
EAGER_PLACES = 40
RAREST_TRIAL = 1 / 32
"""After a scene, its context of n places is tried for a split with probability SPLIT_TRIALS / n, or more:
always until there are `EAGER_PLACES` in all, and never less than `RAREST_TRIAL`."""

REVIEW_WORK = 2400
REVIEW_OVERHEAD = 16
"""Replaying, merging and regrouping cost about (contexts + overhead) × (labels + places). They are done so
often that they average `REVIEW_WORK` a scene."""

RESAMPLINGS = 16
"""After a scene, the subcontexts take a step of EM with probability RESAMPLINGS / places."""

FIRST_STEPS = 12
"""Steps of EM that give subcontexts to a state which has none."""

ANSWER_PRIOR = 0.5
"""The prior's weight in answers, in scenes. It is lighter than in decisions, so that a few visits show."""

LIKE_TOLD, SAME_SCENE = 0.6, 0.8
"""Cosines. From the first, a scene follows its nearest place if a person has spoken of that one. From the
second, a place moves along with a scene that is corrected."""


class DeepMachine:
    """Learns each scene at once, and now and then reviews a context against the replay memory.

    The method `flat` finds its contexts in the same way, but has no subcontexts.
    """

    def __init__(self, settings: ContextSettings, seed: int) -> None:
        self.capacity = settings.remembered_scenes
        self.seed = seed
        self.deep = settings.method != "flat"
        self.subcontexts: Subcontexts | None = None
        self.places = ReplayMemory()
        self.links = Links()
        self.ids: list[int] = []
        self.groups: Groups = {}
        self.labels = 0
        self.scenes = 0
        self.last_id = 0
        self._network: DeepNetwork | None = None

    def learn(self, scene: np.ndarray, labels: int, names: Mapping[int, str]) -> dict[int, int]:
        self.scenes += 1
        if labels > self.labels:
            self.labels, self._network = labels, None
            self.links.widen(labels)
            self.subcontexts = self.subcontexts and self.subcontexts.widened(labels)
        random = np.random.default_rng([self.seed, self.scenes])
        if not self.ids:
            self.ids.append(next(self._new_ids()))
            self.places.add(scene, 0, self.scenes)
            self._resample(random)
            return {}
        former = list(self.ids)
        place, surprising = self._remember(scene)
        self._network = None
        heirs = self._review(place, surprising, names, random)
        if self.subcontexts:
            if self.ids != former or random.random() < RESAMPLINGS / len(self.places):
                self._resample(random)
            elif self.places.visits[place] <= self.places.evidence_weights()[place]:
                self.subcontexts.add(scene, self.places.context[place], random)
        return heirs

    def told_context(self, scene: np.ndarray) -> int | None:
        """Return the position of the context that a person's word gives a scene, if any."""
        if not self.places.told.any():
            return None
        nearest = (likeness := self.places.likeness(scene)).argmax()
        return (
            int(self.places.context[nearest])
            if self.places.told[nearest] and likeness[nearest] >= LIKE_TOLD
            else None
        )

    def correct(self, scene: np.ndarray, unit: int, names: Mapping[int, str]) -> tuple[int, dict[int, int]]:
        """Move a learned scene to a context, or for 0 to a new one. Return its id, and the heirs."""
        if not unit:
            self.ids.append(unit := next(self._new_ids()))
        likeness = self.places.likeness(scene)
        moved = (likeness >= SAME_SCENE) & (self.places.told < SAID)
        moved[likeness.argmax()] = True
        heirs = self._move(moved, unit, names)
        self.places.told[likeness.argmax()] = SAID
        return unit, heirs

    def merge(self, unit: int, into: int, names: Mapping[int, str]) -> dict[int, int]:
        return self._move(self.places.context == self.ids.index(unit), into, names)

    def _move(self, moved: np.ndarray, unit: int, names: Mapping[int, str]) -> dict[int, int]:
        """Put some places into a context, and pin all of its places. Return the heirs."""
        places, context = self.places, self.ids.index(unit)
        places.context[moved] = context
        places.told = np.maximum(places.told, PINNED * (places.context == context))
        heirs = {other: unit for row, other in enumerate(self.ids) if row not in places.context}
        self._drop_empty(heirs)
        heirs, self._network = heirs | self._regroup(names), None
        self._resample(np.random.default_rng([self.seed, self.scenes]))
        return heirs

    def _review(
        self, place: int, surprising: bool, names: Mapping[int, str], random: np.random.Generator
    ) -> dict[int, int]:
        """Split, merge and regroup the contexts, if that is due. Returns the heir of each that went."""
        size = np.count_nonzero(self.places.context == self.places.context[place])
        rate = max(SPLIT_TRIALS / size, EAGER_PLACES / len(self.places), RAREST_TRIAL)
        due = surprising or random.random() < rate
        work = (len(self.ids) + REVIEW_OVERHEAD) * (self.labels + len(self.places))
        if not (due and self._split(place, random)):
            if random.random() >= REVIEW_WORK / work:
                return {}
            anywhere = int(random.integers(len(self.places)))  # Also where the robot no longer goes.
            self._split(anywhere, random)
        return self._replay(names) | self._merge(names) | self._regroup(names)

    def _remember(self, scene: np.ndarray) -> tuple[int, bool]:
        """Store a scene. Returns its place, and whether a blank context would explain it better than any."""
        network = self.network()
        if len(scene) > 1:
            self.links.learn(scene, np.log(network.frequency))
        joint = network.log_joint(scene)
        known = np.logaddexp.reduce(joint)
        prior = Prior.from_tally(network.frequency * network.sizes.sum(), network.sizes.sum())
        place = self.places.recognise(scene, known, prior.frequency)
        if place is not None:
            self.places.revisit(place, scene, self.scenes)
            return place, False
        self.places.make_room(self.capacity)
        told = self.told_context(scene)
        place = self.places.add(scene, int(joint.argmax()) if told is None else told, self.scenes)
        self.places.told[place] = PINNED * (told is not None)
        blank = np.log(1 - prior.frequency).sum() + logit(prior.frequency[scene]).sum()
        return place, blank - np.log(len(self.places)) > known

    def _split(self, place: int, random: np.random.Generator) -> bool:
        """Split the context of a place, if there is the evidence."""
        if len(self.ids) >= MAX_CONTEXTS:
            return False
        leaving = find_split(self.places, place, self._prior(), random)
        if len(leaving):
            former, new = self.ids[self.places.context[place]], next(self._new_ids())
            self.places.context[leaving] = len(self.ids)
            self.ids.append(new)
            self.groups |= {unit: group | {new} for unit, group in self.groups.items() if former in group}
        return bool(len(leaving))

    def _replay(self, names: Mapping[int, str]) -> dict[int, int]:
        named = [context for context, unit in enumerate(self.ids) if unit in names]
        former, chosen = self.places.context, replay(self.places, self._prior(), named)
        heirs = {
            self.ids[context]: self.ids[np.bincount(chosen[former == context]).argmax()]
            for context in np.setdiff1d(former, chosen)
        }
        self.places.context = chosen
        self._drop_empty(heirs)
        return heirs

    def _merge(self, names: Mapping[int, str]) -> dict[int, int]:
        """Of two contexts that merge, the named one keeps its id, or else the older."""
        heirs = {}
        for kept, gone in find_merges(self.places, self._prior(), [names.get(unit, "") for unit in self.ids]):
            if self.ids[gone] in names and self.ids[kept] not in names:
                kept, gone = gone, kept
            heirs[self.ids[gone]] = self.ids[kept]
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
        """Rebuild the upper layers. A group that goes is succeeded by the unit that overlaps it most."""
        former, self.groups = self.groups, {}
        if self.ids:
            sightings, scenes = self.places.tally(self.places.evidence_weights(), self.labels)
            self.groups = regroup(
                former, candidate_groups(self.ids, sightings, scenes), names, self._new_ids()
            )
        units = {unit: frozenset([unit]) for unit in self.ids} | self.groups
        return {
            unit: max(units, key=lambda heir: len(units[heir] & members) / len(units[heir] | members))
            for unit, members in former.items()
            if members and unit not in self.groups
        }

    def _resample(self, random: np.random.Generator, steps: int = 1) -> None:
        """Fit the subcontexts to the places and to the present contexts."""
        if not (self.deep and self.ids):
            self.subcontexts = None
            return
        network, layer = self.network(), self.subcontexts or Subcontexts.blank(self.labels)
        for _ in range(steps):
            layer = layer.resampled(self.places, network.presence, network.frequency, random)
        self.subcontexts = layer
        self._network = DeepNetwork(network.presence, network.sizes, self.links, layer)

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
        self.links.renumber(numbers)
        self.subcontexts = self.subcontexts and self.subcontexts.without(label)
        self._drop_empty({})
        heirs = self._regroup(names)
        self._resample(np.random.default_rng([self.seed, self.scenes]))
        return heirs

    def network(self) -> DeepNetwork:
        if self._network is None:
            sightings, scenes = self.places.tally(self.places.visits, self.labels)
            prior = Prior.from_tally(sightings.sum(axis=0), scenes.sum())
            presence = prior.presence(sightings, scenes, ANSWER_PRIOR)
            sizes = np.bincount(self.places.context, self.places.evidence_weights())
            self._network = DeepNetwork(presence, sizes.astype(np.float32), self.links, self.subcontexts)
        return self._network

    def units(self) -> list[Unit]:
        if not self.ids:
            return []
        presence = dict(zip(self.ids, self.network().presence, strict=True))
        scenes = dict(zip(self.ids, np.bincount(self.places.context, self.places.visits), strict=True))
        for unit, group in self.groups.items():
            presence[unit] = sum(presence[member] for member in sorted(group)) / len(group)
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
            **self.links.state(),
            **(self.subcontexts.arrays() if self.subcontexts else {}),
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
        self.subcontexts = Subcontexts.from_arrays(state, labels, len(self.ids))
        if not self.subcontexts:
            self._resample(np.random.default_rng([self.seed, self.scenes]), FIRST_STEPS)
