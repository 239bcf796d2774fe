"""Scenes as the protocols take them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from teachable.readers.scenes import LabelledScene

USUAL_ROOMS = (
    ("bedroom", "office", "bathroom", "kitchen", "classroom", "living_room", "library", "dining_area"),
    ("bedroom", "street", "bathroom", "kitchen", "living_room", "dining_room", "skyscraper", "highway"),
)
"""The categories that docs/contexts.md reports on, for SUN RGB-D and for ADE20K."""

TRAINING_SHARE = 0.68
"""The paper's 7,000 of 10,335."""


class Scenes:
    """N scenes over V labels.

    Attributes:
        labels: In the order in which they first appear.
        vectors: (N, V) float32 of 0 and 1.
        categories: (N,) text.
    """

    def __init__(self, scenes: Sequence[LabelledScene]) -> None:
        self.labels = list(dict.fromkeys(label for scene in scenes for label in scene.objects))
        self.categories = np.array([scene.category for scene in scenes])
        self.vectors = np.zeros((len(scenes), len(self.labels)), np.float32)
        columns = {label: column for column, label in enumerate(self.labels)}
        for vector, scene in zip(self.vectors, scenes, strict=True):
            vector[[columns[label] for label in scene.objects]] = 1

    def shuffled(self, seed: int) -> np.ndarray:
        return np.asarray(np.random.default_rng(seed).permutation(self.vectors))

    def split(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Return random scenes to learn from, and the others."""
        learned, held_back = self.split_rows(seed)
        return self.vectors[learned], self.vectors[held_back]

    def split_rows(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        rows = np.random.default_rng(seed).permutation(len(self.vectors))
        cut = int(TRAINING_SHARE * len(rows))
        return rows[:cut], rows[cut:]


def choose_rooms(
    scenes: Sequence[LabelledScene], categories: Sequence[str] | None, each: int
) -> list[LabelledScene]:
    """Return the first scenes of some categories; all scenes, if none has a category."""
    counts = Counter(scene.category for scene in scenes if scene.category)
    commonest = [category for category, _ in counts.most_common(8)]
    if categories is None:
        if not counts:
            return list(scenes)
        usual = [rooms for rooms in USUAL_ROOMS if all(counts[room] >= 20 for room in rooms)]
        categories = usual[0] if usual else commonest
    for category in categories:
        if category not in counts:
            raise ValueError(f"no scene has the category {category!r}; the commonest are {commonest}")
    return [
        scene
        for category in dict.fromkeys(categories)
        for scene in [scene for scene in scenes if scene.category == category][:each]
    ]
