"""What `ContextLearner` needs from the default machine or a published one.

An estimator knows no labels. A scene is the sorted array of the visible units that are on.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np


class Unit(NamedTuple):
    """A hidden unit, with the (V,) probability of each visible unit while it is on."""

    id: int
    layer: int
    parent: int | None
    presence: np.ndarray
    scenes: int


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
