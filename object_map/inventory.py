"""Which entries exist, when two of them are one thing, and where things have stood."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from object_map.entry import CONFIRM_S, LONGEST_FRAME_S, Entry, diagonal, distance, same_spot
from object_map.table import EntryTable
from object_views import Box

SPOTS_PER_CATEGORY = 8
SAME_SPOT = 0.15
"""Metres."""
MAX_GONE = 1000
DRIFT = 0.5
"""Two equal things this near, in metres, would be seen together. If they never were, the pose has drifted."""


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


class Inventory:
    """The entries on the map, and those whose things have left it.

    Args:
        on_removal: Is told of an entry that goes, and of the one that it became part of, if any.

    Attributes:
        table: The entries on the map. Only `confirmed` ones outlast their sight.
        gone: Named entries whose things have left their spots, and may turn up elsewhere; oldest first.
        former_spots: Where named things have stood.
        changed: The entries that were changed, or dropped under their ids (None). The owner empties this.
        next_id: Of the next new entry.
    """

    def __init__(self, next_id: int, on_removal: Callable[[Entry, Entry | None], None]) -> None:
        self.table = EntryTable()
        self.gone: list[Entry] = []
        self.former_spots: list[FormerSpot] = []
        self.changed: dict[int, Entry | None] = {}
        self.next_id = next_id
        self._on_removal = on_removal
        self._categories: Mapping[int, int] = {}
        self._unconfirmed: list[Entry] = []

    def new_entry(self, box: Box, viewpoint: np.ndarray, now: float, contested: bool) -> Entry:
        """Return an entry with the next id. It is on the map from its first `note`."""
        entry = Entry(self.next_id, box, viewpoint, now, now, contested=contested)
        self.next_id += 1
        self._unconfirmed.append(entry)
        return entry

    def note(self, entry: Entry, on_map: bool = True) -> None:
        """Take note of an entry's changes."""
        entry.category, entry.confidence = entry.evidence.decide(self._categories)
        self.changed[entry.id] = entry
        if on_map:
            self.table.put(entry)

    def use_categories(self, categories: Mapping[int, int], doubted: Collection[int] = ()) -> None:
        """Follow a change of the lessons.

        Args:
            categories: From each id that still means something to the id that it has now.
            doubted: Categories that have lost a lesson. What people said of them counts no longer.
        """
        self._categories = categories
        for entry in (*self.table, *self.gone):
            evidence = entry.evidence
            if not evidence.votes:
                evidence.unknown_s = min(evidence.unknown_s, LONGEST_FRAME_S)  # It may be known now.
            if evidence.told in doubted:
                evidence.told, entry.seen_s = 0, max(entry.seen_s, CONFIRM_S)
                self.changed[entry.id] = entry
            if (entry.category, entry.confidence) != evidence.decide(categories):
                self.note(entry, on_map=entry in self.table)

    def drop_unconfirmed(self, not_seen_since: float) -> None:
        for entry in self._unconfirmed:
            if entry in self.table and not entry.confirmed and entry.seen_at < not_seen_since:
                self.drop(entry)
        self._unconfirmed = [e for e in self._unconfirmed if e in self.table and not e.confirmed]

    def leave_spot(self, entry: Entry) -> None:
        self.former_spots = with_spot_of(entry, self.former_spots)

    def retire(self, entry: Entry) -> None:
        """Take an entry off the map, because its thing is not at its spot any more."""
        self.drop(entry)
        if entry.category and entry.confirmed:
            self.leave_spot(entry)
            self.gone.append(entry)
            self.changed[entry.id] = entry
            if len(self.gone) > MAX_GONE:
                self.changed[self.gone.pop(0).id] = None
            self._merge_moved(entry.category)

    def merge_duplicates(self, entry: Entry) -> None:
        """Merge an entry that has just got its label with any other for the same thing."""
        if entry in self.table and entry.category and entry.confirmed:
            near = self.table.at(self.table.within(entry.box.center, 1.0))
            equal = [other for other in near if other is not entry and other.category == entry.category]
            for other in equal:
                if same_spot(other.box, entry.box, 0.0):
                    entry = self._merge(*sorted((entry, other), key=lambda e: -diagonal(e.box)))
                elif (
                    len(equal) == 1
                    and other.seen_at < entry.first_seen_at
                    and distance(other.box.center, entry.box.center) < DRIFT
                ):
                    self.leave_spot(other)
                    entry = self._merge(entry, other)
            self._merge_moved(entry.category)

    def state(self) -> dict[str, Any]:
        """Return all but the entries, as plain lists and numbers."""
        return {"next_id": self.next_id, "gone": [e.id for e in self.gone], "former_spots": self.former_spots}

    def restore(self, state: Mapping[str, Any], entries: Iterable[Entry]) -> None:
        by_id = {entry.id: entry for entry in entries}
        self.next_id = state["next_id"]
        self.gone = [by_id.pop(key) for key in state["gone"]]
        self.former_spots = [FormerSpot(s, key, tuple(xyz)) for s, key, xyz in state["former_spots"]]
        for entry in by_id.values():
            self.table.put(entry)

    def _merge_moved(self, category: int) -> None:
        """Take a thing that has gone for one that was first seen since, if no other could be meant."""
        gone = [earlier for earlier in self.gone if earlier.category == category]
        present = self.table.of_category(category) if gone else []
        pairs = [(now, earlier) for earlier in gone for now in present if earlier.seen_at < now.first_seen_at]
        while pairs:
            put_back = [pair for pair in pairs if same_spot(pair[0].box, pair[1].box)]
            if len(pairs) > 1 and not put_back:
                break
            now, earlier = (put_back or pairs)[-1]
            self._merge(now, earlier)
            pairs = [pair for pair in pairs if pair[0] is not now and pair[1] is not earlier]
        ambiguous = {earlier for _, earlier in pairs}
        for earlier in ambiguous:  # Or they would make every later move ambiguous too.
            self.gone.remove(earlier)
            self.changed[earlier.id] = None

    def _merge(self, entry: Entry, other: Entry) -> Entry:
        """Make two entries one, at the spot of the first and under the older id."""
        entry.absorb(other)
        if other in self.table:
            self.drop(other, entry)
        else:
            self.gone.remove(other)
        self.changed[max(entry.id, other.id)] = None
        entry.id = min(entry.id, other.id)
        self.note(entry)
        return entry

    def drop(self, entry: Entry, successor: Entry | None = None) -> None:
        """Take an entry off the map without a trace. `note` puts it back."""
        self.table.remove(entry)
        self.changed[entry.id] = None
        self._on_removal(entry, successor)
