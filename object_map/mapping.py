"""From frames to entries."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from object_map.absence import CHECK_PERIOD_S, DepthSample, check_spots
from object_map.association import Tracks, associate, entries_at
from object_map.entry import CONFIRM_S, LONGEST_FRAME_S, Entry, Sighting, distance, same_spot
from object_map.inventory import Inventory
from object_map.jumps import UNSEEN_JUMP, Jump, JumpHistory, PoseContinuity, find_jump
from object_map.table import rows_near
from object_views.cameras import LAG_S, SILENT_S

FOLLOWED_S = 2.0
"""An object id leads to its entry, and an entry waits to be confirmed, for this long after a sighting."""

LONGEST_GAP_S = 0.6
"""Between frames that are farther apart, the camera may have gone anywhere."""
SAME_LOCALISATION_S = 10.0
"""What was seen this shortly before the pose jumped had the same error, and moves with it."""


@dataclass
class _Camera:
    """`time` is the map's clock as far as its own frames have taken it."""

    time: float
    stamp: float = math.inf
    check_at: float = 0.0
    nearby: list[Entry] = field(default_factory=list)
    poses: PoseContinuity = field(default_factory=PoseContinuity)
    pose_jump: Jump | None = None
    jumping_s: float = 0.0


class ObjectMap:
    """One entry for each thing that was seen and has not been seen to be gone.

    Attributes:
        inventory: The entries. Those on the map are also in `table`.
        clock: Seconds of frames so far.
    """

    def __init__(self, next_id: int = 1) -> None:
        self._tracks = Tracks()
        self.inventory = Inventory(next_id, self._tracks.replace)
        self.table = self.inventory.table
        self.clock = 0.0
        self._jumps = JumpHistory()
        self._cameras: dict[str, _Camera] = {}

    @classmethod
    def from_state(cls, state: Mapping[str, Any], entries: Iterable[Entry]) -> ObjectMap:
        """Go on from a `state`, and from the confirmed entries, on the map or gone."""
        restored = cls()
        restored.clock = state["clock"] and state["clock"] + SAME_LOCALISATION_S
        restored.inventory.restore(state, entries)
        restored._jumps = JumpHistory(state["jumps"])
        return restored

    def state(self) -> dict[str, Any]:
        """Return all but the entries, as plain lists and numbers."""
        return {"clock": self.clock, "jumps": self._jumps.state(), **self.inventory.state()}

    @property
    def sights(self) -> Collection[dict[Entry, int]]:
        """For each camera, the object id of each entry that its last frame showed."""
        return self._tracks.sights.values()

    @property
    def in_sight(self) -> dict[Entry, int]:
        """The same for all cameras together."""
        return {entry: object_id for sight in self.sights for entry, object_id in sight.items()}

    @property
    def nearby(self) -> list[Entry]:
        """The named things that stood near a camera at its last frame."""
        return [entry for camera in self._cameras.values() for entry in camera.nearby]

    def entries(self) -> list[Entry]:
        """Return what is confirmed, and what has just come into sight on a free spot."""
        in_sight = self.in_sight
        return [e for e in self.table if e.confirmed or (e in in_sight and not e.contested)]

    def update(self, sightings: Sequence[Sighting], depth: DepthSample, stamp: float, name: str = "") -> None:
        """Take in a frame of the camera of that name. Object ids must be unique among all cameras."""
        camera = self._cameras.setdefault(name, _Camera(self.clock))
        seconds = min(stamp - camera.stamp, LONGEST_FRAME_S) if stamp > camera.stamp else LONGEST_FRAME_S
        if not 0 <= stamp - camera.stamp <= LONGEST_GAP_S:
            camera.poses = PoseContinuity()
        camera.stamp, camera.time = stamp, max(camera.time, self.clock - LAG_S) + seconds
        self.clock = max(self.clock, camera.time)
        self.lose_sight(key for key, other in self._cameras.items() if other.time < self.clock - SILENT_S)
        self.inventory.drop_unconfirmed(self.clock - FOLLOWED_S)
        self._tracks.end_stale(self.clock - FOLLOWED_S, sightings)
        shared = {entry for key, sight in self._tracks.sights.items() if key != name for entry in sight}
        distances = [distance(sighting.box.center, depth.viewpoint) for sighting in sightings]
        reach = max(distances, default=0) + UNSEEN_JUMP
        if jump := self._find_jump(camera, sightings, depth, reach):
            camera.jumping_s += seconds
            if camera.jumping_s < CONFIRM_S:
                return
            self._follow_jump(*jump)
            for other in self._cameras.values():  # Or each would move the entries once more.
                if other is not camera:
                    other.poses, other.pose_jump = PoseContinuity(), None
        camera.jumping_s, camera.pose_jump = 0.0, None
        at_spots = entries_at(sightings, self.table, self.table.within(depth.viewpoint, reach))
        self._add_sightings(name, sightings, at_spots, shared, depth.viewpoint, seconds)
        if camera.time >= camera.check_at:
            camera.check_at = camera.time + CHECK_PERIOD_S
            check_spots(self.inventory, depth, self.in_sight, self.clock)
        camera.nearby = self.table.at(rows_near(self.table, depth.viewpoint))

    def lose_sight(self, names: Iterable[str] | None = None) -> None:
        """Note that no frame with a pose comes any more from these cameras, or from any."""
        for name in self._cameras.keys() & (self._cameras if names is None else names):
            self._tracks.sights.pop(name, None)
            self._cameras[name].nearby = []

    def tell(self, object_id: int, category: int) -> None:
        """Give an object in sight the category that a person has just said."""
        for entry in [entry for sight in self.sights for entry, key in sight.items() if key == object_id]:
            entry.evidence.told = category
            self.inventory.note(entry)
            self.inventory.merge_duplicates(entry)

    def use_context(self, context_id: int, new: Collection[int], sure: bool) -> bool:
        """Give the camera's context to what is in sight, and tell whether that changed anything.

        Args:
            new: The categories that are new to every context.
            sure: Whether it has settled. Then it is also that of the things nearby that have none.
        """
        unplaced = [e for e in self.nearby if sure and not e.context_id and e in self.table]
        changed = False
        for entry in (*self.in_sight, *unplaced):
            if (entry.context_id, entry.new_here) != (context_id, entry.category in new):
                entry.context_id, entry.new_here, changed = context_id, entry.category in new, True
                self.inventory.changed[entry.id] = entry
        return changed

    def _find_jump(
        self, camera: _Camera, sightings: Sequence[Sighting], depth: DepthSample, reach: float
    ) -> tuple[Jump, list[Entry]] | None:
        """Return a jump that the entries have yet to follow, and those that it moves."""
        if jump := camera.poses.jump(depth, sightings, self.clock):
            camera.pose_jump = camera.pose_jump.followed_by(jump) if camera.pose_jump else jump
        rows = self.table.within(depth.viewpoint, reach)
        by_things = find_jump(sightings, self._tracks.confirmed(), self.table, rows, depth, self.clock)
        if not (camera.pose_jump and camera.pose_jump.moves(depth)):
            return by_things
        jump, moved = by_things or (camera.pose_jump, [])  # The things give it more exactly.
        recent = (entry for entry in self.table if entry.seen_at > self.clock - SAME_LOCALISATION_S)
        return jump, list(dict.fromkeys([*moved, *recent]))

    def _follow_jump(self, jump: Jump, moved: list[Entry]) -> None:
        for entry in moved:
            entry.box = jump.applied(entry.box)
            entry.viewpoint = jump.rotation @ entry.viewpoint + jump.translation
            self.inventory.note(entry)
        self._jumps.add(jump)

    def _add_sightings(
        self,
        name: str,
        sightings: Sequence[Sighting],
        at_spots: list[list[Entry]],
        shared: Collection[Entry],
        viewpoint: np.ndarray,
        seconds: float,
    ) -> None:
        followed = self._tracks.confirmed()
        matches = associate(sightings, at_spots, followed, shared=shared)
        self._jumps.match([s for s in sightings if s.object_id not in followed], self.table, matches)
        in_sight = self._tracks.sights[name] = {entry: object_id for object_id, entry in matches.items()}
        named_anew = []
        for sighting, at_spot in zip(sightings, at_spots, strict=True):
            if entry := matches.get(sighting.object_id) or self._place(
                sighting, at_spot, in_sight, viewpoint, seconds
            ):
                before = entry.category, entry.confirmed
                entry.add(sighting, viewpoint, seconds)
                entry.seen_at, entry.checked_at = self.clock, self.clock
                entry.last_seen = self._cameras[name].stamp
                self.inventory.note(entry)
                self._tracks.extend(sighting, entry, self.clock, entry in shared)
                if before != (entry.category, entry.confirmed):
                    named_anew.append(entry)
        for entry in named_anew:
            self.inventory.merge_duplicates(entry)

    def _place(
        self,
        sighting: Sighting,
        at_spot: list[Entry],
        in_sight: dict[Entry, int],
        viewpoint: np.ndarray,
        seconds: float,
    ) -> Entry | None:
        """Return the entry for a sighting that shows none at its spot: one that has moved, or a new one."""
        track = self._tracks.get(sighting.object_id)
        if track and track.entry.confirmed and track.entry not in in_sight:
            entry = track.entry
            track.away_s, track.seen_at = track.away_s + seconds, self.clock
            in_sight[entry] = sighting.object_id
            if track.away_s < CONFIRM_S:
                return None
            self.inventory.leave_spot(entry)
            entry.box, entry.whole, entry.arrived_at, entry.standing_s = sighting.box, False, self.clock, 0.0
            return entry
        overlapping = [entry for entry in at_spot if same_spot(entry.box, sighting.box, 0.0)]
        is_part = any(
            entry in in_sight
            and ((track and track.entry is entry) or 0 < entry.category == sighting.category)
            for entry in overlapping
        )
        if is_part or not sighting.supported:
            return None
        contested = any(entry.confirmed and entry not in in_sight for entry in overlapping)
        entry = self.inventory.new_entry(sighting.box, viewpoint, self.clock, contested)
        in_sight[entry] = sighting.object_id
        return entry
