"""Removes the entries whose things a frame should show, and does not."""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np

from object_map.absence.depth_sample import DepthSample, Spot
from object_map.entries.entry import LONGEST_FRAME_S, Entry
from object_map.entries.inventory import Inventory
from object_map.geometry import contains, same_spot

CHECKED_RANGE = 3.0
"""Spots are looked at within this many metres."""

CHECKED_SPOTS, CHECK_PERIOD_S = 4, 0.09
"""This many spots in view are looked at in turn, at most this often. That bounds the cost of a frame."""

EMPTY_S = 0.39
"""An entry goes after this long if its spot is empty, or a thing of another shape stands there."""

REPLACED_S = 0.79
"""All that depth shows there is of things that came later and have other labels."""

UNDETECTED_S, UNDETECTED_NAMED_S = 1.5, 20.0
"""It is not found in plain view. The second holds where it has a label, and depth shows something there."""


def check_spots(inventory: Inventory, depth: DepthSample, in_sight: Collection[Entry], now: float) -> None:
    """Look at the spots in view whose things were not found, those that have waited longest first."""
    table = inventory.table
    rows = table.within(depth.viewpoint, CHECKED_RANGE)
    rows = rows[table.column("checked_at", rows) < now]
    if not len(rows):
        return
    rows = rows[depth.may_show(table.centers(rows))]
    for entry in table.at(rows[np.argsort(table.column("checked_at", rows))[:CHECKED_SPOTS]]):
        if entry in table and entry not in in_sight:
            seconds = min(now - entry.checked_at, LONGEST_FRAME_S)
            entry.absence += seconds / _seconds_until_gone(entry, depth, in_sight)
            entry.checked_at = now
            table.put(entry)
            if entry.absence >= 1:
                inventory.retire(entry)


def _seconds_until_gone(entry: Entry, depth: DepthSample, in_sight: Collection[Entry]) -> float:
    """Return for how long frames must be like this one; infinite if it says nothing against the entry."""
    spot = depth.look_at(entry.box)
    if spot is Spot.EMPTY:
        return EMPTY_S
    if spot is Spot.OUT_OF_VIEW:
        return math.inf
    neighbours = [other for other in in_sight if same_spot(other.box, entry.box)]
    newcomers = [other for other in neighbours if other.arrived_at > entry.seen_at and other.standing_s]
    if spot is Spot.HIDDEN:
        return EMPTY_S if any(contains(other.box, entry.box.center) for other in newcomers) else math.inf
    named = [other.box for other in newcomers if other.category]
    if named and depth.look_at(entry.box, ignoring=named) is Spot.EMPTY:
        return REPLACED_S
    if entry.category and any(same_spot(other.box, entry.box, 0.0) for other in neighbours):
        return math.inf  # That may be this thing, cut out together with a neighbour or only in part.
    if math.dist(entry.box.center, depth.viewpoint) > 1.1 * entry.farthest:
        return math.inf
    return UNDETECTED_NAMED_S if entry.category and spot is Spot.OCCUPIED else UNDETECTED_S
