"""Joins two streams of messages by their stamps."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from teachable_ros.conversion.sensors import seconds

SAME_FRAME = 0.02
"""Seconds. Some drivers stamp the two images of a frame a few milliseconds apart."""


class StampJoin:
    """Keeps the last few items of two streams, each with a `header`, until its partner comes.

    It delivers the newest pair whose stamps are within `tolerance`, and drops all that came before the two.
    """

    def __init__(
        self, deliver: Callable[[Any, Any], object], tolerance: float = SAME_FRAME, kept: int = 8
    ) -> None:
        self.firsts: deque[Any] = deque(maxlen=kept)
        self.seconds: deque[Any] = deque(maxlen=kept)
        self._deliver, self.tolerance = deliver, tolerance

    def add_first(self, item: Any) -> None:
        self.firsts.append(item)
        self._join()

    def add_second(self, item: Any) -> None:
        self.seconds.append(item)
        self._join()

    def _join(self) -> None:
        if not (self.firsts and self.seconds):
            return
        stamps = (
            [seconds(item.header.stamp) for item in reversed(items)] for items in (self.seconds, self.firsts)
        )
        gaps = abs(np.subtract.outer(*stamps))
        if len(matched := np.flatnonzero(gaps.min(axis=1) <= self.tolerance)):
            first = int(gaps[matched[0]].argmin())
            if gaps[matched[0], first] < 1e-3:  # The streams are synchronised after all.
                self.tolerance = min(self.tolerance, SAME_FRAME)
            self._deliver(_pop(self.firsts, first), _pop(self.seconds, int(gaps[:, first].argmin())))


def _pop(items: deque[Any], newer: int) -> Any:
    """Remove all but the `newer` newest items, and return the last that went."""
    return [items.popleft() for _ in range(len(items) - newer)][-1]
