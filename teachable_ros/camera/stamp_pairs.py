"""Depth images with their colour images, or frames with their masks, matched by stamp."""

from __future__ import annotations

from collections import deque
from typing import Any, Generic, TypeVar

import numpy as np
from sensor_msgs.msg import Image

from teachable_ros.conversion.sensors import seconds

First = TypeVar("First")

_TOLERANCE = 0.02  # Seconds. Some drivers stamp the two images of a frame a few milliseconds apart.


class StampPairs(Generic[First]):
    """Keeps the last few of two kinds, both with a `header`, until a partner comes."""

    def __init__(self, kept: int = 8) -> None:
        self.firsts: deque[First] = deque(maxlen=kept)
        self.partners: deque[Image] = deque(maxlen=kept)

    def take(self) -> tuple[First, Image] | None:
        """Return the newest partner that matches, with its nearest match, and drop all that came before."""
        if not (self.firsts and self.partners):
            return None
        gaps = abs(np.subtract.outer(_stamps(self.partners), _stamps(self.firsts)))
        if not len(matched := np.flatnonzero(gaps.min(axis=1) <= _TOLERANCE)):
            return None
        first = len(self.firsts) - 1 - int(gaps[matched[-1], ::-1].argmin())
        return _pop_through(self.firsts, first), _pop_through(self.partners, int(gaps[:, first].argmin()))


def _stamps(items: deque[Any]) -> list[float]:
    return [seconds(item.header.stamp) for item in items]


def _pop_through(items: deque[Any], position: int) -> Any:
    for _ in range(position):
        items.popleft()
    return items.popleft()
