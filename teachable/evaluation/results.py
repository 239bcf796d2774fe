"""What the evaluations share: a robot with an empty memory, counts, and the table of a result."""

from __future__ import annotations

import argparse
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from teachable.cli.output import print_json, shown
from teachable.perception import Perception
from teachable_core.config.settings import Settings


def add_robot_arguments(parser: argparse.ArgumentParser, folder: str) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help=folder)
    parser.add_argument("--settings", type=Path, metavar="FILE", help="a YAML file of the nodes' parameters")
    parser.add_argument("--json", action="store_true", help="print JSON")


@contextmanager
def new_robot(settings_file: Path | None, seed: int = 0, **parameters: Any) -> Iterator[Perception]:
    """A `Perception` on an empty memory, which is deleted afterwards."""
    settings = Settings.load(settings_file) if settings_file else Settings()
    settings = replace(settings, nodes=replace(settings.nodes, **parameters))
    with tempfile.TemporaryDirectory() as folder, Perception(folder, settings, seed=seed) as robot:
        yield robot


class Tally(Counter[str]):
    def share(self, key: str, of: str) -> float | None:
        return self[key] / self[of] if self[of] else None

    def note_answer(self, truth: str, label: str, guess: str) -> None:
        self.update(
            questions=1, right=label == truth, wrong=label not in ("", truth), right_guess=guess == truth
        )

    def answers(self) -> dict[str, float | None]:
        shares = {key: self.share(key, "questions") for key in ("right", "wrong", "right_guess")}
        return {"questions": self["questions"], **shares}


@dataclass(frozen=True)
class Table:
    """Rows with the same keys, in which None is a figure that the data cannot give.

    Attributes:
        key: Its name in JSON, and that of its plot.
        curves_of: What the columns measure, if they are curves over the first.
    """

    key: str
    title: str
    rows: list[dict[str, Any]]
    curves_of: str = ""

    def show(self, as_json: bool = False) -> None:
        if as_json:
            print_json(self.rows)
            return
        if not sys.stdout.isatty():  # As Markdown.
            head, *rows = (
                f"| {' | '.join(map(_cell, cells))} |"
                for cells in (self.rows[0], *map(dict.values, self.rows))
            )
            print(shown(self.title), "", head, "|---" * len(self.rows[0]) + "|", *rows, "", sep="\n")
            return
        table = rich.table.Table(box=box.SIMPLE_HEAD)
        for column, value in self.rows[0].items():
            table.add_column(
                column, justify="left" if isinstance(value, str | list) else "right", overflow="fold"
            )
        for row in self.rows:
            table.add_row(*(Text(_cell(value)) for value in row.values()))
        Console().print(Text(shown(self.title), "bold"), table)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return "-" if value is None else shown(", ".join(value) if isinstance(value, list) else str(value))
