"""What all methods share: a visible unit for each label, and a hidden unit with a name for each context.

An estimator knows no labels. To it, a scene is the sorted array of the visible units that are on.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence, Set
from itertools import islice
from typing import NamedTuple, Protocol

import numpy as np

MAX_LABELS = 20_000
"""Twice the labels of the whole of SUN RGB-D."""
MAX_SCENE_LABELS = 256
"""Different objects in a scene that is learned; its pairs cost the square of this."""
NAME_OBJECTS = 3
"""Enough to tell rooms apart, and short enough for a marker."""
STILL_TELLING = 0.5
"""An object stays in a name while it is this share as telling as the best one outside the name."""


class Unit(NamedTuple):
    """A hidden unit, with the (V,) probability of each visible unit while it is on."""

    id: int
    layer: int
    parent: int | None
    presence: np.ndarray
    scenes: int

    @property
    def sighted(self) -> np.ndarray:
        """`presence`, but 0 where it comes to less than half a sighting: that much is only the prior."""
        return self.presence * (self.presence >= min(0.5 / max(self.scenes, 1), self.presence.max()))


class Network(Protocol):
    """The weights of an estimator at one moment, with V visible units and K finest hidden units."""

    @property
    def presence(self) -> np.ndarray:
        """The (K, V) probability of each visible unit while each of the finest hidden units is on."""

    def activate(self, scene: np.ndarray) -> np.ndarray:
        """Return the (K,) probability that each of the finest hidden units is on."""

    def predict(self, scene: np.ndarray) -> np.ndarray:
        """Return the (V,) probability of each visible unit, given that those of the scene are on."""

    def out_of_place(
        self, scene: np.ndarray, active: list[int], given: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the scene's visible units that belong elsewhere, the oddest first, and their probabilities.

        `active` holds the positions of the finest hidden units that are on. They are `given` if that is
        known other than from the scene.
        """

    def arrays(self) -> dict[str, np.ndarray]:
        """Return the weights."""


class Estimator(Protocol):
    """A network that learns and grows.

    Attributes:
        scenes: How many it has learned.
        last_id: The highest id that a hidden unit has had.
    """

    scenes: int
    last_id: int

    def learn(self, scene: np.ndarray, labels: int, names: Mapping[int, str]) -> dict[int, int]:
        """Learn a scene over `labels` visible units, of which the last may be new.

        `names` are those that users gave to hidden units. Returns the heir of each unit that went.
        """

    def drop_label(self, label: int, heir: int | None, names: Mapping[int, str]) -> dict[int, int]:
        """Remove a visible unit, whose sightings go to `heir` if there is one. Returns as `learn` does."""

    def network(self) -> Network:
        """Return the present weights. There must be a hidden unit."""

    def units(self) -> list[Unit]:
        """Return every hidden unit; the finest come first, in the order of `Network.activate`."""

    def state(self) -> dict[str, np.ndarray]:
        """Return copies of all that `restore` needs."""

    def restore(self, state: Mapping[str, np.ndarray], labels: int) -> None:
        """Take over a state with `labels` visible units."""


def distinct_labels(labels: Iterable[str]) -> list[str]:
    """Check a scene and drop repeats. The order is kept, but a set is sorted, as its order varies by run."""
    if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
        raise ValueError(f"a scene is a list of labels, such as ['mug', 'kettle'], not {labels!r:.80}")
    listed = list(labels)
    for label in listed:
        if not isinstance(label, str) or not label:
            raise ValueError(f"a label is text that is not empty, not {label!r:.80}")
    return sorted(listed) if isinstance(labels, Set) else list(dict.fromkeys(listed))


class LabelIndex:
    """Numbers labels in the order in which they came, so that no result depends on their spelling."""

    def __init__(self, labels: Iterable[str] = ()) -> None:
        self.labels = tuple(labels)
        self.index = {label: index for index, label in enumerate(self.labels)}

    def scene(self, labels: Iterable[str]) -> np.ndarray:
        """Return the sorted visible units of those labels that are known."""
        return np.array(sorted(self.index[x] for x in distinct_labels(labels) if x in self.index), np.intp)

    def extended(self, labels: list[str]) -> LabelIndex:
        """Return a vocabulary that also holds the labels of a scene."""
        if len(labels) > MAX_SCENE_LABELS:
            raise ValueError(f"the scene has {len(labels)} different labels; the limit is {MAX_SCENE_LABELS}")
        new = tuple(label for label in labels if label not in self.index)
        if len(self.labels) + len(new) > MAX_LABELS:
            raise ValueError(f"{new[-1]!r} would pass the limit of {MAX_LABELS} labels; forget some first")
        return LabelIndex(self.labels + new) if new else self


def renumbering(size: int, dropped: int, heir: int | None) -> np.ndarray:
    """Return the (size,) new number of each visible unit once one is dropped: its heir's, or else -1."""
    numbers = np.arange(size) - (np.arange(size) > dropped)
    numbers[dropped] = -1 if heir is None else numbers[heir]
    return numbers


def default_name(labels: Iterable[str]) -> str:
    """Name a context after its objects, given with the most telling first."""
    return ", ".join(islice(labels, NAME_OBJECTS))


def most_telling(here: np.ndarray, anywhere: np.ndarray, count: int) -> np.ndarray:
    """Pick up to `count` labels that are common in a context and rare outside it.

    Args:
        here: (V,) probability of each label in the context.
        anywhere: (V,) its mean over the finest contexts.
    """
    common = np.flatnonzero(here >= 0.2 * here.max())
    return common[np.argsort(-_telling(here, anywhere)[common], kind="stable")][:count]


def revised_name(name: Sequence[int], here: np.ndarray, anywhere: np.ndarray) -> list[int]:
    """Return the labels to call a context after: those of `name` that still tell, then the best others."""
    others = [label for label in most_telling(here, anywhere, 2 * NAME_OBJECTS).tolist() if label not in name]
    scores = _telling(here, anywhere)
    needed = STILL_TELLING * scores[others[0]] if others else 0
    return [*(label for label in name if scores[label] >= needed), *others][:NAME_OBJECTS]


def _telling(here: np.ndarray, anywhere: np.ndarray) -> np.ndarray:
    """P(label | context) × P(context | label), with all contexts taken as equally likely."""
    return np.asarray(here * here / (anywhere + 1e-9))


def resolve(context_id: int, present: Container[int], heirs: Mapping[int, int]) -> int:
    """Follow an id from heir to heir until it is that of a present context; 0 if it leads to none."""
    for _ in range(len(heirs) + 1):
        if context_id in present:
            return context_id
        if context_id not in heirs:
            break
        context_id = heirs[context_id]
    return 0
