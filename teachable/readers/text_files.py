"""JSON, YAML, and tables of words."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import yaml

from teachable.readers.errors import ReadError

YAML_SUFFIXES = (".yaml", ".yml")


def read_mapping(path: Path, example: str) -> dict[Any, Any]:
    """Read a JSON object, or the first document of a YAML file."""
    is_yaml = path.suffix.lower() in YAML_SUFFIXES
    content = path.read_bytes()
    try:
        mapping = next(yaml.load_all(content, yaml.BaseLoader), None) if is_yaml else json.loads(content)
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        kind = "YAML" if is_yaml else "JSON"
        raise ReadError(path, f"not {kind} ({error}); it should look like {example}") from error
    if not isinstance(mapping, dict):
        raise ReadError(path, f"should be one {'mapping' if is_yaml else 'JSON object'}, such as {example}")
    return mapping


def read_rows(path: Path, columns: str) -> list[tuple[float, list[str]]]:
    """Read the lines of a TUM list, each as its timestamp and its other `columns`."""
    rows = []
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        if words := line.partition("#")[0].split():
            try:
                stamp = float(words[0])
            except ValueError:
                words = []
            if len(words) != len(columns.split()):
                expected = f"{columns!r} between spaces, in UTF-8"
                raise ReadError(path, f"line {number} should be {expected}, and is {line[:80]!r}")
            rows.append((stamp, words[1:]))
    if not rows:
        raise ReadError(path, f"lists nothing; each line should be {columns!r}")
    return rows
