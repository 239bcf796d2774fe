"""One real thing."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from object_map.entries.label_evidence import LabelEvidence
from object_map.geometry import diagonal, distance
from object_map.sighting import Sighting
from object_views import Box

LONGEST_FRAME_S = 0.15
"""A frame counts for the time since the last, up to this. So no single frame confirms anything."""

CONFIRM_S = 0.19
"""A new thing, a move or a jump is believed after this long: 2 frames at 10 Hz or less, and 6 at 30 Hz."""

FUSION_S = 1.0
"""The box is the mean over about this many seconds of sightings, so that it follows a drifting pose."""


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
        context_id: Of the place where it stands, or 0.
        new_here: Whether it was new to every context when last seen.
        contested: Whether it was first seen on the spot of another thing.
        absence: Evidence that it has gone. At 1, it has.
        checked_at: When its spot was last looked at.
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
        old, new = self.box, sighting.box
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
