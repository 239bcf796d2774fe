"""Pairs the depth and colour images of a bag."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from object_views.layouts.messages import stamp_seconds

MAX_WAITING_IMAGES = 30
"""How far one stream may have been recorded behind the other."""


def pair_by_stamp(
    messages: Iterable[tuple[str, Any]], depth_topic: str, max_offset_s: float
) -> Iterator[tuple[Any, Any]]:
    """Give each depth image the colour image nearest in time, or None if that is too far."""
    depths: deque[Any] = deque()
    colors: deque[Any] = deque(maxlen=MAX_WAITING_IMAGES)
    for topic, message in messages:
        (depths if topic == depth_topic else colors).append(message)
        while depths and (len(depths) > MAX_WAITING_IMAGES or _has_caught_up(colors, depths[0])):
            yield _with_color(depths.popleft(), colors, max_offset_s)
    for depth in depths:
        yield _with_color(depth, colors, max_offset_s)


def _has_caught_up(colors: deque[Any], depth: Any) -> bool:
    return bool(colors) and stamp_seconds(colors[-1].header) >= stamp_seconds(depth.header)


def _with_color(depth: Any, colors: deque[Any], max_offset_s: float) -> tuple[Any, Any]:
    def offset(color: Any) -> float:
        return abs(stamp_seconds(color.header) - stamp_seconds(depth.header))

    nearest = min(reversed(colors), key=offset, default=None)
    return depth, nearest if nearest is not None and offset(nearest) <= max_offset_s else None
