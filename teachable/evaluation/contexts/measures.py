"""The scores, each over plain arrays."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.stats import entropy

CORRUPTED_SHARE = 0.4
"""The paper's α."""

RHO = 0.5
"""The paper's weight of the two entropies."""


def model_entropy(activity: np.ndarray, profiles: np.ndarray) -> float:
    """Eq. 10 of Doğan et al. for one layer, in nats.

    Args:
        activity: (N, H) how strongly each scene activates each context; normalised, it is P(c | s).
        profiles: (H, V) how likely each object is in each context; normalised, it is P(o | c).
    """
    given_scene = (activity + 1e-12) / (activity + 1e-12).sum(axis=1, keepdims=True)
    objects_given_context = given_scene.mean(axis=0) @ entropy(profiles + 1e-12, axis=1)
    return float(RHO * objects_given_context + (1 - RHO) * entropy(given_scene, axis=1).mean())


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
