"""Put one foreign object into each held-back scene, and count how well it is told from the others."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from teachable.evaluation.contexts.array_learner import ArrayLearner
from teachable.evaluation.contexts.baselines import Ease, Popularity
from teachable.evaluation.contexts.dataset import Scenes
from teachable.evaluation.tables import Table
from teachable.terminal.progress import progress

RARE = 0.03
KNOWN_CATEGORY = 20
"""An object is foreign to a category if it is in less than this share of its scenes, given this many."""


def foreign(scenes: Scenes, seeds: int) -> list[Table]:
    """Score `out_of_place`. A scene's own objects all count as in place, however odd they are."""
    figures: dict[tuple[str, str], list[list[float]]] = {}
    for seed in progress(range(seeds), "Foreign objects"):
        learned, held_back = scenes.split_rows(seed)
        lessons, held_back = scenes.vectors[learned], held_back[scenes.vectors[held_back].sum(axis=1) > 1]
        subject = ArrayLearner("default", len(scenes.labels), seed)
        subject.learn(lessons)
        for kind, odds in (("from elsewhere", from_elsewhere(scenes)), ("any", np.ones_like(scenes.vectors))):
            choices = odds[held_back] * lessons.any(axis=0)
            tests, truth = with_one_more(scenes.vectors[held_back], choices, np.random.default_rng(seed))
            for method, flags in _flags(subject, lessons, tests, truth) if len(tests) else ():
                figures.setdefault((kind, method), []).append(precision_recall_f1(flags, truth))
    rows = [
        {"object": kind, "method": method}
        | dict(zip(("precision", "recall", "F1"), np.mean(values, axis=0).tolist(), strict=True))
        for (kind, method), values in figures.items()
    ]
    return [Table("foreign", f"One foreign object: {len(scenes.vectors)} scenes, {seeds} seeds", rows)]


def from_elsewhere(scenes: Scenes) -> np.ndarray:
    """Return (N, V): how common each label is in other categories, if it is rare in the scene's own."""
    odds = np.zeros_like(scenes.vectors)
    for category in set(scenes.categories) - {""}:
        inside = scenes.categories == category
        if inside.sum() >= KNOWN_CATEGORY:
            odds[inside] = scenes.vectors[~inside].sum(axis=0) * (scenes.vectors[inside].mean(axis=0) < RARE)
    return odds


def with_one_more(
    vectors: np.ndarray, odds: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Add an absent label, drawn by (N, V) odds, to each scene that can take one. Also returns its mask."""
    odds = odds * (1 - vectors)
    vectors, odds = vectors[odds.any(axis=1)], odds[odds.any(axis=1)]
    added = np.arange(odds.shape[1]) == (odds / random.exponential(size=odds.shape)).argmax(axis=1)[:, None]
    return vectors + added, added


def _flags(
    subject: ArrayLearner, lessons: np.ndarray, tests: np.ndarray, truth: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    """The baselines have no threshold, so each gets two in hindsight: the best, and the default's count."""
    ours = subject.out_of_place(tests)
    yield "default", ours
    for title, baseline in (("EASE", Ease(lessons)), ("popularity", Popularity(lessons))):
        fit = fit_in_turn(tests, baseline.reconstruct)
        order = np.argsort(fit, axis=None, kind="stable")[: np.count_nonzero(tests)]
        ascending, hits = fit.ravel()[order], truth.ravel()[order].cumsum()
        flagged = np.searchsorted(ascending, ascending, "right")
        yield (
            f"{title}, best threshold",
            fit <= ascending[(hits[flagged - 1] / (flagged + truth.sum())).argmax()],
        )
        yield f"{title}, as many flags", fit <= ascending[max(ours.sum() - 1, 0)]


def fit_in_turn(vectors: np.ndarray, score: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Return (N, V): the threshold at which each object is flagged, if the oddest is set aside each time.

    That is how the default judges. `score` must not use a label to predict itself.
    """
    shown, fit, reached = vectors.copy(), np.full(vectors.shape, np.inf), np.full(len(vectors), -np.inf)
    while len(rows := np.flatnonzero(shown.sum(axis=1) > 1)):
        scores = np.where(shown[rows] > 0, score(shown[rows]), np.inf)
        oddest = rows, scores.argmin(axis=1)
        fit[oddest] = reached[rows] = np.maximum(reached[rows], scores.min(axis=1))
        shown[oddest] = 0
    return fit


def precision_recall_f1(flags: np.ndarray, truth: np.ndarray) -> list[float]:
    hits, flagged, foreigners = (int(mask.sum()) for mask in (flags & truth, flags, truth))
    return [hits / max(flagged, 1), hits / foreigners, 2 * hits / (flagged + foreigners)]
