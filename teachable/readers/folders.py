"""Folder listings in the order that people expect."""

from __future__ import annotations

import re
from pathlib import Path


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts "frame2" before "frame10"."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def entries(folder: Path) -> list[Path]:
    """What is in a folder, in natural order, without hidden files such as macOS's "._" copies."""
    visible = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted(visible, key=lambda path: natural_order(path.name))
