"""Progress bars for long work."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress

Item = TypeVar("Item")

_showing: list[Progress] = []


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items`, with a bar on standard error if that is a terminal and shows no other bar."""
    console = Console(stderr=True)
    if _showing or not console.is_terminal:
        yield from items
        return
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        _showing.append(bar)
        try:
            yield from bar.track(items, total=total, description=description)
        finally:
            _showing.pop()
