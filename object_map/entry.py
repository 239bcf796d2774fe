"""One real thing: its sightings, and what it is by all of them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from object_views import Box
from object_views.shapes import Shape, steadied

MARGIN = 0.05
"""Two sightings of one thing lie this near each other's boxes, in metres, despite the error of the poses."""
SIZE_RATIO = 1.5
"""Their diagonals differ by less than this factor, unless part of the thing is out of view."""
MEMORY_S = 10.0
"""Named sightings fade over this many seconds of later ones, so that a better recognizer can prevail."""
MOST_UNKNOWN_S = 0.5
"""A known thing is often unknown from another side. So that vote is capped, and takes no name away."""
LONGEST_FRAME_S = 0.15
"""A frame counts for the time since the last, up to this. So no single frame confirms anything."""
CONFIRM_S = 0.19
"""A new thing, a move or a jump is believed after this long: 2 frames at 10 Hz or less, and 6 at 30 Hz."""
FUSION_S = 1.0
"""The box is the mean over about this many seconds of sightings, so that it follows a drifting pose."""


class Sighting(NamedTuple):
    """What the map is told of an object in sight.

    Attributes:
        object_id: Stays the same while the object is followed from frame to frame.
        box: In the fixed frame.
        category: What it is taken for; 0 if it is unknown.
        confidence: In `category`. 1 means that a person said so.
        supported: False for something held up.
        truncated: Whether the edge of the image cuts it.
        guess: A category that it may well be although it is unknown, or 0.
        shape: "box" or "cylinder".
    """

    object_id: int
    box: Box
    category: int = 0
    confidence: float = 0.0
    supported: bool = True
    truncated: bool = False
    guess: int = 0
    shape: str = "box"

    @property
    def told(self) -> bool:
        return bool(self.category) and self.confidence >= 1

    def speaks_against(self, category: int) -> bool:
        """Whether it does not look like that. A part of a thing that is unknown could be anything."""
        if not category or self.category:
            return category not in (0, self.category)
        return not self.truncated and self.guess != category


def diagonal(box: Box) -> float:
    return math.hypot(*box.size.tolist())


def distance(one: np.ndarray, other: np.ndarray) -> float:
    return math.dist(one.tolist(), other.tolist())


def contains(box: Box, point: np.ndarray, margin: float = 0.0) -> bool:
    offsets, sizes = ((point - box.center) @ box.axes).tolist(), box.size.tolist()
    return all(abs(offset) <= size / 2 + margin for offset, size in zip(offsets, sizes, strict=True))


def same_spot(one: Box, other: Box, margin: float = MARGIN) -> bool:
    """Whether the centre of either box is in the other."""
    return contains(one, other.center, margin) or contains(other, one.center, margin)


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
        is_named = best and totals[best] > self.unknown_s and self.named_s >= CONFIRM_S
        return (best, totals[best] / self.named_s) if is_named else (0, 0.0)


@dataclass(eq=False)
class Entry:
    """A thing and its sightings. Times that end in `_at` are on the map's clock, which never goes back.

    Attributes:
        id: Never given to another thing.
        box: Fused, in the fixed frame.
        viewpoint: (3,) from where it was last seen.
        first_seen_at, arrived_at: When it was first seen, and first seen at this spot.
        seen_at: When it was last seen.
        last_seen: The stamp of that frame.
        sightings: Frames that showed it.
        seen_s: Seconds in which it was seen.
        standing_s: Those in which it stood at this spot.
        whole: Whether `box` is from sightings that the image's edge did not cut.
        farthest: The longest distance from which it was found.
        category, confidence: What `evidence` says.
        context_id: The owner's number for the context of the place where it stands, or 0.
        new_here: Whether it was new to every context when last seen.
        contested: Whether it was first seen on the spot of another thing.
        absence: Evidence that it has gone. At 1, it has.
        checked_at: When its spot was last looked at.
        time: The owner's time of day of the last frame that showed it, or 0.
        shape: As of its last whole sighting.
    """

    id: int
    box: Box
    viewpoint: np.ndarray
    first_seen_at: float
    arrived_at: float
    seen_at: float = 0.0
    last_seen: float = 0.0
    sightings: int = 0
    seen_s: float = 0.0
    standing_s: float = 0.0
    whole: bool = False
    farthest: float = 0.0
    evidence: LabelEvidence = field(default_factory=LabelEvidence)
    category: int = 0
    confidence: float = 0.0
    context_id: int = 0
    new_here: bool = False
    contested: bool = False
    absence: float = 0.0
    checked_at: float = 0.0
    time: float = 0.0
    shape: str = "box"

    @property
    def confirmed(self) -> bool:
        return self.seen_s >= CONFIRM_S or bool(self.evidence.told)

    def add(self, sighting: Sighting, viewpoint: np.ndarray, seconds: float) -> None:
        """Take in a sighting at its spot, in a frame that counts for `seconds`."""
        self._fuse(sighting, seconds)
        self.evidence.add(sighting, seconds)
        self.viewpoint, self.absence = viewpoint, 0.0
        self.sightings += 1
        self.seen_s += seconds
        self.standing_s += seconds * sighting.supported
        self.farthest = max(self.farthest, distance(viewpoint, sighting.box.center))

    def _fuse(self, sighting: Sighting, seconds: float) -> None:
        """Move the box towards a sighting. A view of a part counts for less, or for nothing."""
        old, new = self.box, steadied(Shape(sighting.box, sighting.shape), self.box).box
        self.shape = self.shape if sighting.truncated else sighting.shape
        if not (self.whole or sighting.truncated):
            self.box, self.whole = new, True
        elif not self.whole:
            self.box = max(old, new, key=diagonal)
        elif not sighting.truncated:
            weight = seconds * min(1.0, diagonal(new) / max(diagonal(old), 1e-6)) ** 2
            share = weight / (weight + min(self.standing_s + seconds, FUSION_S))
            self.box = Box(
                old.center + share * (new.center - old.center),
                new.axes if diagonal(new) > 0.8 * diagonal(old) else old.axes,
                old.size + share * (new.size - old.size),
            )

    def absorb(self, other: Entry) -> None:
        """Take over the sightings of another entry for the same thing."""
        self.first_seen_at = min(self.first_seen_at, other.first_seen_at)
        self.sightings += other.sightings
        self.seen_s += other.seen_s
        self.farthest = max(self.farthest, other.farthest)
        self.evidence.absorb(other.evidence)

    def state(self) -> dict[str, Any]:
        """Return it as plain lists and numbers."""
        return {
            **vars(self),
            "box": [self.box.center.tolist(), self.box.axes.tolist(), self.box.size.tolist()],
            "viewpoint": self.viewpoint.tolist(),
            "evidence": {**vars(self.evidence), "votes": list(self.evidence.votes.items())},
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Entry:
        evidence = LabelEvidence(**state["evidence"] | {"votes": dict(state["evidence"]["votes"])})
        box, viewpoint = Box(*state["box"]), np.array(state["viewpoint"])
        return replace(cls(**state), box=box, viewpoint=viewpoint, evidence=evidence)
