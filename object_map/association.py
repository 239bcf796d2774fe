"""Which entry each sighting shows: that of its object id, or the one at its spot."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from object_map.entry import MARGIN, SIZE_RATIO, Entry, Sighting, diagonal, distance, same_spot
from object_map.table import EntryTable


@dataclass
class Track:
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
        return sighting.speaks_against(self.entry.category) and not (self.agreed or sighting.told)


class Tracks:
    """One track for each object id.

    Attributes:
        sights: For each camera, the object id of each entry that its last frame showed.
    """

    def __init__(self) -> None:
        self.sights: dict[str, dict[Entry, int]] = {}
        self._tracks: dict[int, Track] = {}

    def get(self, object_id: int) -> Track | None:
        return self._tracks.get(object_id)

    def confirmed(self) -> dict[int, Entry]:
        """Return the confirmed entries by object id."""
        return {key: track.entry for key, track in self._tracks.items() if track.entry.confirmed}

    def extend(self, sighting: Sighting, entry: Entry, now: float, shared: bool) -> None:
        """An entry is `shared` if another camera sees it too."""
        track = self.get(sighting.object_id)
        agreed = sighting.category == entry.category or bool(track and track.entry is entry and track.agreed)
        self._tracks[sighting.object_id] = Track(entry, now, agreed or shared)

    def end_stale(self, not_seen_since: float, sightings: Iterable[Sighting]) -> None:
        """End the tracks that are old, and those that a new frame's sightings show to be wrong."""
        self._tracks = {key: track for key, track in self._tracks.items() if track.seen_at >= not_seen_since}
        for sighting in sightings:
            if (track := self.get(sighting.object_id)) and track.was_mistaken(sighting):
                del self._tracks[sighting.object_id]

    def replace(self, entry: Entry, successor: Entry | None) -> None:
        """Hand the tracks of an entry to another, or end them."""
        for in_sight in self.sights.values():
            object_id = in_sight.pop(entry, None)
            if successor and object_id is not None:
                in_sight.setdefault(successor, object_id)
        for key in [key for key, track in self._tracks.items() if track.entry is entry]:
            if successor:
                self._tracks[key].entry = successor
            else:
                del self._tracks[key]


def entries_at(sightings: Sequence[Sighting], table: EntryTable, rows: np.ndarray) -> list[list[Entry]]:
    """Return for each sighting the entries, among these rows, that are at its spot."""
    found: list[list[Entry]] = [[] for _ in sightings]
    if sightings:
        distances = cdist([sighting.box.center for sighting in sightings], table.centers(rows))
        radii = np.array([[diagonal(sighting.box) / 2] for sighting in sightings])
        close = distances <= np.maximum(radii, table.column("radius", rows)) + 2 * MARGIN
        indices, columns = close.nonzero()
        for index, entry in zip(indices.tolist(), table.at(rows[columns]), strict=True):
            if same_spot(entry.box, sightings[index].box):
                found[index].append(entry)
    return found


def associate(
    sightings: Sequence[Sighting],
    candidates: Sequence[Sequence[Entry]],
    followed: Mapping[int, Entry],
    taken: Collection[Entry] = (),
    shared: Collection[Entry] = (),
) -> dict[int, Entry]:
    """Pair sightings with entries one to one, the best pairs first. Return the entries by object id.

    Args:
        candidates: For each sighting, the entries at its spot.
        followed: The entry that each object id showed before.
        taken: Entries that have their sighting already.
        shared: Those that another camera sees now. They are still there, whatever they look like from here.
    """
    pairs = [
        (_rank(sighting, entry, followed.get(sighting.object_id)), sighting.object_id, entry)
        for sighting, entries in zip(sightings, candidates, strict=True)
        for entry in entries
        if entry not in taken
        and _may_show(sighting, entry, followed.get(sighting.object_id), entry in shared)
    ]
    matches: dict[int, Entry] = {}
    for _, object_id, entry in sorted(pairs, key=lambda pair: pair[0]):
        if object_id not in matches and entry not in matches.values():
            matches[object_id] = entry
    return matches


def _may_show(sighting: Sighting, entry: Entry, followed: Entry | None, shared: bool) -> bool:
    if entry is followed:
        return True
    if sighting.speaks_against(entry.category) and not shared:
        return False
    if 0 < sighting.category == entry.category:
        return True
    if followed or not sighting.supported:
        return False  # It only passes by.
    seen, known = diagonal(sighting.box), diagonal(entry.box)
    return (sighting.truncated or known < SIZE_RATIO * seen) and (
        not entry.whole or seen < SIZE_RATIO * known
    )


def _rank(sighting: Sighting, entry: Entry, followed: Entry | None) -> tuple[bool, bool, float]:
    mismatch = distance(sighting.box.center, entry.box.center)
    mismatch += abs(diagonal(sighting.box) - diagonal(entry.box))
    return entry is not followed, not entry.confirmed, mismatch
