"""Teach every view in FOLDER/LABEL/ and FOLDER/LABEL/OBJECT/."""

from __future__ import annotations

import argparse
from pathlib import Path

from teachable.cli.options import add_memory_options, memory_and_settings
from teachable.cli.output import counted
from teachable.perception import Perception
from teachable.readers import find_labelled_views, read_view
from teachable.terminal.progress import progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    add_memory_options(parser)


def run(args: argparse.Namespace) -> None:
    found = find_labelled_views(args.folder)
    with Perception(*memory_and_settings(args)) as perception:
        labels = {
            perception.teach(label, read_view(path)).label for label, _, path in progress(found, "Teaching")
        }
    print(f"Taught {counted(len(found), 'view')} under {counted(len(labels), 'label')}.")
