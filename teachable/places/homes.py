"""Where a person said that things belong."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from object_map import Entry, ObjectMap
from object_map.nearby import context_at
from teachable.places.context_table import ContextTable

HOME_RADIUS = 0.3
"""A thing is at the position of its home if it is within this many metres."""


class Home(NamedTuple):
    """A context, a position, or both."""

    context_id: int = 0
    position: tuple[float, ...] | None = None

    def context_on(self, object_map: ObjectMap) -> int:
        """Return the context that was given, or else that of the position."""
        if self.context_id or self.position is None:
            return self.context_id
        return context_at(object_map.table, np.array(self.position))

    def holds(self, entry: Entry, contexts: ContextTable) -> bool:
        """Whether a thing is here. One in a place that has no context is given the benefit of the doubt."""
        if self.position is not None:
            return math.dist(entry.box.center, self.position) <= HOME_RADIUS
        known = contexts.resolve(entry.context_id) and contexts.resolve(self.context_id)
        return not known or contexts.is_part_of(entry.context_id, self.context_id)
