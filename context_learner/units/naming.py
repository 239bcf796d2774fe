"""Names for contexts that nobody has named."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

import numpy as np

NAME_OBJECTS = 3
"""Enough to tell rooms apart, and short enough for a marker."""


def default_name(labels: Iterable[str]) -> str:
    """Name a context after its objects, given with the most telling first."""
    return ", ".join(islice(labels, NAME_OBJECTS))


def most_telling(here: np.ndarray, anywhere: np.ndarray, count: int) -> np.ndarray:
    """Pick up to `count` labels that are common in a context and rare outside it.

    The score is P(label | context) × P(context | label), with all contexts taken as equally likely.

    Args:
        here: (V,) probability of each label in the context.
        anywhere: (V,) its mean over the finest contexts.
    """
    order = np.argsort(-here * here / (anywhere + 1e-9), kind="stable")
    return order[here[order] >= 0.2 * here.max()][:count]
