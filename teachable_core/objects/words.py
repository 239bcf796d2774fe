"""Chooses which views the codebook learns from, and keeps it on disk."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np

from codebook_learner import ObjectSettings
from codebook_learner.codebook.encoder import check_cues
from codebook_learner.codebook.mixture import Codebook, Mixture
from codebook_learner.codebook.online import CodebookLearner
from codebook_learner.features.cues import VERSION
from object_views import View
from object_views.cameras import IDS_PER_CAMERA
from teachable_core.errors import DamagedError
from teachable_core.memory.database import Arrays, Database
from teachable_core.memory.folder import CODEBOOK_FILE
from teachable_core.memory.records import CategoryTable
from teachable_core.seeing.comparing import ViewFingerprint

_VIEWS_PER_LOOK = 2
_Words = TypeVar("_Words")
_MOMENTS = ("weights", "means", "covariances")
_VERSION_KEY = "features_version"
_UNSTATED_VERSION = 4  # Format 1 did not store it.


class StoredCodebook:
    """Learns from each lesson once, and from an object in sight only while it is new or looks different."""

    def __init__(self, folder: Path, settings: ObjectSettings, *, seed: int = 0, read_only: bool = False):
        self.database = Database(folder / CODEBOOK_FILE, read_only=read_only)
        self._state_name = f"learner/{settings.method}"
        self._progress_name = f"last_lessons/{settings.method}"
        with self.database.closed_on_error():
            stored = load_words(
                self.database,
                self._state_name,
                lambda state: CodebookLearner.from_state(state, settings, seed),
            )
            progress = {}
            with suppress(DamagedError):
                progress = dict(self.database.load(self._progress_name) or {}) if stored else {}
        self._learner = stored or CodebookLearner(settings, seed)
        self._last_lessons = {memory_id: int(number) for memory_id, number in progress.items()}
        self._fingerprints: dict[int, ViewFingerprint] = {}
        self._published: Codebook | None = None
        self.views_learned = self._views_saved = 0

    def close(self) -> None:
        self.database.close()

    @property
    def codebook(self) -> Codebook | None:
        return self._learner.codebook

    def publish(self, receiver: Callable[[Codebook], None]) -> None:
        """Hand on and store the codebook, if it is new."""
        if self.codebook and self.codebook is not self._published:
            self._published = self.codebook
            receiver(self.codebook)
            self.save()

    def last_lesson(self, table: CategoryTable) -> int:
        """Return the number of the last lesson learned from. A restored backup takes that back with it."""
        if self._last_lessons.get(table.memory_id, 0) > table.last_lesson:
            self._last_lessons[table.memory_id] = table.last_lesson
        return self._last_lessons.get(table.memory_id, 0)

    def learn_lesson(self, memory_id: str, number: int, view: View) -> None:
        self._last_lessons[memory_id] = number
        self._learn(view, taught=True)

    def look(self, views: Mapping[int, View], camera_number: int = 0) -> None:
        """Learn from a few of the objects that a camera sees, new ones first."""
        self._fingerprints = {
            key: fingerprint
            for key, fingerprint in self._fingerprints.items()
            if key in views or key // IDS_PER_CAMERA != camera_number
        }
        fingerprints = {key: ViewFingerprint.of(view) for key, view in views.items()}
        new = [key for key in views if key not in self._fingerprints]
        changed = [
            key
            for key, fingerprint in self._fingerprints.items()
            if key in views and fingerprints[key].differs_from(fingerprint)
        ]
        for key in (new + changed)[:_VIEWS_PER_LOOK]:
            self._fingerprints.pop(key, None)  # To the back of the queue.
            self._fingerprints[key] = fingerprints[key]
            self._learn(views[key], taught=False)

    def save(self) -> None:
        if self._views_saved != self.views_learned and not self.database.write_refusal:
            self.database.save(
                {self._state_name: versioned(self._learner.state()), self._progress_name: self._last_lessons}
            )
            self._views_saved = self.views_learned

    def _learn(self, view: View, *, taught: bool) -> None:
        self.views_learned += 1
        self._learner.observe(view, taught=taught)


def versioned(arrays: Arrays) -> Arrays:
    """Add the version of the features that the words in `arrays` describe."""
    return {**arrays, _VERSION_KEY: VERSION}


def load_words(database: Database, name: str, restore: Callable[[Arrays], _Words]) -> _Words | None:
    """Restore a `versioned` state. None if it is missing, damaged, or of other features."""
    logger = logging.getLogger(__name__)
    try:
        stored = database.load(name)
    except DamagedError:
        logger.warning(f"The words in {database.path} are damaged. They are learned again from the lessons.")
        return None
    if stored is None:
        return None
    arrays = dict(stored)
    if arrays.pop(_VERSION_KEY, _UNSTATED_VERSION) == VERSION:
        with suppress(KeyError, ValueError):
            return restore(arrays)
    logger.info(f"The words in {database.path} are of other features. They are learned again.")
    return None


def codebook_arrays(codebook: Codebook) -> Arrays:
    arrays = {"cues": np.array(list(codebook.mixtures))}
    for cue, mixture in codebook.mixtures.items():
        arrays |= {f"{cue}.{moment}": getattr(mixture, moment) for moment in _MOMENTS}
    return versioned(arrays)


def codebook_from(arrays: Arrays, method: str) -> Codebook:
    cues = arrays["cues"].tolist()
    codebook = Codebook({cue: Mixture(*(arrays[f"{cue}.{moment}"] for moment in _MOMENTS)) for cue in cues})
    check_cues(codebook, method)
    return codebook
