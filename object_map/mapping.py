"""From frames to entries."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from object_map.absence import seconds_until_gone
from object_map.association import associate, entries_at
from object_map.depth_sample import DepthSample
from object_map.entry import CONFIRM_S, Entry
from object_map.entry_table import EntryTable
from object_map.former_spots import FormerSpot, with_spot_of
from object_map.geometry import diagonal, same_spot
from object_map.jumps import UNSEEN_JUMP, Jump, find_jump
from object_map.nearby import rows_near
from object_map.sighting import Sighting

LONGEST_FRAME_S = 0.15
"""A frame counts for the time since the last, up to this. So no single frame confirms anything."""

FOLLOWED_S = 2.0
"""An object id leads to its entry, and an entry waits to be confirmed, for this long after a sighting."""

CHECKED_RANGE = 3.0
"""Spots are looked at within this many metres."""

CHECKED_SPOTS, CHECK_S = 4, 0.09
"""This many spots in view are looked at in turn, at most this often. That bounds the cost of a frame."""

SAME_LOCALISATION_S = 10.0
"""What was seen this shortly before a jump that was watched had the same error, and moves with it."""

MAX_JUMPS, MAX_GONE = 4, 1000


@dataclass
class _Track:
    """An object id's entry, and when it was last seen.

    Attributes:
        agreed: Whether it has ever been taken for what its entry is.
        away_s: For how long it has been off that entry's spot.
    """

    entry: Entry
    seen_at: float
    agreed: bool
    away_s: float = 0.0

    def was_mistaken(self, sighting: Sighting) -> bool:
        """Whether it took its entry while it was still unknown, and now turns out to be something else."""
        named = self.entry.category and sighting.category not in (0, self.entry.category)
        return bool(named) and not (self.agreed or sighting.told)


class ObjectMap:
    """One entry for each thing that was seen and has not been seen to be gone.

    Attributes:
        table: The entries. Only `confirmed` ones outlast their sight.
        in_sight: The object id of each entry that the last frame showed.
        gone: Named entries whose things have left their spots, and may turn up elsewhere; oldest first.
        former_spots: Where named things have stood.
        changed: The entries that were changed, or dropped under their ids (None). The owner empties this.
        clock: Seconds of frames so far.
        next_id: Of the next new entry.
    """

    def __init__(self, next_id: int = 1) -> None:
        self.table = EntryTable()
        self.in_sight: dict[Entry, int] = {}
        self.gone: list[Entry] = []
        self.former_spots: list[FormerSpot] = []
        self.changed: dict[int, Entry | None] = {}
        self.clock = 0.0
        self.next_id = next_id
        self._categories: Mapping[int, int] = {}
        self._tracks: dict[int, _Track] = {}
        self._unconfirmed: list[Entry] = []
        self._jumps: list[Jump] = []
        self._jumping_s = 0.0
        self._check_at = 0.0
        self._stamp = math.inf

    def update(self, sightings: Sequence[Sighting], depth: DepthSample, stamp: float) -> None:
        """Take in a frame."""
        seconds = min(stamp - self._stamp, LONGEST_FRAME_S) if stamp > self._stamp else LONGEST_FRAME_S
        self._stamp = stamp
        self.clock += seconds
        self._expire()
        for sighting in sightings:
            if (track := self._tracks.get(sighting.object_id)) and track.was_mistaken(sighting):
                del self._tracks[sighting.object_id]
        reach = max((math.dist(sighting.box.center, depth.viewpoint) for sighting in sightings), default=0)
        rows = self.table.within(depth.viewpoint, max(reach + UNSEEN_JUMP, CHECKED_RANGE))
        followed = {key: track.entry for key, track in self._tracks.items() if track.entry.confirmed}
        if jump := find_jump(sightings, followed, self.table, rows, depth, self.clock):
            self._jumping_s += seconds
            if self._jumping_s < CONFIRM_S:
                return
            self._follow_jump(*jump)
            rows = self.table.within(depth.viewpoint, max(reach + UNSEEN_JUMP, CHECKED_RANGE))
        self._jumping_s = 0.0

        candidates = entries_at(sightings, self.table, rows)
        matches = associate(sightings, candidates, followed)
        self._match_across_jumps([s for s in sightings if s.object_id not in followed], matches)
        self.in_sight = {entry: object_id for object_id, entry in matches.items()}
        news = []
        for sighting, at_spot in zip(sightings, candidates, strict=True):
            if entry := matches.get(sighting.object_id) or self._place(sighting, at_spot, depth, seconds):
                before = entry.category, entry.confirmed
                self._see(entry, sighting, depth.viewpoint, seconds)
                if before != (entry.category, entry.confirmed):
                    news.append(entry)
        for entry in news:
            self._identify(entry)
        if self.clock >= self._check_at:
            self._check_at = self.clock + CHECK_S
            self._check_spots(depth)

    def lose_sight(self) -> None:
        """Note that no frame comes any more, or none with a pose."""
        self.in_sight = {}

    def tell(self, object_id: int, category: int) -> None:
        """Give an object in sight the category that a person has just said."""
        for entry in [entry for entry, key in self.in_sight.items() if key == object_id]:
            entry.evidence.told = category
            self._note(entry)
            self._identify(entry)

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
                self._note(entry, on_map=entry in self.table)

    def use_context(self, context_id: int, new: Collection[int], viewpoint: np.ndarray, sure: bool) -> bool:
        """Give the camera's context to what is in sight, and tell whether that changed anything.

        Args:
            new: The categories that are new to every context.
            sure: Whether it has settled. Then it is also that of the things nearby that have none.
        """
        nearby = self.table.at(rows_near(self.table, viewpoint)) if sure else []
        changed = False
        for entry in (*self.in_sight, *(entry for entry in nearby if not entry.context_id)):
            if (entry.context_id, entry.new_here) != (context_id, entry.category in new):
                entry.context_id, entry.new_here, changed = context_id, entry.category in new, True
                self.changed[entry.id] = entry
        return changed

    def entries(self) -> list[Entry]:
        """Return what is confirmed, and what has just come into sight on a free spot."""
        return [e for e in self.table if e.confirmed or (e in self.in_sight and not e.contested)]

    def state(self) -> dict[str, Any]:
        """Return all but the entries, as plain lists and numbers."""
        return {
            "clock": self.clock,
            "next_id": self.next_id,
            "gone": [entry.id for entry in self.gone],
            "former_spots": self.former_spots,
            "jumps": [[j.rotation.tolist(), j.translation.tolist(), j.time] for j in self._jumps],
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any], entries: Iterable[Entry]) -> ObjectMap:
        """Go on from a `state`, and from the confirmed entries, on the map or gone."""
        restored, by_id = cls(state["next_id"]), {entry.id: entry for entry in entries}
        restored.clock = state["clock"] and state["clock"] + SAME_LOCALISATION_S
        restored.gone = [by_id.pop(key) for key in state["gone"]]
        restored.former_spots = [FormerSpot(s, key, tuple(xyz)) for s, key, xyz in state["former_spots"]]
        restored._jumps = [Jump(np.array(r), np.array(t), time) for r, t, time in state["jumps"]]
        for entry in by_id.values():
            restored.table.put(entry)
        return restored

    def _expire(self) -> None:
        since = self.clock - FOLLOWED_S
        for entry in self._unconfirmed:
            if entry in self.table and not entry.confirmed and entry.seen_at < since:
                self._drop(entry)
        self._unconfirmed = [e for e in self._unconfirmed if e in self.table and not e.confirmed]
        self._tracks = {k: t for k, t in self._tracks.items() if t.seen_at >= since and t.entry in self.table}

    def _follow_jump(self, jump: Jump, moved: list[Entry]) -> None:
        """Older entries stay, since the jump may be what puts the camera right again."""
        watched = any(entry in self.in_sight for entry in moved)
        for entry in self.table:
            if entry in moved or (watched and entry.seen_at > self.clock - SAME_LOCALISATION_S):
                entry.box, entry.viewpoint = (
                    jump.applied(entry.box),
                    jump.rotation @ entry.viewpoint + jump.translation,
                )
                self._note(entry)
        self._jumps = [*(earlier.followed_by(jump) for earlier in self._jumps), jump][-MAX_JUMPS:]

    def _match_across_jumps(self, sightings: list[Sighting], matches: dict[int, Entry]) -> None:
        """Look for what has no entry where it would have been before each jump."""
        for jump in reversed(self._jumps):
            unmatched = [s for s in sightings if s.object_id not in matches and s.supported]
            if not unmatched:
                return
            before = [sighting._replace(box=jump.undone(sighting.box)) for sighting in unmatched]
            rows = self.table.within(before[0].box.center, 2 * CHECKED_RANGE)
            older = [
                [e for e in found if e.seen_at < jump.time] for found in entries_at(before, self.table, rows)
            ]
            for object_id, entry in associate(before, older, {}, matches.values()).items():
                entry.box, matches[object_id] = jump.applied(entry.box), entry

    def _place(
        self, sighting: Sighting, at_spot: list[Entry], depth: DepthSample, seconds: float
    ) -> Entry | None:
        """Return the entry for a sighting that shows none at its spot: one that has moved, or a new one."""
        track = self._tracks.get(sighting.object_id)
        if track and track.entry.confirmed and track.entry not in self.in_sight:
            entry = track.entry
            track.away_s, track.seen_at = track.away_s + seconds, self.clock
            self.in_sight[entry] = sighting.object_id
            if track.away_s < CONFIRM_S:
                return None
            self.former_spots = with_spot_of(entry, self.former_spots)
            entry.box, entry.whole, entry.arrived_at, entry.standing_s = sighting.box, False, self.clock, 0.0
            return entry
        overlapping = [entry for entry in at_spot if same_spot(entry.box, sighting.box, 0.0)]
        is_part = any(
            entry in self.in_sight
            and ((track and track.entry is entry) or 0 < entry.category == sighting.category)
            for entry in overlapping
        )
        if is_part or not sighting.supported:
            return None
        contested = any(entry.confirmed and entry not in self.in_sight for entry in overlapping)
        entry = Entry(
            self.next_id, sighting.box, depth.viewpoint, self.clock, self.clock, contested=contested
        )
        self.next_id += 1
        self._unconfirmed.append(entry)
        self.in_sight[entry] = sighting.object_id
        return entry

    def _see(self, entry: Entry, sighting: Sighting, viewpoint: np.ndarray, seconds: float) -> None:
        entry.fuse(sighting, seconds)
        entry.evidence.add(sighting, seconds)
        entry.viewpoint, entry.seen_at, entry.last_seen = viewpoint, self.clock, self._stamp
        entry.sightings += 1
        entry.seen_s += seconds
        entry.standing_s += seconds * sighting.supported
        entry.farthest = max(entry.farthest, math.dist(viewpoint, sighting.box.center))
        entry.absence, entry.checked_at = 0.0, self.clock
        self._note(entry)
        track = self._tracks.get(sighting.object_id)
        agreed = sighting.category == entry.category or bool(track and track.entry is entry and track.agreed)
        self._tracks[sighting.object_id] = _Track(entry, self.clock, agreed)

    def _check_spots(self, depth: DepthSample) -> None:
        """Look at the spots in view whose things were not found, those that have waited longest first."""
        rows = self.table.within(depth.viewpoint, CHECKED_RANGE)
        rows = rows[self.table.column("checked_at", rows) < self.clock]
        if not len(rows):
            return
        rows = rows[depth.may_show(self.table.centers(rows))]
        due = self.table.at(rows[np.argsort(self.table.column("checked_at", rows))[:CHECKED_SPOTS]])
        for entry in due:
            if entry in self.table and entry not in self.in_sight:
                seconds = min(self.clock - entry.checked_at, LONGEST_FRAME_S)
                entry.absence += seconds / seconds_until_gone(entry, depth, self.in_sight)
                entry.checked_at = self.clock
                self.table.put(entry)
                if entry.absence >= 1:
                    self._retire(entry)

    def _retire(self, entry: Entry) -> None:
        self._drop(entry)
        if entry.category and entry.confirmed:
            self.former_spots = with_spot_of(entry, self.former_spots)
            self.gone.append(entry)
            self.changed[entry.id] = entry
            if len(self.gone) > MAX_GONE:
                self.changed[self.gone.pop(0).id] = None
            self._reunite(entry.category)

    def _identify(self, entry: Entry) -> None:
        """Join an entry that has just got its label with any other for the same thing."""
        if entry in self.table and entry.category and entry.confirmed:
            near = self.table.at(self.table.within(entry.box.center, 1.0))
            for other in [e for e in near if e is not entry and e.category == entry.category]:
                if same_spot(other.box, entry.box, 0.0):
                    entry = self._join(*sorted((entry, other), key=lambda e: -diagonal(e.box)))
            self._reunite(entry.category)

    def _reunite(self, category: int) -> None:
        """Take a thing that has gone for one that was first seen since, if no other could be meant."""
        gone = [earlier for earlier in self.gone if earlier.category == category]
        present = self.table.of_category(category) if gone else []
        pairs = [
            (entry, earlier) for earlier in gone for entry in present if earlier.seen_at < entry.first_seen_at
        ]
        while pairs:
            back = [pair for pair in pairs if same_spot(pair[0].box, pair[1].box)]
            if len(pairs) > 1 and not back:
                break
            entry, earlier = (back or pairs)[-1]
            self._join(entry, earlier)
            pairs = [pair for pair in pairs if pair[0] is not entry and pair[1] is not earlier]
        for earlier in {
            earlier for _, earlier in pairs
        }:  # Or they would make every later move ambiguous too.
            self.gone.remove(earlier)
            self.changed[earlier.id] = None

    def _join(self, entry: Entry, other: Entry) -> Entry:
        """Make two entries one, at the spot of the first and under the older id."""
        entry.absorb(other)
        if other in self.in_sight:
            self.in_sight.setdefault(entry, self.in_sight[other])
        for track in self._tracks.values():
            if track.entry is other:
                track.entry = entry
        if other in self.table:
            self._drop(other)
        else:
            self.gone.remove(other)
        self.changed[max(entry.id, other.id)] = None
        entry.id = min(entry.id, other.id)
        self._note(entry)
        return entry

    def _note(self, entry: Entry, on_map: bool = True) -> None:
        entry.category, entry.confidence = entry.evidence.decide(self._categories)
        self.changed[entry.id] = entry
        if on_map:
            self.table.put(entry)

    def _drop(self, entry: Entry) -> None:
        self.table.remove(entry)
        self.in_sight.pop(entry, None)
        self.changed[entry.id] = None
