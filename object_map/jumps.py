"""Jumps in localisation: told by the poses or by the things in sight, and remembered for the other things."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from object_map.absence import DepthSample, Spot
from object_map.association import associate, entries_at
from object_map.entry import MARGIN, Entry, Sighting, distance
from object_map.table import EntryTable
from object_views import Box

UNSEEN_JUMP = 1.5
"""Things that were not followed through a jump are looked for by their labels within this many metres."""
NEVER_REPEATED = 5
"""Fewer things may stand in the same arrangement twice, as the place settings on a table do."""
MAX_JUMPS = 4
VIEW_WIDTH = 6.0
"""The things of one frame are within this many metres of each other."""
COMPARED_POINTS = 1200
FLICKERS = 2
"""So many unknown things may come or go in one frame. More, or a named one, mean a cut to another scene."""
LEAST_TURN = np.radians(10)
BETTER_FIT = 3.0
"""A pose has jumped if the camera's last motion fits one frame to the next this much better than it does."""


class Jump(NamedTuple):
    """What was at p before `time`, on the map's clock, may be at `rotation @ p + translation` since."""

    rotation: np.ndarray
    translation: np.ndarray
    time: float

    def applied(self, box: Box) -> Box:
        return box.transformed(self.rotation, self.translation)

    def undone(self, box: Box) -> Box:
        return box.transformed(self.rotation.T, -self.translation @ self.rotation)

    def moves(self, depth: DepthSample) -> bool:
        """Whether it matters to what a frame shows, which it does not once a stray pose has come back."""
        points = depth.points(COMPARED_POINTS) @ depth.pose[:3, :3].T + depth.pose[:3, 3]
        return bool(
            (np.linalg.norm(points @ self.rotation.T + self.translation - points, axis=1) > 2 * MARGIN).any()
        )

    def followed_by(self, later: Jump) -> Jump:
        translation = later.rotation @ self.translation + later.translation
        return Jump(later.rotation @ self.rotation, translation, self.time)


class PoseContinuity:
    """Finds the jumps of a pose that changes abruptly while the depth does not. It needs no thing."""

    def __init__(self) -> None:
        self._last: tuple[np.ndarray, np.ndarray, Sequence[Sighting]] | None = None
        self._motion = np.eye(4)

    def jump(self, depth: DepthSample, sightings: Sequence[Sighting], now: float) -> Jump | None:
        """Take in the next frame, and return the jump since the last."""
        pose, points = depth.pose, depth.points(COMPARED_POINTS)
        last, self._last = self._last, (pose, points, sightings)
        if last is None or min(len(points), len(last[1])) < 3:
            return None
        last_pose, last_points, last_sightings = last
        reported, usual = np.linalg.inv(last_pose) @ pose, self._motion
        by_reported, by_usual = (points @ step[:3, :3].T + step[:3, 3] for step in (reported, usual))
        is_abrupt = np.median(np.linalg.norm(by_reported - by_usual, axis=1)) > 2 * MARGIN
        turn = reported[:3, :3] @ usual[:3, :3].T
        if is_abrupt and _is_same_scene(points, turn, sightings, last_sightings):
            nearest = cKDTree(last_points).query
            gap, usual_gap = (np.median(nearest(moved)[0]) for moved in (by_reported, by_usual))
            if gap > max(BETTER_FIT * usual_gap, MARGIN):
                jump = pose @ np.linalg.inv(last_pose @ usual)
                return Jump(jump[:3, :3], jump[:3, 3], now)
        self._motion = reported
        return None


def _is_same_scene(
    points: np.ndarray, turn: np.ndarray, sightings: Sequence[Sighting], before: Sequence[Sighting]
) -> bool:
    """Whether equal depth means the same place, if the pose says that the camera made this (3, 3) turn.

    With no thing to follow, one bare floor is like another, and so is each step along a corridor.
    """
    followed = {one.object_id for one in sightings} & {one.object_id for one in before}
    others = [one for one in (*sightings, *before) if not (one.truncated or one.object_id in followed)]
    if followed:
        return len(others) <= FLICKERS + len(followed)
    is_flat = np.linalg.eigvalsh(np.cov(points.T))[0] < (MARGIN / 2) ** 2
    is_straight = Rotation.from_matrix(turn).magnitude() < LEAST_TURN
    return not (is_flat or is_straight or len(others) > FLICKERS or any(one.category for one in others))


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
