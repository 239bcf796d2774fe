"""A team's list of objects and their categories."""

from __future__ import annotations

import csv
from collections import defaultdict
from pathlib import Path
from unicodedata import normalize

from teachable.readers.files import YAML_SUFFIXES, ReadError, read_mapping, read_text

_EXAMPLE = "`drink: [cola, milk]`"
_HEADINGS = ("object", "name", "label", "item"), ("category", "group", "class", "kind")


def read_groups(path: Path) -> dict[str, list[str]]:
    """Read YAML such as `drink: [cola, milk]`, or a CSV file with the columns object and category."""
    text = read_text(path)
    if path.suffix.lower() not in YAML_SUFFIXES:
        return _from_table(path, normalize("NFC", text))
    groups = read_mapping(path, _EXAMPLE)
    for name, members in groups.items():
        if not (isinstance(members, list) and all(isinstance(member, str) for member in members)):
            raise ReadError(path, f"{name!r} should have a list of labels, as in {_EXAMPLE}")
    return groups


def _from_table(path: Path, text: str) -> dict[str, list[str]]:
    for delimiter in ",;\t":
        try:
            rows = [
                [cell.strip() for cell in row]
                for row in csv.reader(text.splitlines(True), delimiter=delimiter)
            ]
        except csv.Error as error:
            raise ReadError(path, f"not CSV ({error})") from error
        for start, heading in enumerate(rows):
            found = [[at for at, cell in enumerate(heading) if cell.lower() in words] for words in _HEADINGS]
            if all(found):
                return _grouped(
                    path, [row for row in rows[start:] if row != heading], found[0][0], found[1][0]
                )
    raise ReadError(path, "needs a line that names the columns, such as `object,category`")


def _grouped(path: Path, rows: list[list[str]], label_column: int, group_column: int) -> dict[str, list[str]]:
    groups, spellings = defaultdict(list), dict[str, str]()
    for row in filter(any, rows):
        label, group = ("".join(row[at : at + 1]) for at in (label_column, group_column))
        if not (label and group):
            raise ReadError(path, f"the row {row} needs both an object and a category")
        if group != (first := spellings.setdefault(normalize("NFKC", group).casefold().rstrip("."), group)):
            raise ReadError(path, f"has the categories {first!r} and {group!r}; spell them alike")
        groups[group].append(label)
    if not groups:
        raise ReadError(path, "lists no object")
    return dict(groups)
