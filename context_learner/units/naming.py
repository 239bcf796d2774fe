"""Names for contexts that nobody has named."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

NAME_OBJECTS = 3
"""Enough to tell rooms apart, and short enough for a marker."""

STILL_TELLING = 0.5
"""An object stays in a name while it is this share as telling as the best one outside the name."""


def default_name(labels: Iterable[str]) -> str:
    """Name a context after its objects, given with the most telling first."""
    return ", ".join(islice(labels, NAME_OBJECTS))


def most_telling(here: np.ndarray, anywhere: np.ndarray, count: int) -> np.ndarray:
    """Pick up to `count` labels that are common in a context and rare outside it.

    Args:
        here: (V,) probability of each label in the context.
        anywhere: (V,) its mean over the finest contexts.
    """
    common = np.flatnonzero(here >= 0.2 * here.max())
    return common[np.argsort(-_telling(here, anywhere)[common], kind="stable")][:count]


def revised_name(name: Sequence[int], here: np.ndarray, anywhere: np.ndarray) -> list[int]:
    """Return the labels to call a context after: those of `name` that still tell, then the best others."""
    others = [label for label in most_telling(here, anywhere, 2 * NAME_OBJECTS).tolist() if label not in name]
    scores = _telling(here, anywhere)
    needed = STILL_TELLING * scores[others[0]] if others else 0
    return [*(label for label in name if scores[label] >= needed), *others][:NAME_OBJECTS]


def _telling(here: np.ndarray, anywhere: np.ndarray) -> np.ndarray:
    """P(label | context) × P(context | label), with all contexts taken as equally likely."""
    return np.asarray(here * here / (anywhere + 1e-9))
