"""Scenes as the protocols take them, and scores over their arrays."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from scipy import stats

from teachable.readers.scenes import LabelledScene

USUAL_ROOMS = (
    ("bedroom", "office", "bathroom", "kitchen", "classroom", "living_room", "library", "dining_area"),
    ("bedroom", "street", "bathroom", "kitchen", "living_room", "dining_room", "skyscraper", "highway"),
)
"""The categories that docs/results.md reports on, for SUN RGB-D and for ADE20K."""
TRAINING_SHARE = 0.68
"""The paper's 7,000 of 10,335."""
CORRUPTED_SHARE = 0.4
"""The paper's α."""
RHO = 0.5
"""The paper's weight of the two entropies."""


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


def model_entropy(activity: np.ndarray, profiles: np.ndarray) -> float:
    """Eq. 10 of Doğan et al. for one layer, in nats.

    Args:
        activity: (N, H) how strongly each scene activates each context; normalised, it is P(c | s).
        profiles: (H, V) how likely each object is in each context; normalised, it is P(o | c).
    """
    given_scene = (activity + 1e-12) / (activity + 1e-12).sum(axis=1, keepdims=True)
    objects_given_context = given_scene.mean(axis=0) @ stats.entropy(profiles + 1e-12, axis=1)
    return float(RHO * objects_given_context + (1 - RHO) * stats.entropy(given_scene, axis=1).mean())


def corrupt(vectors: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Choose a share α of the labels, and flip each with probability 0.5. Returns result and choice."""
    chosen = random.random(vectors.shape).argsort(axis=1) < max(1, round(CORRUPTED_SHARE * vectors.shape[1]))
    return np.where(chosen & (random.random(vectors.shape) < 0.5), 1 - vectors, vectors), chosen


def reconstruction_scores(
    true: np.ndarray, corrupted: np.ndarray, chosen: np.ndarray, reconstructed: np.ndarray
) -> dict[str, float]:
    """Eq. 11 to 14 of Doğan et al., from (N, V) arrays of 0 and 1. `chosen` marks the corrupted part."""
    wrong = true != reconstructed
    dimensions, flips = int(chosen.sum()), max(int((true != corrupted).sum()), 1)
    in_part, in_all = int(wrong[chosen].sum()), int(wrong.sum())
    return {
        "CDk": 1 - in_part / dimensions,
        "CDak": 1 - in_part / flips,
        "CD": 1 - in_all / dimensions,
        "CDa": 1 - in_all / flips,
    }


def hidden_object_recall(vectors: np.ndarray, rank: Callable[[np.ndarray], np.ndarray]) -> float | None:
    """Hide each object in turn, and return how often it is among the five best guesses, averaged by scene.

    `rank` scores each label for each of some (N, V) scenes. None if no scene has two objects.
    """
    vectors = vectors[vectors.sum(axis=1) > 1]
    if not len(vectors):
        return None
    scene, hidden = np.nonzero(vectors)
    shown = vectors[scene]
    shown[np.arange(len(scene)), hidden] = 0
    scores = np.where(shown > 0, -np.inf, rank(shown))
    best = np.argsort(-scores, axis=1, kind="stable")[:, :5]
    found = (best == hidden[:, None]) & np.isfinite(np.take_along_axis(scores, best, axis=1))
    return float(np.average(found.any(axis=1), weights=1 / vectors.sum(axis=1)[scene]))
