"""What a thing is, by all its sightings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from object_map.sighting import Sighting

MEMORY_S = 10.0
"""Named sightings fade over this many seconds of later ones, so that a better recognizer can prevail."""

MOST_UNKNOWN_S = 0.5
"""A known thing is often unknown from another side. So that vote is capped, and takes no name away."""


@dataclass
class LabelEvidence:
    """Votes by the categories' ids at the time, so that undoing a merge or a forget restores them.

    Attributes:
        votes: For each category, the seconds in which it was seen as that, times the confidence.
        named_s: The seconds in which it was seen as any category.
        unknown_s: The vote for its being unknown.
        told: The category that a person gave it, or 0.
    """

    votes: dict[int, float] = field(default_factory=dict)
    named_s: float = 0.0
    unknown_s: float = 0.0
    told: int = 0

    def add(self, sighting: Sighting, seconds: float) -> None:
        if sighting.told:
            self.told = sighting.category
            if self.votes.keys() - {self.told}:
                return  # Or undoing a correction would leave its votes behind.
        if sighting.category:
            kept = 1 - seconds / MEMORY_S
            self.votes = {category: kept * vote for category, vote in self.votes.items()}
            self.votes[sighting.category] = (
                self.votes.get(sighting.category, 0) + seconds * sighting.confidence
            )
            self.named_s = kept * self.named_s + seconds
        elif not sighting.truncated and max(self.votes.values(), default=0) <= self.unknown_s:
            self.unknown_s = min(self.unknown_s + seconds, MOST_UNKNOWN_S)

    def absorb(self, other: LabelEvidence) -> None:
        for category, vote in other.votes.items():
            self.votes[category] = self.votes.get(category, 0) + vote
        self.named_s += other.named_s
        self.told = self.told or other.told

    def decide(self, categories: Mapping[int, int]) -> tuple[int, float]:
        """Return the category, 0 for unknown, and the confidence in it.

        Args:
            categories: From each id that still means something to the id that it has now.
        """
        if self.told in categories:
            return categories[self.told], 1.0
        totals: dict[int, float] = {}
        for category, vote in self.votes.items():
            if category in categories:
                totals[categories[category]] = totals.get(categories[category], 0) + vote
        best = max(totals, key=totals.__getitem__, default=0)
        return (best, totals[best] / self.named_s) if best and totals[best] > self.unknown_s else (0, 0.0)
