"""How soon an entry goes, if a frame should show its thing and does not."""

from __future__ import annotations

import math
from collections.abc import Collection

from object_map.depth_sample import DepthSample, Spot
from object_map.entry import Entry
from object_map.geometry import contains, same_spot

EMPTY_S = 0.39
"""Its spot is empty, or a thing of another shape stands there."""

LOOKALIKE_S = 0.79
"""A thing of its shape stands there, and has another label."""

UNDETECTED_S, UNDETECTED_NAMED_S = 1.5, 20.0
"""It is not found in plain view. The second holds where it has a label, and depth shows something there."""


def seconds_until_gone(entry: Entry, depth: DepthSample, in_sight: Collection[Entry]) -> float:
    """Return for how long frames must be like this one; infinite if it says nothing against the entry."""
    spot = depth.look_at(entry.box)
    if spot is Spot.EMPTY:
        return EMPTY_S
    if spot is Spot.OUT_OF_VIEW:
        return math.inf
    overlapping = [other for other in in_sight if same_spot(other.box, entry.box, 0.0)]
    for other in overlapping:
        if other.arrived_at > entry.seen_at and other.standing_s and contains(other.box, entry.box.center):
            if spot is Spot.HIDDEN:
                return EMPTY_S
            if other.category:
                return LOOKALIKE_S
    # An object that overlaps it may be this thing, cut out together with a neighbour or only in part.
    if spot is Spot.HIDDEN or (overlapping and entry.category):
        return math.inf
    if math.dist(entry.box.center, depth.viewpoint) > 1.1 * entry.farthest:
        return math.inf
    return UNDETECTED_NAMED_S if entry.category and spot is Spot.OCCUPIED else UNDETECTED_S
