"""What the commands print."""

from __future__ import annotations

import json
import sys
from typing import Any


def print_json(record: Any) -> None:
    print(json.dumps(record), flush=True)


def note(text: str) -> None:
    """Say something that is not part of the result."""
    print(text, file=sys.stderr)


def shown(text: str) -> str:
    """A label on one line, with nothing in it that a terminal would act on."""
    return "".join(
        repr(letter)[1:-1] if letter < " " or "\x7f" <= letter <= "\x9f" else letter for letter in text
    )


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"
