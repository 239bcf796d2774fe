"""The result of a protocol."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from teachable.cli.output import shown

PIPED_WIDTH = 160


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

    def show(self) -> None:
        table = rich.table.Table(box=box.SIMPLE_HEAD)
        for column, value in self.rows[0].items():
            table.add_column(
                column, justify="left" if isinstance(value, str | list) else "right", overflow="fold"
            )
        for row in self.rows:
            table.add_row(*(Text(_cell(value)) for value in row.values()))
        console = Console(width=None if Console().is_terminal else PIPED_WIDTH)
        console.print(Text(shown(self.title), "bold"), table)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return "-" if value is None else shown(", ".join(value) if isinstance(value, list) else str(value))
