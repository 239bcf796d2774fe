"""The map's answers as sentences."""

from __future__ import annotations

import numpy as np

from teachable.places.results import MapEntry, MisplacedEntry


def describe_place(entry: MapEntry) -> str:
    verb = "is in sight" if entry.in_sight else "was last seen"
    return f"{entry.label!r} {verb} at {_position(entry.box.center)}."


def describe_misplaced(entry: MisplacedEntry) -> str:
    start = f"{entry.label!r} at {_position(entry.box.center)}"
    if entry.new_here:
        return f"{start} is new here."
    parts = [f"in {entry.belongs_in_name!r}"] if entry.belongs_in else []
    parts += [] if entry.home is None else [f"at {_position(entry.home)}"]
    return f"{start} belongs {', '.join(parts) or 'elsewhere'}."


def _position(point: np.ndarray) -> str:
    return f"({', '.join(f'{round(value, 2) + 0:.2f}' for value in point.tolist())})"
