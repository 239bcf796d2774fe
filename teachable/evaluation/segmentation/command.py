"""The arguments and the output of `teachable evaluate segmentation`."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

OURS, UNORGANISED, RECIPE = "find_views", "find_views, unorganised", "Open3D recipe"
COLUMNS = {
    "f": ("F", ".3f"),
    "matched": ("Matched", ".3f"),
    "cut_out": ("Cut out", ".3f"),
    "roughly": ("Roughly", ".3f"),
    "spurious": ("Spurious", ".2f"),
    "alone": ("Alone", "d"),
    "listed": ("Listed", "d"),
    "views": ("Views", "d"),
    "median_ms": ("Median ms", ".1f"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="labelled frames")
    parser.add_argument("--prefix", default="", help="use only the frames whose names start so")
    parser.add_argument(
        "--no-recipe", action="store_true", help="leave out the comparison, which needs Open3D"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with every frame's scores")


def run(args: argparse.Namespace) -> None:
    from object_views import warm_up
    from teachable.evaluation.labelled_frames import LabelledFrames
    from teachable.evaluation.segmentation import methods
    from teachable.evaluation.segmentation.measure import measure

    frames = LabelledFrames(args.folder, args.prefix)
    compared = {OURS: methods.ours, UNORGANISED: methods.ours_unorganised}
    if not args.no_recipe:
        compared[RECIPE] = methods.recipe
    warm_up()
    results = measure(frames, compared)
    if args.json:
        print(json.dumps(results))
    else:
        _show(results, len(frames))


def _show(results: dict[str, dict[str, Any]], count: int) -> None:
    from rich.console import Console
    from rich.table import Table

    keys = [key for key in COLUMNS if key in results[OURS]]
    table = Table("Method", title=f"{count} frames")
    for key in keys:
        table.add_column(COLUMNS[key][0], justify="right")
    for name, result in results.items():
        table.add_row(name, *(format(result[key], COLUMNS[key][1]) for key in keys))
    Console().print(table)
    if RECIPE in results:
        ratio = results[RECIPE]["median_ms"] / results[OURS]["median_ms"]
        print(f"{OURS} is {ratio:.1f} times as fast as the recipe.")
