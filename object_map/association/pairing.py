"""Pairs sightings with the entries at their spots."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from object_map.entries.entry import Entry
from object_map.entries.table import EntryTable
from object_map.geometry import MARGIN, SIZE_RATIO, diagonal, distance, same_spot
from object_map.sighting import Sighting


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
) -> dict[int, Entry]:
    """Pair sightings with entries one to one, the best pairs first. Return the entries by object id.

    Args:
        candidates: For each sighting, the entries at its spot.
        followed: The entry that each object id showed before.
        taken: Entries that have their sighting already.
    """
    pairs = [
        (_rank(sighting, entry, followed.get(sighting.object_id)), sighting.object_id, entry)
        for sighting, entries in zip(sightings, candidates, strict=True)
        for entry in entries
        if entry not in taken and _may_show(sighting, entry, followed.get(sighting.object_id))
    ]
    matches: dict[int, Entry] = {}
    for _, object_id, entry in sorted(pairs, key=lambda pair: pair[0]):
        if object_id not in matches and entry not in matches.values():
            matches[object_id] = entry
    return matches


def _may_show(sighting: Sighting, entry: Entry, followed: Entry | None) -> bool:
    if entry is followed:
        return True
    if sighting.category and entry.category:
        return sighting.category == entry.category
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
