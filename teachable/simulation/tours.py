"""A drive through the simulated building."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

from teachable.simulation.camera import Shot, SimulatedCamera
from teachable.simulation.poses import down_corridor, orbit
from teachable.simulation.rooms import ROOM_KINDS, make_room

ROOM_SECONDS, CORRIDOR_SECONDS = 5.0, 2.0


def tour(seed: int = 0, *, camera: SimulatedCamera | None = None, rate_hz: float = 10.0) -> Iterator[Shot]:
    """Circle the table of each room in turn, and follow the corridor after each: 21 simulated seconds."""
    camera = camera or SimulatedCamera(seed=seed)
    corridor = make_room("corridor", seed), down_corridor(round(CORRIDOR_SECONDS * rate_hz))
    stamps = (number / rate_hz for number in count(1))
    for kind in ROOM_KINDS:
        if kind != "corridor":
            for room, path in ((make_room(kind, seed), orbit(round(ROOM_SECONDS * rate_hz))), corridor):
                yield from (camera.render(room, pose, next(stamps)) for pose in path)
