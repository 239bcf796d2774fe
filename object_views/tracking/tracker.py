"""Ids that stay with objects from frame to frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from object_views.tracking.signature import Signature
from object_views.view import View

MAX_ID = 2**32 - 1
MEMORY_SECONDS = 2.0
"""How long an object may be hidden and keep its id."""
MEMORY_FRAMES = 120
"""The same in frames, for sources whose stamps stand still."""
REACH = 0.12
"""How far an object may be from where it is expected, in metres, besides a share of its own size."""
MAX_SLACK = 0.025
"""A moving camera sees other sides of a thing, whose surface may then differ by up to this many metres."""
STAND_IN_COST = 0.7
"""The handicap of a track that began beside a hidden one, so that it gives way if that thing shows again."""


@dataclass(eq=False)
class _Track:
    id: int
    latest: Signature
    fullest: Signature  # The recent look with the most surface, which an occlusion does not wear away.
    fullest_stamp: float
    stamp: float
    handicap: float
    missed_frames: int = 0

    def cost(self, seen: Signature, motion: float | None) -> float:
        """Strictly, or if the camera's `motion` is given, allowing for that."""
        slack = 0.0
        if motion is not None and self.missed_frames <= 2 and 0.5 < seen.size / self.latest.size < 2:
            slack = MAX_SLACK if seen.truncated or self.latest.truncated else min(motion / 2, MAX_SLACK)
        cost = self.latest.mismatch(seen, slack)
        return (
            cost
            if cost < 0.5 or self.fullest is self.latest
            else min(cost, self.fullest.mismatch(seen, slack))
        )

    def move(self, shift: np.ndarray) -> None:
        self.latest, self.fullest = self.latest.moved(shift), self.fullest.moved(shift)

    def see(self, seen: Signature, stamp: float, scene_shift: np.ndarray) -> None:
        if seen.size > 0.9 * self.fullest.size or stamp - self.fullest_stamp > MEMORY_SECONDS:
            self.fullest, self.fullest_stamp = seen, stamp
        else:
            self.fullest = self.fullest.moved(scene_shift)
        self.latest, self.stamp, self.missed_frames = seen, stamp, 0


class Tracker:
    """Follows views by place, shape and colour.

    A view that looks unlike what stood in its place gets a new id, so a swapped object never inherits a name.

    Args:
        first_id: The first id to give out. Ids count up, and start again at 1 after 2³² - 1.
    """

    def __init__(self, first_id: int = 1) -> None:
        if not 1 <= first_id <= MAX_ID:
            raise ValueError(f"first_id must be from 1 to {MAX_ID}, got {first_id}")
        self._next_id = first_id
        self._tracks: list[_Track] = []
        self._stamp = -np.inf

    @property
    def next_id(self) -> int:
        """The id that the next new object will get."""
        return self._next_id

    def new_id(self) -> int:
        """Give out an id, as for a thing that something else follows."""
        given, self._next_id = self._next_id, self._next_id % MAX_ID + 1
        return given

    def update(self, views: Sequence[View], stamp: float) -> dict[int, View]:
        """Return one frame's `views` by id, in their order. A `stamp` before the last one ends all tracks."""
        if stamp < self._stamp:
            self._tracks = []
        self._stamp = stamp
        self._tracks = [track for track in self._tracks if _is_remembered(track, stamp)]
        seen = [Signature.of(view) for view in views]
        matches = self._match(seen, {}, None)
        shift = _scene_shift(matches, seen)
        missed = [track for track in self._tracks if track not in matches.values()]
        for track in missed:
            track.move(shift)
            track.missed_frames += 1
        if missed and len(matches) < len(seen):
            matches = self._match(seen, matches, float(np.linalg.norm(shift)))
        for index, signature in enumerate(seen):
            if index in matches:
                matches[index].see(signature, stamp, shift * (matches[index] not in missed))
            else:
                matches[index] = self._start_track(signature, stamp)
        return {matches[index].id: view for index, view in enumerate(views)}

    def _match(
        self, seen: list[Signature], matches: dict[int, _Track], motion: float | None
    ) -> dict[int, _Track]:
        """Add to `matches` the track of each view that has one, giving out the cheapest pairs first."""
        if not seen or not self._tracks:
            return matches
        expected = np.array([(track.latest.center, track.fullest.center) for track in self._tracks])
        distance = np.linalg.norm(
            expected[:, :, None] - [signature.center for signature in seen], axis=3
        ).min(axis=1)
        distance /= REACH + np.array([[track.fullest.size / 2] for track in self._tracks])
        pairs = []
        for rank, index in np.argwhere(distance < 1).tolist():
            if index in matches or self._tracks[rank] in matches.values():
                continue
            cost = self._tracks[rank].cost(seen[index], motion)
            if cost < 1:
                pairs.append((cost + 2 * distance[rank, index] + self._tracks[rank].handicap, rank, index))
        for _, rank, index in sorted(pairs):
            if index not in matches and self._tracks[rank] not in matches.values():
                matches[index] = self._tracks[rank]
        return matches

    def _start_track(self, signature: Signature, stamp: float) -> _Track:
        hidden = (track.latest.center for track in self._tracks if track.missed_frames)
        stands_in = any(np.linalg.norm(center - signature.center) < REACH for center in hidden)
        track = _Track(self.new_id(), signature, signature, stamp, stamp, STAND_IN_COST * stands_in)
        self._tracks.append(track)
        return track


def _is_remembered(track: _Track, stamp: float) -> bool:
    """What was in the last frame is remembered however slow the camera; what was hidden, for a short time."""
    if track.missed_frames == 0:
        return True
    return stamp - track.stamp <= MEMORY_SECONDS and track.missed_frames <= MEMORY_FRAMES


def _scene_shift(matches: dict[int, _Track], seen: list[Signature]) -> np.ndarray:
    """Return how far the camera's motion has moved the scene, judged by standing objects in full sight."""
    shifts = [
        seen[index].center - track.latest.center
        for index, track in matches.items()
        if track.missed_frames == 0 and seen[index].supported and seen[index].size > 0.9 * track.fullest.size
    ]
    return sorted(shifts, key=lambda shift: shift @ shift)[(len(shifts) - 1) // 2] if shifts else np.zeros(3)
