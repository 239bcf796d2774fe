"""Stored visual words. They are derived from views, so ones that no longer fit are learned again."""

from __future__ import annotations

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import numpy as np

from codebook_learner import features
from codebook_learner.codebook import Codebook
from codebook_learner.codebook.encoder import check_cues
from codebook_learner.codebook.mixture import Mixture
from teachable.errors import DamagedError
from teachable.memory.database import Database
from teachable.memory.packing import Arrays

_Words = TypeVar("_Words")
_MOMENTS = ("weights", "means", "covariances")
_VERSION_KEY = "features_version"
_UNSTATED_VERSION = 4  # Format 1 did not store it.


def versioned(arrays: Arrays) -> Arrays:
    """Add the version of the features that the words in `arrays` describe."""
    return {**arrays, _VERSION_KEY: features.VERSION}


def load_words(database: Database, name: str, restore: Callable[[Arrays], _Words]) -> _Words | None:
    """Restore a `versioned` state. None if it is missing, damaged, or of other features."""
    try:
        stored = database.load(name)
    except DamagedError:
        stored = {}
    if stored is None:
        return None
    arrays = dict(stored)
    if arrays.pop(_VERSION_KEY, _UNSTATED_VERSION) == features.VERSION:
        with suppress(KeyError, ValueError):
            return restore(arrays)
    logging.getLogger(__name__).warning(
        f"The words in {database.path} are damaged or of other features. They are learned again."
    )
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
