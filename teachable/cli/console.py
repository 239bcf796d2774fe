"""`console` without ROS, and where its frames come from."""

from __future__ import annotations

import argparse
import signal
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from object_views import Frame
from teachable.cli.options import add_memory_options, add_read_options, memory_and_settings, read_options
from teachable.perception import Perception
from teachable.readers.files import ReadError
from teachable.readers.frames import FRAME_FORMATS, STILL_INTERVAL_S, find_recordings, read_named_frames
from teachable_console.feed import Feed
from teachable_console.player import Player, Source
from teachable_console.server.access import Access
from teachable_console.server.running import Server, listen
from teachable_console.sightings import Sightings
from teachable_core.config.settings import NodeSettings
from teachable_core.memory.folder import memory_folder
from teachable_core.places.file import RECORDED

_LONGEST_GAP = 2.0  # Seconds. A pause in a recording is cut to this.


def console_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, nargs="?", metavar="PATH", help=FRAME_FORMATS)
    parser.add_argument(
        "--host",
        help="the address to listen on; 0.0.0.0 lets a phone in, over HTTPS "
        f"(default: {NodeSettings.console_host})",
    )
    parser.add_argument(
        "--port", type=_port, help=f"0 for any free one (default: {NodeSettings.console_port})"
    )
    parser.add_argument(
        "--models", action="store_true", help="use the pretrained models, for suggested names and search"
    )
    parser.add_argument("--learn", action="store_true", help="let the robot's own contexts learn from it")
    add_read_options(parser)
    add_memory_options(parser)


def console(args: argparse.Namespace) -> None:
    """Teach by pointing, in a browser: on a recording, or with no PATH on the simulated camera.

    The simulated camera has a memory of its own, that of the namespace `simulated`, unless you name another.
    Lessons go to the memory. The map, the contexts and the questions are kept apart from the robot's.
    """
    if args.path is None:
        vars(args).setdefault("namespace", "simulated")
    folder, settings = memory_and_settings(args)
    at_home = args.path is None and folder == memory_folder(namespace="simulated")
    apart = not (at_home or args.learn)
    if args.models:
        settings = replace(settings, nodes=replace(settings.nodes, models=True))
    host = args.host or settings.nodes.console_host
    port = settings.nodes.console_port if args.port is None else args.port
    source: Source = (
        Recording(args.path, **read_options(args))
        if args.path
        else SimulatedRooms("" if at_home else f"{RECORDED}simulated")
    )
    with (
        listen(host, port) as listener,
        Perception(folder, settings, separate_contexts=apart) as robot,
        closing(Sightings(folder, scope="separate/" * apart)) as sightings,
    ):
        print(f"Memory: {folder}. A first start compiles for up to a minute.", flush=True)
        feed = Feed(sightings)
        player = Player(robot, feed, source)
        player.start()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: player.stop())
        access = Access(host, folder)
        with closing(Server(listener, access, robot, feed, settings.views, player.calls)) as server:
            print(f"{server.announcement}\nCtrl+C stops it.", flush=True)
            player.run()


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"takes a number from 0 to 65535, not {text!r}")
    return int(text)


class Recording:
    """Plays again and again. `options` are those of `read_frames`."""

    def __init__(self, path: Path, **options: Any) -> None:
        self.name = path.absolute().name
        self._path, self._recordings, self._options = path, find_recordings(path), options
        self._frames: Iterator[tuple[str, Frame]] = iter(())
        self._stamp = np.inf

    def read(self) -> tuple[Frame, float]:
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

    def __init__(self, fixed_frame: str = "") -> None:
        from teachable import simulation  # It loads Open3D, which a recording does not need.

        self.visit, self.circling, self._fixed_frame = 0, False, fixed_frame
        self._simulation, self._camera = simulation, simulation.SimulatedCamera()
        self._enter()

    def read(self) -> tuple[Frame, float]:
        if self.visit != self._entered:
            self._enter()
        self._azimuth += self._DEGREES_A_FRAME * self.circling
        pose = self._simulation.facing_table(self._azimuth)
        to_map = pose.matrix
        to_map[0, 3] += self._ROOM_SPACING * self.KINDS.index(self._room.kind)
        frame = self._camera.render(self._room, pose).frame
        return replace(frame, pose=to_map, fixed_frame=self._fixed_frame), 1 / self.RATE_HZ

    def _enter(self) -> None:
        self._entered, self._azimuth = self.visit, 0.0
        lap, number = divmod(self._entered, len(self.KINDS))
        kind, neighbour = self.KINDS[number], self.KINDS[number - 1]
        things = list(self._simulation.THINGS_OF_ROOM[kind])
        if lap >= 2 and number == lap % len(self.KINDS):
            things[-1] = self._simulation.THINGS_OF_ROOM[neighbour][0]
        self._room = self._simulation.make_room(kind, lap, things=things)
        self.name = f"Simulated {kind}"
