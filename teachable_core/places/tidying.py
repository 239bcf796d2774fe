"""Where things belong, which are not there, and where to take them."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from context_learner import ContextModel
from object_map import Entry, ObjectMap
from object_map.table import FROM_ANCHOR, categories_near, context_at
from object_views import Box, Surface
from object_views.surfaces import surfaces_under
from teachable_core.contexts.table import ContextTable
from teachable_core.results import HomeInfo, LikelyContext, MapOverview

HOME_RADIUS = 0.3
"""A thing is at the position of its home if it is within this many metres."""


class Home(NamedTuple):
    """Of a category: a context's key, a position, or both. A category may have several.

    One that is `on_surface` is the whole surface under its position.
    """

    category: int
    context_key: int = 0
    position: tuple[float, ...] | None = None
    on_surface: bool = False

    def surface_among(self, surfaces: Sequence[Surface]) -> Surface | None:
        spot = Box(np.array(self.position), np.eye(3), np.zeros(3)) if self.on_surface else None
        return surfaces_under([spot], surfaces)[0] if spot else None

    def key_on(self, object_map: ObjectMap) -> int:
        """Return the key of the context that was given, or else of that of the position."""
        if self.context_key or self.position is None:
            return self.context_key
        return context_at(object_map.table, np.array(self.position))

    def holds(self, entry: Entry, contexts: ContextTable, surfaces: Sequence[Surface]) -> bool:
        """Whether a thing is here. One in a place that has no context is given the benefit of the doubt."""
        if surface := self.surface_among(surfaces):
            return surfaces_under([entry.box], surfaces)[0] is surface
        if self.position is not None:
            return math.dist(entry.box.center, self.position) <= HOME_RADIUS
        here, home = contexts.id_of(entry.context_id), contexts.id_of(self.context_key)
        return not (here and home) or contexts.is_part_of(here, home)


class Misplacement(NamedTuple):
    entry: Entry
    belongs_in: int
    home: np.ndarray | None
    new_here: bool


def misplacements(
    object_map: ObjectMap,
    homes: Mapping[int, Sequence[Home]],
    model: ContextModel,
    contexts: ContextTable,
    categories: Mapping[int, int],
    surfaces: Sequence[Surface],
) -> Iterator[Misplacement]:
    """Judge each named entry: by a person's word, or else in the scene of the spot from which it was seen.

    Args:
        categories: From each category id that still means something to the id that it has now.
    """

    @cache
    def foreign_among(scene: frozenset[int]) -> set[int]:
        return {int(key) for key, _ in model.out_of_place([str(category) for category in sorted(scene)])}

    @cache
    def destination(category: int) -> tuple[int, np.ndarray | None]:
        own = object_map.table.of_category(category)
        free_first = sorted(
            homes.get(category, ()), key=lambda home: any(home.holds(e, contexts, surfaces) for e in own)
        )
        if home := next(iter(free_first), None):
            context_id = contexts.id_of(home.key_on(object_map))
        else:
            context_id = contexts.resolve(model.belongs_in(str(category)))
        if home and home.position is not None:
            return context_id, np.array(home.position)
        return context_id, _usual_position(object_map, category, context_id, contexts, categories)

    for entry in object_map.entries():
        category = entry.category
        if not category:
            continue
        if category in homes:
            if not any(home.holds(entry, contexts, surfaces) for home in homes[category]):
                yield Misplacement(entry, *destination(category), False)
        elif entry.new_here:
            yield Misplacement(entry, 0, None, True)
        elif category in foreign_among(categories_near(object_map.table, entry.viewpoint, entry.box.center)):
            yield Misplacement(entry, *destination(category), False)


def _usual_position(
    object_map: ObjectMap,
    category: int,
    context_id: int,
    contexts: ContextTable,
    categories: Mapping[int, int],
) -> np.ndarray | None:
    """Return where in a context such a thing was seen longest, or else a spot amid that context's things."""
    former = object_map.inventory.former_spots
    spots = [(spot.standing_s, spot.position) for spot in former if categories.get(spot.category) == category]
    spots += [(e.standing_s, tuple(e.box.center.tolist())) for e in object_map.table.of_category(category)]
    for _, position in sorted(spots, reverse=True):
        if contexts.is_part_of(contexts.id_of(context_at(object_map.table, np.array(position))), context_id):
            return np.array(position)
    inside = {contexts.key_of(other) for other in contexts.marks if contexts.is_part_of(other, context_id)}
    centers = np.array([e.box.center for e in object_map.table if e.category and e.context_id in inside])
    if not len(centers):
        return None
    return centers[np.linalg.norm(centers - np.median(centers, axis=0), axis=1).argmin()].copy()


def with_places(
    contexts: list[LikelyContext], table: ContextTable, known: MapOverview, labels: Collection[str]
) -> list[LikelyContext]:
    """Add to each context where on the map to look for things of some labels. Their homes come first."""
    stands: dict[tuple[int, int], list[np.ndarray]] = {}
    for entry in known.entries:
        stands.setdefault((entry.context_id, entry.surface_id), []).append(entry.box.center)

    def context_of(home: HomeInfo) -> int:
        if home.context_id or home.position is None:
            return home.context_id
        away = [(math.dist(e.box.center, home.position), e.context_id) for e in known.entries if e.context_id]
        return min(away)[1] if away and min(away)[0] < FROM_ANCHOR else 0

    homes, found = [(context_of(home), home.position) for home in known.homes if home.label in labels], []
    for context in contexts:
        own = [position for home, position in homes if table.is_part_of(context.id, home)]
        groups = sorted((at for (key, _), at in stands.items() if key == context.id), key=len, reverse=True)
        places = [*(at for at in own if at is not None), *(np.median(at, axis=0) for at in groups)]
        found.append(replace(context, probability=1.0 if own else context.probability, places=places))
    return sorted(found, key=lambda context: -context.probability)
