"""Where things of each category have stood."""

from __future__ import annotations

import math
from typing import NamedTuple

from object_map.entries.entry import CONFIRM_S, Entry

SPOTS_PER_CATEGORY = 8
SAME_SPOT = 0.15
"""Metres."""


class FormerSpot(NamedTuple):
    standing_s: float
    category: int
    position: tuple[float, ...]


def with_spot_of(entry: Entry, spots: list[FormerSpot]) -> list[FormerSpot]:
    """Add the spot that an entry leaves. Each category keeps those where its things were seen longest."""
    if not entry.category or entry.standing_s < CONFIRM_S:
        return spots
    position = tuple(entry.box.center.tolist())
    own = [spot for spot in spots if spot.category == entry.category]
    same = [spot for spot in own if math.dist(spot.position, position) < SAME_SPOT]
    new = FormerSpot(entry.standing_s + sum(spot.standing_s for spot in same), entry.category, position)
    kept = sorted([new, *(spot for spot in own if spot not in same)], reverse=True)[:SPOTS_PER_CATEGORY]
    return [spot for spot in spots if spot.category != entry.category] + kept
