"""Entries as users get them: with labels, and best first."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from object_map import Entry, ObjectMap
from object_views import Box
from teachable.errors import ErrorCode, RequestError
from teachable.memory.category_table import CategoryTable
from teachable.places.context_table import ContextTable
from teachable.places.results import MapEntry, MisplacedEntry
from teachable.places.tidying import Misplacement

SURE = 0.7
"""Entries with this confidence are listed before the others, however long ago they were seen."""


@dataclass(frozen=True)
class MapAnswers:
    object_map: ObjectMap
    categories: CategoryTable
    contexts: ContextTable

    def entries(self, category: int | None = None) -> list[MapEntry]:
        """Return all entries, or those of a category. A category that has none is refused."""
        found = [entry for entry in self.object_map.entries() if category in (None, entry.category)]
        if category and not found:
            cause = "None has been seen standing anywhere"
            if any(entry.category == category for entry in self.object_map.inventory.gone):
                cause = "The last one is gone from where it stood"
            label = self.categories.labels[category]
            raise RequestError(ErrorCode.NO_OBJECT, f"No {label!r} is on the map. {cause}. Look round.")
        return [self._describe(entry) for entry in sorted(found, key=self._rank)]

    def misplaced(self, found: Iterable[Misplacement]) -> list[MisplacedEntry]:
        return [
            MisplacedEntry(
                **vars(self._describe(entry)),
                belongs_in=belongs_in,
                belongs_in_name=self.contexts.get(belongs_in).name if belongs_in else "",
                home=home,
                new_here=new_here,
            )
            for entry, belongs_in, home, new_here in sorted(found, key=lambda item: self._rank(item.entry))
        ]

    def _rank(self, entry: Entry) -> tuple[bool, bool, bool, float, float]:
        hidden = entry not in self.object_map.in_sight
        return not entry.category, entry.confidence < SURE, hidden, -entry.seen_at, -entry.confidence

    def _describe(self, entry: Entry) -> MapEntry:
        return MapEntry(
            id=entry.id,
            label=self.categories.labels.get(entry.category, ""),
            confidence=entry.confidence,
            box=Box(entry.box.center.copy(), entry.box.axes.copy(), entry.box.size.copy()),
            in_sight=entry in self.object_map.in_sight,
            object_id=self.object_map.in_sight.get(entry, 0),
            last_seen=entry.last_seen,
            sightings=entry.sightings,
            context_id=self.contexts.resolve(entry.context_id),
        )
