"""Scenes in JSON Lines, such as `{"id": "1", "category": "kitchen", "objects": ["mug", "kettle"]}`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import NamedTuple

from teachable.readers.files import read_text
from teachable_core.config.limits import clean_label
from teachable_core.errors import RequestError

EXAMPLE = '{"category": "kitchen", "objects": ["mug", "kettle"]}'


class LabelledScene(NamedTuple):
    """The distinct objects of a scene. `id` and `category` are empty where the file gives none."""

    id: str
    category: str
    objects: tuple[str, ...]


def read_scenes(path: str | Path) -> list[LabelledScene]:
    """Read one scene from each line that is not blank. A bare list is taken for a scene's objects.

    Raises:
        ValueError: The file holds something else; the message names the line.
    """
    lines = enumerate(read_text(Path(path)).split("\n"), 1)
    return [_parse(line, f"{path}, line {number}") for number, line in lines if line.strip()]


def _parse(line: str, where: str) -> LabelledScene:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        cause = f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
        raise ValueError(f"{where} is not JSON: {cause}. Write one scene a line, as in {EXAMPLE}") from None
    if isinstance(record, list):
        record = {"objects": record}
    if not isinstance(record, dict) or not isinstance(record.get("objects"), list):
        raise ValueError(f'{where} has no list named "objects". Write one scene a line, as in {EXAMPLE}')
    identity, category = (
        "" if record.get(key) in (None, "") else _text(record[key], key, where) for key in ("id", "category")
    )
    objects = dict.fromkeys(_text(label, "object", where) for label in record["objects"])
    return LabelledScene(identity, category, tuple(objects))


def _text(value: object, field: str, where: str) -> str:
    """Whole numbers pass too: detectors often write class numbers."""
    if type(value) not in (str, int):
        raise ValueError(
            f"{where}: the {field} {value!r:.60} is not text. Write one scene a line, as in {EXAMPLE}"
        )
    try:
        return clean_label(str(value), field)
    except RequestError as error:
        raise ValueError(f"{where}: {error}") from None
