"""The objects that were in sight over the last moments."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass

SHARE_TO_JOIN = 0.15
SHARE_TO_STAY = 0.06
"""The share of the window's frames that must show an object, so that a brief misreading does not count."""

STEADY_GAP = 3
"""An object is in steady sight while it is seen at least every this many frames."""

MAX_FRAMES = 1000
"""Bounds the window where the stamps stand still."""


@dataclass
class LabelHistory:
    """What the window knows about one label.

    Attributes:
        seen_at, seen_in: The stamp and number of the last frame that showed it.
        first, last: When it came into and was last in steady sight; lone frames do not count.
        frames: How many frames of the window show it.
    """

    seen_at: float = -math.inf
    seen_in: float = -math.inf
    first: float = math.inf
    last: float = -math.inf
    frames: int = 0

    def note(self, stamp: float, frame: int) -> None:
        if frame - self.seen_in <= STEADY_GAP:
            self.first, self.last = min(self.first, self.seen_at), stamp
        self.seen_at, self.seen_in, self.frames = stamp, frame, self.frames + 1


class Window:
    """Pools the labels of recent frames.

    Attributes:
        objects: The labels that count, in the order in which they joined.
        joined_at: When the last of them joined.
    """

    def __init__(self, length_s: float) -> None:
        self.length_s = length_s
        self.objects: dict[str, LabelHistory] = {}
        self.joined_at = 0.0
        self._count = 0
        self._frames: deque[tuple[float, list[str]]] = deque()
        self._histories: dict[str, LabelHistory] = {}

    def add(self, labels: list[str], stamp: float) -> None:
        """Add a frame's distinct labels. Stamps must not go back."""
        while self._frames and (
            self._frames[0][0] <= stamp - self.length_s or len(self._frames) >= MAX_FRAMES
        ):
            for label in self._frames.popleft()[1]:
                self._histories[label].frames -= 1
        self._frames.append((stamp, labels))
        self._count += 1
        for label in labels:
            self._histories.setdefault(label, LabelHistory()).note(stamp, self._count)
        for label, history in list(self._histories.items()):
            share = history.frames / len(self._frames)
            if share < SHARE_TO_STAY:
                self.objects.pop(label, None)
            elif share >= SHARE_TO_JOIN and label not in self.objects:
                self.objects[label], self.joined_at = history, stamp
            if not history.frames:
                del self._histories[label]
