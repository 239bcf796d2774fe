"""Tell where things were last seen. The memory is only read, so this works while the nodes run.

The map is made by map_node, or by `teachable run --learn` on a recording with poses.
"""

from __future__ import annotations

import argparse
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

from PIL import Image

from teachable.cli.options import add_memory_options, memory_and_settings
from teachable.cli.output import note, print_json, shown
from teachable.cli.records import record
from teachable.drawing import map_picture
from teachable.perception import Perception
from teachable.places.results import MapEntry
from teachable.places.wording import describe_misplaced

_HEADING = f"{'entry':>6}  {'position (m)':<23}  {'size (cm)':<14}  {'frames':>6}  {'last seen':<19}  label"
_FIRST_DATE, _LAST_DATE = 1e9, 1e10  # Other stamps do not count from 1970.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("label", nargs="?", default="", help="default: every thing on the map")
    parser.add_argument("--misplaced", action="store_true", help="only what is not where it belongs")
    parser.add_argument("--json", action="store_true", help="print one line of JSON for each thing")
    parser.add_argument("--picture", type=Path, metavar="FILE", help="also draw the whole map, as a PNG")
    add_memory_options(parser)


def run(args: argparse.Namespace) -> None:
    folder, settings = memory_and_settings(args, existing=True)
    with Perception(folder, settings, read_only=True) as perception:
        entries, misplaced = perception.locate(args.label), perception.misplaced()
        names = {context.id: context.name for context in perception.list_contexts()}
        if args.picture:
            Image.fromarray(map_picture(perception.locate(), misplaced)).save(args.picture)
    wanted = {entry.id for entry in entries}
    misplaced = [entry for entry in misplaced if entry.id in wanted]
    if args.json:
        for entry in misplaced if args.misplaced else entries:
            print_json(record(entry))
        return
    if not args.misplaced:
        print_entries(entries, names)
    for entry in misplaced:
        print(shown(describe_misplaced(entry)))
    if not (misplaced if args.misplaced else entries):
        note("Nothing is misplaced." if args.misplaced else "The map is empty.")


def print_entries(entries: Sequence[MapEntry], context_names: Mapping[int, str]) -> None:
    if entries:
        print(_HEADING)
    for entry in entries:
        position = " ".join(f"{value:+7.3f}" for value in entry.box.center)
        size = " x ".join(f"{100 * value:2.0f}" for value in entry.box.size)
        label = f"{entry.label} ({entry.confidence:.2f})" if entry.label else "unknown"
        label += f", in {context_names[entry.context_id]!r}" if entry.context_id else ""
        when = _time(entry.last_seen)
        print(f"{entry.id:>6}  {position:<23}  {size:<14}  {entry.sightings:>6}  {when:<19}  {shown(label)}")


def _time(stamp: float) -> str:
    if _FIRST_DATE < stamp < _LAST_DATE:
        return f"{datetime.fromtimestamp(stamp):%Y-%m-%d %H:%M:%S}"
    return f"at {stamp:.1f} s"
