"""What the commands print: text that is safe for a terminal, and JSON with the fields of the ROS messages."""

from __future__ import annotations

import json
import sys
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any

import numpy as np

from object_views import Box

DECIMALS = 5


def print_json(value: Any) -> None:
    print(json.dumps(value), flush=True)


def note(text: str) -> None:
    """Say something that is not part of the result."""
    print(text, file=sys.stderr)


def shown(text: str) -> str:
    """A label on one line, with nothing in it that a terminal would act on."""
    return "".join(
        repr(letter)[1:-1] if letter < " " or "\x7f" <= letter <= "\x9f" else letter for letter in text
    )


def record(result: Any) -> Any:
    """A result of the pipeline as plain dictionaries, lists, text and numbers."""
    if isinstance(result, np.ndarray):
        return record(_vector(result))
    if is_dataclass(result):
        names = [field.name for field in fields(result)] + [
            n for n in ("label", "view_id") if hasattr(result, n)
        ]
        plain = {
            name: getattr(result, name)
            for name in names
            if name not in ("view", "surface") and not name.startswith("_")
        }
        return record(_box_fields(plain.pop("box")) | plain if "box" in plain else plain)
    if hasattr(result, "_asdict"):
        return record(result._asdict())
    if isinstance(result, dict):
        return {name: record(value) for name, value in result.items()}
    if isinstance(result, list | tuple):
        return [record(item) for item in result]
    if isinstance(result, Enum):
        return result.name
    value = result.item() if hasattr(result, "item") else result
    return round(value, DECIMALS) if isinstance(value, float) else value


def _box_fields(box: Box) -> dict[str, Any]:
    return {"pose": {"position": box.center, "orientation": box.quaternion}, "size": box.size}


def _vector(values: np.ndarray) -> dict[str, float]:
    return dict(zip("xyzw", values, strict=False))
