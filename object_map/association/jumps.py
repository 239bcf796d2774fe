"""Jumps in localisation, which move all that is in sight as one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from object_map.absence.depth_sample import DepthSample, Spot
from object_map.entries.entry import Entry
from object_map.entries.table import EntryTable
from object_map.geometry import MARGIN, distance
from object_map.sighting import Sighting
from object_views import Box

UNSEEN_JUMP = 1.5
"""Things that were not followed through a jump are looked for by their labels within this many metres."""

NEVER_REPEATED = 5
"""Fewer things may stand in the same arrangement twice, as the place settings on a table do."""


class Jump(NamedTuple):
    """What was at p before `time`, on the map's clock, may be at `rotation @ p + translation` since."""

    rotation: np.ndarray
    translation: np.ndarray
    time: float

    def applied(self, box: Box) -> Box:
        return box.transformed(self.rotation, self.translation)

    def undone(self, box: Box) -> Box:
        return box.transformed(self.rotation.T, -self.translation @ self.rotation)

    def followed_by(self, later: Jump) -> Jump:
        translation = later.rotation @ self.translation + later.translation
        return Jump(later.rotation @ self.rotation, translation, self.time)


def find_jump(
    sightings: Sequence[Sighting],
    followed: Mapping[int, Entry],
    table: EntryTable,
    rows: np.ndarray,
    depth: DepthSample,
    now: float,
) -> tuple[Jump, list[Entry]] | None:
    """Return the rigid motion that took most things in sight off their entries, and those entries."""
    pairs: dict[Entry, Sighting] = {}
    for sighting in sightings:
        if sighting.supported and not sighting.truncated:
            entry = followed.get(sighting.object_id) or _nearest_of_its_kind(sighting, table, rows)
            if entry and entry.whole:
                pairs.setdefault(entry, sighting)
    majority = len(pairs) // 2 + 1
    while len(pairs) >= max(majority, 2):
        moved = sum(distance(entry.box.center, s.box.center) > 2 * MARGIN for entry, s in pairs.items())
        if 2 * moved <= len(pairs):
            break
        old, new = [entry.box for entry in pairs], [sighting.box for sighting in pairs.values()]
        rotation, translation, errors = _rigid_fit(old, new)
        if errors.max() < MARGIN:
            jump = Jump(rotation, translation, now), list(pairs)
            return jump if _is_sure(pairs, followed, depth) else None
        del pairs[list(pairs)[errors.argmax()]]
    return None


def _is_sure(pairs: Mapping[Entry, Sighting], followed: Mapping[int, Entry], depth: DepthSample) -> bool:
    if len(pairs) >= NEVER_REPEATED or all(sighting.object_id in followed for sighting in pairs.values()):
        return True
    return len(pairs) > 2 and any(depth.look_at(entry.box) is Spot.EMPTY for entry in pairs)


def _nearest_of_its_kind(sighting: Sighting, table: EntryTable, rows: np.ndarray) -> Entry | None:
    if not sighting.category:
        return None
    rows = rows[table.column("category", rows) == sighting.category]
    distances = np.linalg.norm(table.centers(rows) - sighting.box.center, axis=1)
    return table.entries[rows[distances.argmin()]] if len(rows) and distances.min() < UNSEEN_JUMP else None


def _rigid_fit(old: Sequence[Box], new: Sequence[Box]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Kabsch's method on the centres, and on the boxes' up for the tilt. Also returns the errors."""
    before, after = (np.array([box.center for box in boxes]) for boxes in (old, new))
    up_before, up_after = (sum(box.axes[:, 2] for box in boxes) for boxes in (old, new))
    covariance = (after - after.mean(axis=0)).T @ (before - before.mean(axis=0))
    covariance += np.outer(up_after, up_before)
    u, _, vt = np.linalg.svd(covariance)
    rotation = u @ np.diag([1, 1, np.linalg.det(u @ vt)]) @ vt
    translation = after.mean(axis=0) - rotation @ before.mean(axis=0)
    return rotation, translation, np.linalg.norm(before @ rotation.T + translation - after, axis=1)
