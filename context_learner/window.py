"""The objects that were in sight over the last moments."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

SHARE_TO_JOIN = 0.15
SHARE_TO_STAY = 0.06
"""The share of the window's frames that must show an object. A misreading in a frame or two does not count."""

MAX_FRAMES = 1000
"""Bounds the window where the stamps stand still."""


@dataclass
class Sighting:
    """When a label came into the window and was last seen, and in how many of its frames it is."""

    first: float
    last: float
    frames: int = 0


class Window:
    """Pools the labels of recent frames.

    Attributes:
        objects: The labels that count, in the order in which they joined.
        joined_at: When the last of them joined.
    """

    def __init__(self, length_s: float) -> None:
        self.length_s = length_s
        self.objects: dict[str, Sighting] = {}
        self.joined_at = 0.0
        self._frames: deque[tuple[float, list[str]]] = deque()
        self._sightings: dict[str, Sighting] = {}

    def add(self, labels: list[str], stamp: float) -> None:
        """Add a frame's distinct labels. Stamps must not go back."""
        while self._frames and (
            self._frames[0][0] <= stamp - self.length_s or len(self._frames) >= MAX_FRAMES
        ):
            for label in self._frames.popleft()[1]:
                self._sightings[label].frames -= 1
        self._frames.append((stamp, labels))
        for label in labels:
            sighting = self._sightings.setdefault(label, Sighting(stamp, stamp))
            sighting.last, sighting.frames = stamp, sighting.frames + 1
        for label, sighting in list(self._sightings.items()):
            share = sighting.frames / len(self._frames)
            if share < SHARE_TO_STAY:
                self.objects.pop(label, None)
            elif share >= SHARE_TO_JOIN and label not in self.objects:
                self.objects[label], self.joined_at = sighting, stamp
            if not sighting.frames:
                del self._sightings[label]
