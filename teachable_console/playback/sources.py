"""Where the frames come from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from object_views import Frame
from teachable.readers.errors import ReadError
from teachable.readers.frames import STILL_INTERVAL_S, find_recordings, read_named_frames

_LONGEST_GAP = 2.0  # Seconds. A pause in a recording is cut to this.


class Recording:
    """Plays again and again. `options` are those of `read_frames`."""

    def __init__(self, path: Path, **options: Any) -> None:
        self.name = path.absolute().name
        self._path, self._recordings, self._options = path, find_recordings(path), options
        self._frames: Iterator[tuple[str, Frame]] = iter(())
        self._stamp = np.inf

    def read(self) -> tuple[Frame, float]:
        """Return the next frame, and the seconds since the last. After an error, it starts over."""
        if (named := next(self._frames, None)) is None:
            self._frames = read_named_frames(self._recordings, **self._options)
            if (named := next(self._frames, None)) is None:
                raise ReadError(self._path, "holds no frame")
        self.name, frame = named
        gap, self._stamp = frame.stamp - self._stamp, frame.stamp
        return frame, min(gap, _LONGEST_GAP) if gap > 0 else STILL_INTERVAL_S


class SimulatedRooms:
    """A camera in front of the table of a kitchen, an office or a workshop. Each visit finds it rearranged.

    Attributes:
        visit: Counts the rooms that were entered. From the third round on, one thing is in the wrong room.
        circling: Whether the camera moves round the table.
    """

    KINDS = ("kitchen", "office", "workshop")
    RATE_HZ = 15.0
    _DEGREES_A_FRAME = 2.5
    _ROOM_SPACING = 4.0  # Metres.

    def __init__(self) -> None:
        from teachable import simulation  # It loads Open3D, which a recording does not need.

        self.visit, self.circling = 0, False
        self._simulation, self._camera = simulation, simulation.SimulatedCamera()
        self._enter()

    def read(self) -> tuple[Frame, float]:
        if self.visit != self._entered:
            self._enter()
        self._azimuth += self._DEGREES_A_FRAME * self.circling
        pose, to_map = self._simulation.facing_table(self._azimuth), np.eye(4)
        to_map[:3, :3], to_map[:3, 3] = pose.rotation, pose.position
        to_map[0, 3] += self._ROOM_SPACING * self.KINDS.index(self._room.kind)
        return replace(self._camera.render(self._room, pose).frame, pose=to_map), 1 / self.RATE_HZ

    def _enter(self) -> None:
        self._entered, self._azimuth = self.visit, 0.0
        lap, number = divmod(self._entered, len(self.KINDS))
        kind, neighbour = self.KINDS[number], self.KINDS[number - 1]
        things = list(self._simulation.THINGS_OF_ROOM[kind])
        if lap >= 2 and number == lap % len(self.KINDS):
            things[-1] = self._simulation.THINGS_OF_ROOM[neighbour][0]
        self._room = self._simulation.make_room(kind, lap, things=things)
        self.name = f"Simulated {kind}"
