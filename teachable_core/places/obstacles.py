"""What a motion planner is to be told of things and surfaces, as they come, move and go."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from object_map.entry import contains, same_spot
from object_views import Box, Surface

MOVED = 0.004
"""An obstacle is sent again when a corner has moved by so many metres."""
THICKNESS, CLEARANCE = 0.03, 0.01
"""A surface is a slab of this thickness, so far below its plane: what stands on it is then no collision."""


class Obstacle(NamedTuple):
    """`form` is in `frame`. `name` is a thing's label, or a surface's name."""

    frame: str
    name: str
    form: Box | Surface
    shape: str = ""

    @property
    def corners(self) -> np.ndarray:
        """(N, 3). Those of a surface's top come first, and then those below them."""
        if isinstance(form := self.form, Box):
            return form.corners()
        return np.vstack([form.outline - form.normal * depth for depth in (CLEARANCE, CLEARANCE + THICKNESS)])

    def is_like(self, other: Obstacle | None) -> bool:
        if not other or (self.frame, self.name, self.shape) != (other.frame, other.name, other.shape):
            return False
        return len(self.corners) == len(other.corners) and abs(self.corners - other.corners).max() < MOVED


class PlannerScene:
    """Keeps what the planner has been sent, and what it holds in a gripper."""

    def __init__(self) -> None:
        self._sent: dict[str, Obstacle | None] = {}
        self._attached: dict[str, Obstacle | None] = {}

    def attach(self, key: str) -> None:
        """The planner has taken an obstacle out of its world."""
        self._attached.setdefault(key, self._sent.pop(key, None))

    def detach(self, key: str) -> None:
        """The planner has put it back, where the gripper was."""
        if was := self._attached.pop(key, None):
            self._sent[key] = was._replace(frame="")  # Like no other.

    def resend(self) -> None:
        self._sent = {key: one and one._replace(frame="") for key, one in self._sent.items()}

    def know(self, keys: Iterable[str]) -> None:
        """Take in which of ours the planner has. An earlier run may have left some there."""
        self._sent = {key: self._sent.get(key) for key in keys}

    def changes(
        self, now: Mapping[str, Obstacle], gripped: Mapping[str, Sequence[np.ndarray]]
    ) -> dict[str, Obstacle | None]:
        """Return what to add or replace, and None for what to remove.

        A gripped thing is often found anew. So a thing is left out if it is where an attached one stood, or
        at one of the (3,) positions that `gripped` has for its frame.
        """
        spots = [one.form for one in self._attached.values() if one and isinstance(one.form, Box)]

        def is_gripped(one: Obstacle) -> bool:
            return isinstance(box := one.form, Box) and (
                any(same_spot(box, spot, 0) for spot in spots)
                or any(contains(box, at, 0.02) for at in gripped.get(one.frame, ()))
            )

        wanted = {key: one for key, one in now.items() if not (key in self._attached or is_gripped(one))}
        changes: dict[str, Obstacle | None] = dict.fromkeys(self._sent.keys() - wanted.keys())
        changes |= {key: one for key, one in wanted.items() if not one.is_like(self._sent.get(key))}
        self._sent = {key: changes.get(key) or self._sent[key] for key in wanted}
        return changes
