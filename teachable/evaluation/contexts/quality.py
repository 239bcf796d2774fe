"""Protocols that ask whether contexts mean something, and whether they help."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

from context_learner import Context
from teachable.evaluation.contexts.array_learner import ArrayLearner
from teachable.evaluation.contexts.baselines import Ease, Popularity
from teachable.evaluation.contexts.dataset import Scenes, hidden_object_recall
from teachable.evaluation.results import Table
from teachable_core.progress import progress

FEW_SCENES = 20
MORE_PASSES = 9
DROPPED = 0.1
"""The short run has this many scenes a room. The long one has more passes, with missed detections."""
Figures = dict[str, dict[str, list[float | None]]]
"""The value from each seed, by measure and method."""
RARE = 0.03
KNOWN_CATEGORY = 20
"""An object is foreign to a category if it is in less than this share of its scenes, given this many."""


def rooms(scenes: Scenes, seeds: int) -> list[Table]:
    """Compare the contexts with the categories, and count them after revisits and on noise."""
    figures: Figures = {}
    for title, seed in progress([(t, s) for t in ("default", "iRBM") for s in range(seeds)], "Rooms"):
        for measure, value in _room_figures(scenes, title, seed):
            figures.setdefault(measure, {}).setdefault(title, []).append(value)
    rows = [
        {"measure": measure, "method": title, **_summary(values)}
        for measure, by_title in figures.items()
        for title, values in by_title.items()
    ]
    names = ", ".join(dict.fromkeys(scenes.categories)) or "no categories"
    return [Table("rooms", f"Rooms: {len(scenes.vectors)} scenes ({names}), {seeds} seeds", rows)]


def _room_figures(scenes: Scenes, title: str, seed: int) -> Iterator[tuple[str, float | None]]:
    random, vectors = np.random.default_rng(seed), scenes.vectors
    names, room = np.unique(scenes.categories, return_inverse=True)

    def learned(lessons: np.ndarray) -> ArrayLearner:
        subject = ArrayLearner(title, len(scenes.labels), seed)
        subject.learn(lessons)
        return subject

    def agreement(subject: ArrayLearner, chosen: np.ndarray) -> float | None:
        if len(names) < 2:
            return None
        return float(normalized_mutual_info_score(room[chosen], subject.context_ids(vectors[chosen])))

    shuffled = random.permutation(len(vectors))
    by_room = shuffled[np.argsort(random.permutation(len(names))[room[shuffled]], kind="stable")]
    few = random.permutation(np.hstack([np.flatnonzero(room == k)[:FEW_SCENES] for k in range(len(names))]))
    subject = learned(vectors[shuffled])
    yield "NMI, shuffled", agreement(subject, shuffled)
    yield "NMI, room by room", agreement(learned(vectors[by_room]), by_room)
    yield f"NMI, {FEW_SCENES} scenes a room", agreement(learned(vectors[few]), few)
    finest = subject.sizes()[0]
    yield "Finest contexts", finest
    for _ in range(MORE_PASSES):
        subject.learn(random.permutation(vectors) * (random.random(vectors.shape) >= DROPPED))
    yield f"Times as many after {MORE_PASSES} more passes", subject.sizes()[0] / finest
    yield "Finest contexts on noise", learned(random.permuted(vectors, axis=0)).sizes()[0]


def hidden(scenes: Scenes, seeds: int) -> list[Table]:
    """Guess a hidden object, after learning from other scenes."""
    rows = _recalls([scenes.split(seed) for seed in range(seeds)], ("default", "iRBM", "diBM"))
    return [Table("hidden", f"Hidden object, recall@5: {len(scenes.vectors)} scenes, {seeds} seeds", rows)]


def depth(scenes: Scenes, seeds: int) -> list[Table]:
    """Guess a hidden object after a few scenes of each room, with all hidden layers and with one."""

    def split(seed: int, first: bool) -> tuple[np.ndarray, np.ndarray]:
        random = np.random.default_rng(seed)
        by_room = [np.flatnonzero(scenes.categories == room) for room in dict.fromkeys(scenes.categories)]
        few = np.hstack([(rows if first else random.permutation(rows))[:FEW_SCENES] for rows in by_room])
        return scenes.vectors[random.permutation(few)], np.delete(scenes.vectors, few, axis=0)

    rows = [
        {"learned": f"{which} {FEW_SCENES}", **row}
        for which in ("first", "random")
        for row in _recalls([split(seed, which == "first") for seed in range(seeds)], ("default", "flat"))
    ]
    return [Table("depth", f"Hidden object, recall@5, from {FEW_SCENES} scenes a room: {seeds} seeds", rows)]


def _recalls(splits: list[tuple[np.ndarray, np.ndarray]], titles: tuple[str, ...]) -> list[dict[str, Any]]:
    """Return a row for each method and baseline, given each seed's scenes to learn and to ask about."""
    recalls: dict[str, list[float | None]] = {}
    for seed, (lessons, tests) in progress(list(enumerate(splits)), "Hidden objects"):
        ranks: dict[str, Callable[[np.ndarray], np.ndarray]] = {}
        for title in titles:
            subject = ArrayLearner(title, lessons.shape[1], seed)
            subject.learn(lessons)
            ranks[title] = subject.expected
        ranks.update(EASE=Ease(lessons).reconstruct, popularity=Popularity(lessons).reconstruct)
        for title, rank in ranks.items():
            recalls.setdefault(title, []).append(hidden_object_recall(tests, rank))
    return [{"method": title, **_summary(values)} for title, values in recalls.items()]


def _summary(values: list[float | None]) -> dict[str, float | None]:
    known = [float(value) for value in values if value is not None]
    mean = sum(known) / len(known) if known else None
    return {"mean": mean, "least": min(known, default=None), "most": max(known, default=None)}


def tree(scenes: Scenes) -> list[Table]:
    """Show the default's contexts from general to specific, each with the categories of its scenes."""
    subject = ArrayLearner("default", len(scenes.labels), 0)
    subject.learn(scenes.shuffled(0))
    contexts = subject.learner.contexts()
    parents = {context.id: context.parent for context in contexts}
    categories: dict[int, Counter[str]] = {context.id: Counter() for context in contexts}
    unit: int | None
    for unit, category in zip(subject.context_ids(scenes.vectors), scenes.categories, strict=True):
        while unit and category:
            categories[unit][category] += 1
            unit = parents[unit]

    def branch(context: Context, depth: int) -> Iterator[dict[str, Any]]:
        yield {
            "context": "  " * depth
            + ", ".join(scenes.labels[int(label)] for label, _ in context.objects[:3]),
            "id": context.id,
            "parent": context.parent,
            "layer": context.layer,
            "scenes": context.scenes,
            "categories": [f"{name} {count}" for name, count in categories[context.id].most_common(3)],
        }
        for child in contexts:
            if child.parent == context.id:
                yield from branch(child, depth + 1)

    rows = [row for context in contexts if context.parent is None for row in branch(context, 0)]
    return [Table("tree", "The default's contexts", rows)]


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
