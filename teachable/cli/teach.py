"""Store views of an object under a label. Teaching a stored view under another label corrects it."""

from __future__ import annotations

import argparse

from teachable.cli.chosen_views import add_view_arguments, read_chosen_view, view_paths
from teachable.cli.options import add_memory_options, memory_and_settings
from teachable.cli.output import print_json, shown
from teachable.cli.records import record
from teachable.memory.labels import clean_label
from teachable.perception import Perception
from teachable.terminal.progress import progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("label", metavar="LABEL", help="any text")
    add_view_arguments(parser)
    add_memory_options(parser)


def run(args: argparse.Namespace) -> None:
    folder, settings = memory_and_settings(args)
    label, paths = clean_label(args.label), view_paths(args)
    with Perception(folder, settings) as perception:
        for path in progress(paths, "Teaching"):
            chosen = read_chosen_view(path, args, settings.views)
            taught = perception.teach(label, chosen.view)
            if args.json:
                print_json({"source": chosen.source, **record(taught), "object_id": chosen.object_id})
            else:
                print(shown(f"{chosen.source}: {taught.message}"))
