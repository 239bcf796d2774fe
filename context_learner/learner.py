"""Contexts over lists of labels: the labels and the names around a Boltzmann machine."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from context_learner.boltzmann import PublishedMachine
from context_learner.deep.machine import DeepMachine
from context_learner.model import ContextModel
from context_learner.results import NOT_SURE, Context, ContextProbability, Inference, LabelProbability
from context_learner.settings import ContextSettings
from context_learner.units import (
    NAME_OBJECTS,
    Estimator,
    LabelIndex,
    Unit,
    default_name,
    distinct_labels,
    most_telling,
    resolve,
    revised_name,
)

LISTED_OBJECTS = 10
"""The length of `Context.objects` and `Inference.expected`."""

LIKELY = 0.1
LISTED_OTHERS = 5
"""Other contexts are listed from this probability on, up to this many."""

SURE = 0.9
"""`Inference.sure` is the most specific context with this probability."""

PREFERENCE = 3.0
"""A preferred context stays the answer until another is this many times as likely."""

TOLD = 0.95
"""The probability of the context that a person has given to such a scene."""

ANONYMOUS_SHARE = 0.15
"""An anonymous label is so much less telling for a name."""

NAME_REVIEW_SCENES = 32
"""Automatic names are reviewed when a context comes or goes, and otherwise once in this many scenes."""


class _Layout(NamedTuple):
    """The hidden units by id, the ids and (V,) mean presence of the finest; and the anonymous labels."""

    units: dict[int, Unit]
    finest: list[int]
    mean_presence: np.ndarray
    anonymous: np.ndarray


class ContextLearner:
    """Learns kinds of place from one scene at a time, and tells which of them a scene shows.

    Attributes:
        settings: As given.
        revision: Counts the changes, so that a caller can tell when its answers are out of date.
        is_anonymous: Tells the labels that are evidence, but are not listed as `objects` or `expected`.
    """

    def __init__(self, settings: ContextSettings | None = None, seed: int = 0) -> None:
        self.settings = settings or ContextSettings()
        self.revision = 0
        self.is_anonymous: Callable[[str], bool] = lambda label: False
        kind = DeepMachine if self.settings.method in ("default", "flat") else PublishedMachine
        self._estimator: Estimator = kind(self.settings, seed)
        self._label_index = LabelIndex()
        self._names: dict[int, str] = {}
        self._named_after: dict[int, list[str]] = {}
        self._heirs: dict[int, int] = {}
        self._cached_layout: _Layout | None = None

    @classmethod
    def paper(cls, seed: int = 0) -> ContextLearner:
        """Return the diBM of Doğan, Çelikkanat and Kalkan: their Algorithms 1 and 2.

        The paper leaves the rate, the first weights, the biases and inference open, and has a fixed set of
        labels and no bounds. docs/methods.md lists what is chosen here.
        """
        return cls(ContextSettings(method="dibm"), seed)

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels that have been learned, oldest first."""
        return self._label_index.labels

    def learn(self, labels: Iterable[str]) -> None:
        """Learn one scene. Labels may be new or repeated; an empty scene teaches nothing."""
        labels = distinct_labels(labels)
        if not labels:
            return
        known, self._label_index = len(self.labels), self._label_index.extended(labels)
        estimator, last_id = self._estimator, self._estimator.last_id
        heirs = estimator.learn(self._label_index.scene(labels), len(self.labels), self._names)
        self._changed(heirs)
        other_units = heirs or estimator.last_id != last_id or not self._named_after
        has_better_names = len(self.labels) > known and any(map(self.is_anonymous, self.labels))
        if other_units or has_better_names or not estimator.scenes % NAME_REVIEW_SCENES:
            self._review_names()

    def infer(self, labels: Iterable[str], *, prefer: int = 0) -> Inference:
        """Tell the context of a scene, and learn nothing. Labels that were never learned are left out.

        Args:
            labels: The objects in sight.
            prefer: A context that wins a near tie, such as the last answer.
        """
        scene = self._label_index.scene(labels := distinct_labels(labels))
        finest = self._layout().finest
        if not len(scene) or not finest:
            return Inference()
        network = self._estimator.network()
        activity, new_place = network.activate(scene), 0.0
        if isinstance(machine := self._estimator, DeepMachine):
            new_place = machine.network().new_place(scene, len(labels) - len(scene), activity > 0.5)
            if (told := machine.told_context(scene)) is not None:
                activity, new_place = (1 - TOLD) * activity, (1 - TOLD) * new_place
                activity[told] += TOLD
        order = np.argsort(-activity, kind="stable").tolist()
        best = order[0]
        prefer = self.resolve(prefer)
        if prefer in finest and PREFERENCE * activity[finest.index(prefer)] >= activity[best]:
            best = finest.index(prefer)
        others = [other for other in order if other != best and activity[other] >= LIKELY][:LISTED_OTHERS]
        path = self._path(finest[best])
        odd, here = network.out_of_place(scene, [best, *(other for other in others if activity[other] > 0.5)])
        activity = (1 - new_place) * activity
        odds = network.presence[best, scene] / self._layout().mean_presence[scene]
        telling = scene[np.argsort(-odds * network.presence[best, scene], kind="stable")[:NAME_OBJECTS]]
        return Inference(
            id=finest[best],
            name=self._name_of(finest[best]),
            probability=float(activity[best]),
            ancestors=tuple(reversed(path[1:])),
            others=tuple(ContextProbability(finest[other], float(activity[other])) for other in others),
            expected=self._expected(scene, network.predict(scene)),
            out_of_place=tuple(map(LabelProbability, (self.labels[i] for i in odd), here.tolist())),
            sure=self._sure(path, activity),
            because=tuple(self.labels[i] for i in telling),
            new_place=new_place,
        )

    def _path(self, context_id: int) -> list[int]:
        """Return a context and those above it, from specific to general."""
        units, path = self._layout().units, [context_id]
        while (parent := units[path[-1]].parent) is not None:
            path.append(parent)
        return path

    def _sure(self, path: list[int], activity: np.ndarray) -> ContextProbability:
        """Go up a path to the first context that is sure. A group is as likely as its members together."""
        probability = dict.fromkeys(path, 0.0)
        for member in np.flatnonzero(activity > 1e-4):
            for unit in probability.keys() & self._path(self._layout().finest[member]):
                probability[unit] = min(probability[unit] + float(activity[member]), 1.0)
        sure = (ContextProbability(*pair) for pair in probability.items() if pair[1] >= SURE)
        return next(sure, NOT_SURE)

    def _expected(self, scene: np.ndarray, probabilities: np.ndarray) -> tuple[LabelProbability, ...]:
        unseen = np.delete(np.arange(len(probabilities)), scene)
        unseen = unseen[~self._layout().anonymous[unseen]]
        return self._listed(unseen[np.argsort(-probabilities[unseen], kind="stable")], probabilities)

    def _listed(self, order: np.ndarray, probabilities: np.ndarray) -> tuple[LabelProbability, ...]:
        return tuple(
            LabelProbability(self.labels[i], float(probabilities[i])) for i in order[:LISTED_OBJECTS]
        )

    def contexts(self) -> list[Context]:
        """Return every context, the finest first."""
        return [self._describe(unit) for unit in self._layout().units.values()]

    def presence_of(self, label: str) -> dict[int, float]:
        """Return the probability of a label in each of the finest contexts; none if it was never learned."""
        units, finest, *_ = self._layout()
        column = self._label_index.index.get(label)
        return {} if column is None else {unit: float(units[unit].presence[column]) for unit in finest}

    def _describe(self, unit: Unit) -> Context:
        telling = most_telling(unit.sighted, self._layout().mean_presence, len(self.labels))
        is_anonymous = self._layout().anonymous[telling]
        objects, anonymous = (
            self._listed(telling[some], unit.presence) for some in (~is_anonymous, is_anonymous)
        )
        name, given, labels = self._name_of(unit.id), self._names.get(unit.id, ""), self._named_after[unit.id]
        return Context(
            unit.id, unit.layer, unit.parent, name, given, objects, unit.scenes, tuple(labels), anonymous
        )

    def _name_of(self, context_id: int) -> str:
        return self._names.get(context_id) or default_name(self._named_after[context_id])

    def _review_names(self) -> None:
        units, _, anywhere, anonymous = self._layout()
        shares = np.where(anonymous, ANONYMOUS_SHARE, 1)
        former, self._named_after = self._named_after, {}
        index = self._label_index.index
        for unit in units.values():
            name = [index[label] for label in former.get(unit.id, ()) if label in index]
            name = revised_name(name, shares * unit.sighted, shares * anywhere)
            self._named_after[unit.id] = [self.labels[i] for i in name]

    def _layout(self) -> _Layout:
        if self._cached_layout is None:
            units = {unit.id: unit for unit in self._estimator.units()}
            finest = [unit.id for unit in units.values() if unit.layer == 0]
            mean = self._estimator.network().presence.mean(axis=0) if finest else np.zeros(0)
            self._cached_layout = _Layout(
                units, finest, mean, np.array([*map(self.is_anonymous, self.labels)], bool)
            )
        return self._cached_layout

    def resolve(self, context_id: int) -> int:
        """Return the id that a context has now: its own, or its successor's; 0 if there never was one."""
        return resolve(context_id, self._layout().units, self._heirs)

    @contextmanager
    def succeeding(self, other: ContextLearner) -> Iterator[None]:
        """Take the place of a learner that went on from this one's state, after catching up in the block.

        Every id that the other gave out then leads to the most similar context here.
        """
        self._estimator.last_id = max(self._estimator.last_id, other._estimator.last_id)
        yield
        self._heirs = other._heirs | self._heirs
        self._find_heirs(other.contexts())

    def _find_heirs(self, former: Iterable[Context]) -> None:
        """Lead each id that leads nowhere to the context of its objects, else the largest, else the next."""
        units, finest, *_ = self._layout()
        largest = max(finest, key=lambda unit: units[unit].scenes, default=self._estimator.last_id + 1)
        for context in former:
            if not self.resolve(context.id):
                self._names.pop(context.id, None)
                self._heirs[context.id] = self.infer(label for label, _ in context.objects).id or largest

    def name(self, context_id: int, name: str) -> None:
        """Name a context, or take its name away with an empty one. Contexts may share a name.

        Raises:
            KeyError: There is no such context.
        """
        if not isinstance(name, str):
            raise ValueError(f"a name is text, not {name!r:.80}")
        unit = self.resolve(context_id)
        if not unit:
            raise KeyError(f"there is no context {context_id}")
        self._names.pop(unit, None)
        if name:
            self._names[unit] = name
        self.revision += 1

    def correct(self, labels: Iterable[str], name: str) -> int:
        """Learn that a scene, and any like it, is in the context of a name, or a new one. Return its id."""
        machine, labels = self._correctable(), distinct_labels(labels)
        if not (labels and name):
            raise ValueError("a correction needs a name, and a scene with something in it")
        self.learn(labels)
        scene = self._label_index.scene(labels)
        activity = dict(zip(machine.ids, machine.network().activate(scene), strict=True))
        named = [unit for unit in machine.ids if name in map(self._names.get, self._path(unit))]
        unit, heirs = machine.correct(scene, max(named, key=activity.__getitem__, default=0), self._names)
        self._names |= {} if named else {unit: name}
        self._changed(heirs)
        self._review_names()
        return unit

    def merge(self, context_id: int, into: int) -> int:
        """Make two of the finest contexts one, for good. Return its id."""
        machine, unit, into = self._correctable(), self.resolve(context_id), self.resolve(into)
        if unit == into or not {unit, into} <= {*machine.ids}:
            raise ValueError("only two different contexts of layer 0 can be merged")
        self._changed(machine.merge(unit, into, self._names))
        self._review_names()
        return into

    def _correctable(self) -> DeepMachine:
        if not isinstance(self._estimator, DeepMachine):
            raise ValueError(f"the method {self.settings.method!r} takes no corrections")
        return self._estimator

    def forget(self, label: str) -> None:
        """Forget a label, if it is known. A context that held nothing else goes with it."""
        if label in self._label_index.index:
            self._drop(label, None)

    def rename(self, label: str, new_label: str) -> None:
        """Rename a label, if it is known. Where the new one exists, the two become one."""
        distinct_labels([new_label])
        if label not in self._label_index.index or label == new_label:
            return
        for unit, name in self._named_after.items():
            self._named_after[unit] = distinct_labels(new_label if old == label else old for old in name)
        if new_label in self._label_index.index:
            self._drop(label, self._label_index.index[new_label])
        else:
            self._label_index = LabelIndex(new_label if old == label else old for old in self.labels)
            self._changed({})
            if self.is_anonymous(label) != self.is_anonymous(new_label):
                self._review_names()

    def _drop(self, label: str, heir: int | None) -> None:
        former = self.contexts()
        heirs = self._estimator.drop_label(self._label_index.index[label], heir, self._names)
        self._label_index = LabelIndex(old for old in self.labels if old != label)
        self._changed(heirs)
        self._review_names()
        self._find_heirs(former)

    def _changed(self, heirs: Mapping[int, int]) -> None:
        self.revision += 1
        self._cached_layout = None
        for gone, heir in heirs.items():
            self._heirs[gone] = heir
            if gone in self._names:
                self._names.setdefault(heir, self._names.pop(gone))

    def model(self) -> ContextModel:
        """Return a copy of the weights and the ids, for a recognizer or an object map."""
        units = self._layout().units
        if not units:
            return ContextModel(self.labels, {})
        ids = {"context_ids": np.array(list(units)), "heirs": np.array(list(self._heirs.items()))}
        return ContextModel(self.labels, self._estimator.network().arrays() | ids)

    def state(self) -> dict[str, np.ndarray]:
        """Return all that has been learned, as numeric arrays; `header` is JSON."""
        header = {
            "method": self.settings.method,
            "labels": self.labels,
            "names": list(self._names.items()),
            "named_after": list(self._named_after.items()),
            "heirs": list(self._heirs.items()),
        }
        return {"header": np.frombuffer(json.dumps(header).encode(), np.uint8), **self._estimator.state()}

    @classmethod
    def from_state(
        cls, state: Mapping[str, np.ndarray], settings: ContextSettings | None = None, seed: int = 0
    ) -> ContextLearner:
        """Go on from a `state`. With the same settings and seed, all that follows is the same too.

        Raises:
            ValueError: The state is damaged, or was learned by another method.
        """
        learner = cls(settings, seed)
        try:
            header = json.loads(state["header"].tobytes())
            method = header["method"]
            if method == learner.settings.method:
                learner._restore(header, {name: np.array(array) for name, array in state.items()})
        except (LookupError, TypeError, ValueError) as error:
            raise ValueError(f"the stored contexts are damaged: {error!r}") from error
        if method != learner.settings.method:
            raise ValueError(
                f"the stored contexts were learned with method {method!r}, not {learner.settings.method!r}; "
                "choose that method, or start another memory"
            )
        return learner

    def _restore(self, header: dict, state: dict[str, np.ndarray]) -> None:
        if not all(np.isfinite(array).all() for array in state.values()):
            raise ValueError("a number is not finite")
        self._label_index = LabelIndex(header["labels"])
        self._names, self._heirs = dict(header["names"]), dict(header["heirs"])
        self._estimator.restore(state, len(self.labels))
        self.model()  # Shows now, rather than at the first scene, whether the arrays fit together.
        self._named_after = dict(header.get("named_after", ()))
        if self._named_after.keys() != self._layout().units.keys():
            self._review_names()
        self._cached_layout = None  # Its owner may yet set `is_anonymous`.
