"""Teach by pointing, in a browser: on a recording, or with no PATH on the simulated camera.

The simulated camera has a memory of its own, that of the namespace `simulated`, unless you name another.
"""

from __future__ import annotations

import argparse
import signal
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from teachable.cli.options import add_memory_options, add_read_options, memory_and_settings, read_options
from teachable.config.settings import NodeSettings
from teachable.perception import Perception
from teachable.readers.frames import FRAME_FORMATS
from teachable_console.feed import Feed
from teachable_console.playback.player import Player
from teachable_console.playback.sources import Recording, SimulatedRooms
from teachable_console.server.links import announcement
from teachable_console.server.running import Server, listen


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, nargs="?", metavar="PATH", help=FRAME_FORMATS)
    parser.add_argument(
        "--host",
        help="the address to listen on; 0.0.0.0 lets a phone in, by a link with a token "
        f"(default: {NodeSettings.console_host})",
    )
    parser.add_argument(
        "--port", type=_port, help=f"0 for any free one (default: {NodeSettings.console_port})"
    )
    parser.add_argument(
        "--models", action="store_true", help="use the pretrained models, for suggested names and search"
    )
    add_read_options(parser)
    add_memory_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.path is None:
        vars(args).setdefault("namespace", "simulated")
    folder, settings = memory_and_settings(args)
    if args.models:
        settings = replace(settings, nodes=replace(settings.nodes, models=True))
    host = args.host or settings.nodes.console_host
    port = settings.nodes.console_port if args.port is None else args.port
    source = Recording(args.path, **read_options(args)) if args.path else SimulatedRooms()
    with listen(host, port) as listener, Perception(folder, settings) as robot:
        print(f"Memory: {folder}. A first start compiles for up to a minute.", flush=True)
        feed = Feed()
        player = Player(robot, feed, source)
        player.start()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: player.stop())
        with closing(Server(listener, host, robot, feed, settings.views, player.calls)) as server:
            print(f"{announcement(server.links)}\nCtrl+C stops it.", flush=True)
            player.run()


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"takes a number from 0 to 65535, not {text!r}")
    return int(text)
