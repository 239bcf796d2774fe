"""Labelled views that are read when they are needed."""

from __future__ import annotations

from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from codebook_learner import Answer
from object_views import View
from teachable.readers import find_labelled_views, read_view

CACHED_VIEWS = 4000
"""Of at most 80 kB each."""


class Learner(Protocol):
    """All that a protocol may do with a learner."""

    def teach(self, label: str, view: View) -> None: ...
    def correct(self, label: str, view: View) -> None: ...
    def ask(self, view: View) -> Answer: ...


class Dataset:
    """The views of a folder, labelled by category or else by object.

    Attributes:
        objects: For each label, the files of each of its objects.
    """

    def __init__(self, folder: Path, by_object: bool = False) -> None:
        files = defaultdict(list)
        for category, instance, path in find_labelled_views(folder):
            files[category, instance].append(path)
        self.objects: dict[str, list[list[Path]]] = {}
        for (category, instance), paths in files.items():
            self.objects.setdefault(f"{category}/{instance}" if by_object else category, []).append(paths)
        if len(self.objects) < 2:
            raise ValueError(f"{folder} has only the label {next(iter(self.objects))!r}; two are needed")
        self.labels = list(self.objects)
        self.read = lru_cache(CACHED_VIEWS)(_read_thinned)

    def paths(self, label: str) -> list[Path]:
        """The files of all of a label's objects."""
        return [path for paths in self.objects[label] for path in paths]


def _read_thinned(path: Path) -> View:
    return read_view(path).thinned()
