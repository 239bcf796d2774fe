"""The last jumps in localisation, by which older entries are found again."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from object_map.association.jumps import Jump
from object_map.association.pairing import associate, entries_at
from object_map.entries.entry import Entry
from object_map.entries.table import EntryTable
from object_map.sighting import Sighting

MAX_JUMPS = 4
VIEW_WIDTH = 6.0
"""The things of one frame are within this many metres of each other."""


class JumpHistory:
    """An older entry is moved only when its thing is seen, since a jump may also undo an error."""

    def __init__(self, state: Iterable[Sequence] = ()) -> None:
        self._jumps = [Jump(np.array(rotation), np.array(shift), time) for rotation, shift, time in state]

    def state(self) -> list[list]:
        return [[jump.rotation.tolist(), jump.translation.tolist(), jump.time] for jump in self._jumps]

    def add(self, jump: Jump) -> None:
        self._jumps = [*(earlier.followed_by(jump) for earlier in self._jumps), jump][-MAX_JUMPS:]

    def match(self, sightings: Sequence[Sighting], table: EntryTable, matches: dict[int, Entry]) -> None:
        """Look for what has no entry where it would have been before each jump, and add it to `matches`."""
        for jump in reversed(self._jumps):
            unmatched = [s for s in sightings if s.object_id not in matches and s.supported]
            if not unmatched:
                return
            before = [sighting._replace(box=jump.undone(sighting.box)) for sighting in unmatched]
            candidates = entries_at(before, table, table.within(before[0].box.center, VIEW_WIDTH))
            older = [[entry for entry in found if entry.seen_at < jump.time] for found in candidates]
            for object_id, entry in associate(before, older, {}, matches.values()).items():
                entry.box, matches[object_id] = jump.applied(entry.box), entry
