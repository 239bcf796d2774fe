"""The arguments and the output of `teachable evaluate contexts`."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

PROTOCOLS = ("rooms", "hidden", "depth", "foreign", "tree", "growth", "entropy", "units", "reconstruction")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="scenes in JSON Lines")
    parser.add_argument(
        "--protocol",
        action="append",
        choices=PROTOCOLS,
        help="what to measure; may be repeated (default: all)",
    )
    parser.add_argument(
        "--categories",
        nargs="+",
        metavar="NAME",
        help="the rooms (default: the usual eight of SUN RGB-D or ADE20K, or else the eight commonest)",
    )
    parser.add_argument(
        "--per-category", type=int, default=200, metavar="N", help="scenes of each (default: 200)"
    )
    parser.add_argument(
        "--entropy-ids",
        default="kv1/NYUdata",
        metavar="PREFIX",
        help="`entropy` uses the scenes whose id starts so, or else the rooms (default: kv1/NYUdata)",
    )
    parser.add_argument("--seeds", type=int, default=3, metavar="N", help="runs to average (default: 3)")
    parser.add_argument("--plots", type=Path, metavar="FOLDER", help="draw the curves into this folder")
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")


def run(args: argparse.Namespace) -> None:
    from teachable.evaluation.contexts import foreign, paper, quality
    from teachable.evaluation.contexts.dataset import Scenes, choose_rooms
    from teachable.evaluation.tables import Table
    from teachable.readers.scenes import read_scenes

    for option, value in (("--seeds", args.seeds), ("--per-category", args.per_category)):
        if value < 1:
            raise ValueError(f"{option} is {value}; give 1 or more")
    if args.plots:
        from teachable.evaluation.contexts.plots import draw_curves

        args.plots.mkdir(parents=True, exist_ok=True)
    scenes = [scene for scene in read_scenes(args.file) if scene.objects]
    if len(scenes) < 2:
        raise ValueError(f"{args.file} has {len(scenes)} scenes with objects; at least 2 are needed")
    everything, rooms = Scenes(scenes), Scenes(choose_rooms(scenes, args.categories, args.per_category))
    by_id = [scene for scene in scenes if scene.id.startswith(args.entropy_ids)]
    protocols = {
        "rooms": lambda: quality.rooms(rooms, args.seeds),
        "hidden": lambda: quality.hidden(everything, args.seeds),
        "depth": lambda: quality.depth(rooms, args.seeds),
        "foreign": lambda: foreign.foreign(everything, args.seeds),
        "tree": lambda: quality.tree(rooms),
        "growth": lambda: paper.growth(rooms, args.seeds),
        "entropy": lambda: paper.entropy(Scenes(by_id) if by_id else rooms, args.seeds),
        "units": lambda: paper.units(rooms),
        "reconstruction": lambda: paper.reconstruction(everything),
    }
    tables: list[Table] = []
    for protocol in dict.fromkeys(args.protocol or PROTOCOLS):
        for table in protocols[protocol]():
            tables.append(table)
            if not args.json:
                table.show()
            if args.plots and table.curves_of:
                draw_curves(table, args.plots / f"{table.key}.png")
    if args.json:
        print(json.dumps({table.key: {"title": table.title, "rows": table.rows} for table in tables}))
