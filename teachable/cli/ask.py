"""Tell what an object is. The memory is only read, so this works while the nodes run."""

from __future__ import annotations

import argparse

from teachable.cli.chosen_views import add_view_arguments, read_chosen_view, view_paths
from teachable.cli.options import add_memory_options, memory_and_settings
from teachable.cli.output import print_json, shown
from teachable.cli.records import record
from teachable.perception import Perception
from teachable.results import Recognition
from teachable.terminal.progress import progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_view_arguments(parser)
    add_memory_options(parser)


def run(args: argparse.Namespace) -> None:
    paths = view_paths(args)
    folder, settings = memory_and_settings(args, existing=True)
    with Perception(folder, settings, read_only=True) as perception:
        for path in progress(paths, "Asking"):
            chosen = read_chosen_view(path, args, settings.views)
            answer = perception.ask(chosen.view)
            if args.json:
                print_json({"source": chosen.source, **record(answer), "object_id": chosen.object_id})
            else:
                print(shown(f"{chosen.source}: {_in_words(answer)}"))


def _in_words(answer: Recognition) -> str:
    if answer.known:
        return f"{answer.label} (confidence {answer.confidence:.2f})"
    if answer.best_guess:
        return f"unknown (nearest: {answer.best_guess}, confidence {answer.confidence:.2f})"
    return "unknown (nothing has been taught)"
