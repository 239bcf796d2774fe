"""What the evaluations of the whole pipeline share."""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from teachable.cli.output import print_json
from teachable.config.settings import Settings
from teachable.evaluation.tables import Table
from teachable.perception import Perception


def add_robot_arguments(parser: argparse.ArgumentParser, folder: str) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help=folder)
    parser.add_argument("--settings", type=Path, metavar="FILE", help="a YAML file of the nodes' parameters")
    parser.add_argument("--json", action="store_true", help="print JSON")


@contextmanager
def new_robot(settings_file: Path | None, seed: int = 0) -> Iterator[Perception]:
    """A `Perception` on an empty memory, which is deleted afterwards."""
    settings = Settings.load(settings_file) if settings_file else Settings()
    with tempfile.TemporaryDirectory() as folder, Perception(folder, settings, seed=seed) as robot:
        yield robot


def share(count: float, total: float) -> float | None:
    return count / total if total else None


def print_table(table: Table, as_json: bool) -> None:
    if as_json:
        print_json(table.rows)
    else:
        table.show()
