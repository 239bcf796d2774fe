"""The options and the output of `teachable evaluate contexts`."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from teachable.evaluation.contexts import paper, quality
from teachable.evaluation.contexts.dataset import Scenes, choose_rooms
from teachable.evaluation.results import Table
from teachable.readers.scenes import read_scenes

PROTOCOLS = ("rooms", "hidden", "depth", "foreign", "tree", "growth", "entropy", "units", "reconstruction")


def contexts_arguments(parser: argparse.ArgumentParser) -> None:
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


def contexts(args: argparse.Namespace) -> None:
    """Measure context learning on scenes in JSON Lines.

    Each line is like {"id": "1", "category": "kitchen", "objects": ["mug", "kettle"]}; only the objects are
    needed. Protocols: `rooms` compares contexts with categories; `hidden` guesses a hidden object, and
    `depth` does so from few scenes, beside the flat model; `foreign` finds an object that was put in; `tree`
    shows the contexts. From the paper: `growth` (Fig. 3), `entropy` (Fig. 4), `units` (Table I) and
    `reconstruction` (Table II).
    """
    for option, value in (("--seeds", args.seeds), ("--per-category", args.per_category)):
        if value < 1:
            raise ValueError(f"{option} is {value}; give 1 or more")
    if args.plots:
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
        "foreign": lambda: quality.foreign(everything, args.seeds),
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


def draw_curves(table: Table, path: Path) -> None:
    """Draw each column of a table over its first."""
    figure = Figure(figsize=(8, 4.5), constrained_layout=True)
    axes = figure.add_subplot()
    across, *curves = table.rows[0]
    for curve, marker in zip(curves, "osv^Dx+*", strict=False):
        values = [row[curve] for row in table.rows]
        axes.plot([row[across] for row in table.rows], values, marker=marker, fillstyle="none", label=curve)
    if axes.get_ylim()[1] > 40:  # One method grows without end, and would flatten the others.
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter(ScalarFormatter())
    axes.set(xlabel=across, ylabel=table.curves_of, title=table.title)
    axes.grid(alpha=0.3)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    figure.savefig(path, dpi=120)
