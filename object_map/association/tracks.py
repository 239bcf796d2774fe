"""The entries that the object ids of recent frames have shown."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from object_map.entries.entry import Entry
from object_map.sighting import Sighting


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
        named = self.entry.category and sighting.category not in (0, self.entry.category)
        return bool(named) and not (self.agreed or sighting.told)


class Tracks:
    """One track for each object id.

    Attributes:
        in_sight: The object id of each entry that the last frame showed.
    """

    def __init__(self) -> None:
        self.in_sight: dict[Entry, int] = {}
        self._tracks: dict[int, Track] = {}

    def get(self, object_id: int) -> Track | None:
        return self._tracks.get(object_id)

    def confirmed(self) -> dict[int, Entry]:
        """Return the confirmed entries by object id."""
        return {key: track.entry for key, track in self._tracks.items() if track.entry.confirmed}

    def extend(self, sighting: Sighting, entry: Entry, now: float) -> None:
        track = self.get(sighting.object_id)
        agreed = sighting.category == entry.category or bool(track and track.entry is entry and track.agreed)
        self._tracks[sighting.object_id] = Track(entry, now, agreed)

    def end_stale(self, not_seen_since: float, sightings: Iterable[Sighting]) -> None:
        """End the tracks that are old, and those that a new frame's sightings show to be wrong."""
        self._tracks = {key: track for key, track in self._tracks.items() if track.seen_at >= not_seen_since}
        for sighting in sightings:
            if (track := self.get(sighting.object_id)) and track.was_mistaken(sighting):
                del self._tracks[sighting.object_id]

    def replace(self, entry: Entry, successor: Entry | None) -> None:
        """Hand the tracks of an entry to another, or end them."""
        object_id = self.in_sight.pop(entry, None)
        if successor and object_id is not None:
            self.in_sight.setdefault(successor, object_id)
        for key in [key for key, track in self._tracks.items() if track.entry is entry]:
            if successor:
                self._tracks[key].entry = successor
            else:
                del self._tracks[key]
