"""Recognised objects as the map takes them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Protocol

import numpy as np

from object_map import Sighting
from object_views import Box


class SeenObject(Protocol):
    """A `RecognizedObject`, whose box is in the axes of its frame's points."""

    @property
    def id(self) -> int: ...
    @property
    def box(self) -> Box: ...
    @property
    def appearance_category_id(self) -> int: ...
    @property
    def appearance_confidence(self) -> float: ...
    @property
    def supported(self) -> bool: ...
    @property
    def truncated(self) -> bool: ...


def sighting_of(item: SeenObject, pose: np.ndarray, categories: Mapping[int, int]) -> Sighting:
    """Its category is by appearance alone, since the context's prior speaks against a misplaced thing."""
    return Sighting(
        item.id,
        item.box.transformed(pose[:3, :3], pose[:3, 3]),
        categories.get(item.appearance_category_id, 0),
        item.appearance_confidence,
        item.supported,
        item.truncated,
    )
