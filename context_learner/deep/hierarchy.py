"""The layers above the contexts. A group is on when one of its children is. It only organises them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

import numpy as np
from scipy.cluster.hierarchy import linkage

Groups = dict[int, frozenset[int]]
"""The finest contexts under each upper unit, all by id. Two groups are nested or share nothing."""

GAP = 0.1
SAMPLING_GAP = 0.2
"""A group's members must be more alike (in cosine) than they are like their nearest neighbours, by `GAP`
plus `SAMPLING_GAP` over the root of the group's scenes."""

NEARLY_ALL = 0.97
"""A group with this share of a join's scenes just takes in the rest, so that an odd scene makes no layer."""

KEEP = 0.7
"""A group that exists stays while it has this share of the gap, so that the tree does not flicker."""

SAME_GROUP = 0.5
"""A group keeps its id while its members overlap with the former ones by this Jaccard index."""


def candidate_groups(ids: list[int], presence: np.ndarray, scenes: np.ndarray) -> dict[frozenset[int], float]:
    """Join contexts by average linkage, and give each join its gap over the gap that it needs.

    Args:
        ids: The K finest contexts.
        presence: (K, V) how often each label is seen in each.
        scenes: (K,) how many scenes each has.
    """
    members = [frozenset([unit]) for unit in ids]
    cohesion, sizes, strength = [1.0] * len(ids), scenes.tolist(), {}
    joins = linkage(presence, "average", "cosine") if len(ids) > 1 else np.empty((0, 4))
    for pair, similarity in zip(joins[:, :2].astype(int), 1 - joins[:, 2], strict=True):
        members.append(members[pair[0]] | members[pair[1]])
        sizes.append(sizes[pair[0]] + sizes[pair[1]])
        cohesion.append(similarity)
        for part in pair[pair >= len(ids)]:
            if sizes[part] < NEARLY_ALL * sizes[-1]:
                needed = GAP + SAMPLING_GAP / np.sqrt(sizes[part])
                strength[members[part]] = float((cohesion[part] - similarity) / needed)
            else:
                cohesion[-1] = cohesion[part]
        strength[members[-1]] = 0.0
    return strength


def regroup(
    former: Groups, candidates: Mapping[frozenset[int], float], named: Collection[int], new_ids: Iterator[int]
) -> Groups:
    """Choose the groups that have the evidence. A named one passes to the likest candidate in any case."""
    free = dict(candidates)
    groups = {}
    for unit in sorted(former, key=lambda unit: (unit not in named, former[unit] not in candidates, unit)):
        members = former[unit]
        overlap = {
            group: len(group & members) / len(group | members)
            for group, strength in free.items()
            if len(members) > 1 and group & members and (strength >= KEEP or unit in named)
        }
        likest = max(overlap, key=overlap.__getitem__, default=None)
        if likest is not None and (overlap[likest] >= SAME_GROUP or unit in named):
            groups[unit] = likest
            del free[likest]
    groups.update((next(new_ids), group) for group, strength in free.items() if strength >= 1)
    return dict(sorted(groups.items()))


def arrange(ids: list[int], groups: Groups) -> tuple[dict[int, int], dict[int, int]]:
    """Return the layer of each unit, and the parent of each that has one."""
    layers, parents = dict.fromkeys(ids, 0), {}
    top = {unit: unit for unit in ids}
    for unit in sorted(groups, key=lambda unit: len(groups[unit])):
        children = {top[member] for member in groups[unit]}
        layers[unit] = 1 + max(layers[child] for child in children)
        parents.update(dict.fromkeys(children, unit))
        top.update(dict.fromkeys(groups[unit], unit))
    return layers, parents
