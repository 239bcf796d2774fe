"""Fits the classifiers that merge fragments and choose among regions, on the trained network's maps."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from object_views.segmentation.fragments import find_fragments
from object_views.segmentation.grouping import merge
from object_views.segmentation.measures import CELLS, Pairs, Regions
from object_views.segmentation.network import predict
from training import draws
from training.pictures import Pictures
from training.rendering import SIDE
from training.samples import Window, sensed_window
from training.scenery.solids import Role

HIDDEN, EPOCHS, BATCH = 96, 12, 512
WHOLE_F = 0.45, 0.8
"""A region's target rises from 0 to 1 between these overlaps with a true thing."""

OTHERS = 0.3
"""The weight of regions that the merging did not end with."""


class Examples(NamedTuple):
    measures: np.ndarray
    targets: np.ndarray
    weights: np.ndarray


def fit_classifiers(pictures: Pictures, count: int, path: Path) -> None:
    """Learn from `count` pictures. The first third is merged by the truth, the rest by what that taught."""
    torch.manual_seed(0)
    pairs: list[Examples] = []
    regions: list[Examples] = []
    same = None
    for number in range(count):
        if number == count // 3:
            same, regions = _fitted(pairs), []
        draws.seed(2_000_000 + number)
        regions += _examples(sensed_window(pictures.draw(), SIDE), same, pairs.append)
    models = {"same": _fitted(pairs), "whole": _fitted(regions)}
    layers = {
        f"{name}{number}": torch.cat([layer.weight.T, layer.bias[None]]).detach().numpy()
        for name, model in models.items()
        for number, layer in enumerate(model[::2])
    }
    np.savez(path, **layers)


def _examples(
    window: Window, same: nn.Sequential | None, note_pairs: Callable[[Examples], None]
) -> list[Examples]:
    """Merge a window's fragments, note each pair on the way, and return the regions that are left.

    Parts and groups of things come with them, since SAM's masks are such too.
    """
    prediction = predict(window.cells)
    fragments, solids = find_fragments(prediction, window.cells.depth)[0], window.solids[::2, ::2]
    things = np.where(window.roles[solids] >= Role.THING, solids, 0)
    counts = np.zeros((fragments.max() + 1, 256))
    np.add.at(counts, (fragments, things), 1)
    seen: set[bytes] = set()

    def cells_of_things(groups: np.ndarray) -> np.ndarray:
        return (groups == np.arange(groups.max() + 1)[:, None]) @ counts

    def judge(groups: np.ndarray, candidates: Pairs) -> np.ndarray:
        cells, pairs, measures = cells_of_things(groups), candidates.regions, candidates.measures
        owners, sizes = cells.argmax(axis=1)[pairs], cells.sum(axis=1)[pairs]
        is_same = (owners[:, 0] == owners[:, 1]) & (owners[:, 0] > 0)
        keys = [row.tobytes() for row in measures]
        new = np.array([key not in seen for key in keys], bool) & owners.any(axis=1)
        seen.update(keys)
        note_pairs(Examples(measures[new].astype(np.float32), is_same[new], np.sqrt(sizes[new, 1])))
        if same is None:
            return np.where(is_same, 1, -1) * draws.uniform(0, 2, len(pairs))
        return same(torch.from_numpy(measures).float())[:, 0].detach().numpy()

    def rated(groups: np.ndarray, regions: Regions, weight: float) -> Examples:
        cells, sizes = cells_of_things(groups)[1:], regions.sums[1:, CELLS]
        f = 2 * cells[:, 1:] / (sizes[:, None] + counts[:, 1:].sum(axis=0))
        targets = np.interp(f.max(axis=1, initial=0), WHOLE_F, (0, 1))
        return Examples(regions.described()[1:].astype(np.float32), targets, weight * sizes**0.25)

    groups, regions = merge(fragments, prediction, window.cells, judge)
    joined = _joined_at_random(regions)
    return [
        rated(groups, regions, 1),
        rated(joined[groups], regions.merged(joined), OTHERS),
        rated(np.arange(len(groups)), Regions.of(fragments, prediction, window.cells), OTHERS**2),
    ]


def _joined_at_random(regions: Regions) -> np.ndarray:
    """Return groups in which some regions have gone over to a neighbour."""
    groups = np.arange(len(regions.sums))
    for own, other in draws.generator.permutation(regions.sides):
        if own and other and groups[other] == other and (groups == own).sum() == 1:
            groups[own] = other
    return np.unique(groups, return_inverse=True)[1]


def _fitted(examples: list[Examples]) -> nn.Sequential:
    measures, targets, weights = (
        torch.tensor(np.concatenate(each)).float() for each in zip(*examples, strict=True)
    )
    mean, deviation = measures.mean(0), measures.std(0) + 1e-3
    measures, weights = (measures - mean) / deviation, weights / weights.mean()
    first = nn.Linear(len(mean), HIDDEN)
    model = nn.Sequential(
        first, nn.ReLU(), nn.Linear(HIDDEN, HIDDEN // 2), nn.ReLU(), nn.Linear(HIDDEN // 2, 1)
    )
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, EPOCHS * (len(targets) // BATCH + 1))
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(targets)).split(BATCH):
            noisy = measures[rows] + 0.15 * torch.randn(len(rows), len(mean))  # As real frames differ.
            loss = nn.functional.binary_cross_entropy_with_logits(
                model(noisy)[:, 0], targets[rows], weights[rows]
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    with torch.no_grad():  # The first layer takes over the standardisation.
        first.weight /= deviation
        first.bias -= first.weight @ mean
    print(f"fitted to {len(targets)} examples, of which {targets.mean():.2f} are true", flush=True)
    return model
