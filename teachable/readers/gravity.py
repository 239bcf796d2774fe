"""Which way is up in the world of a recording's poses. SLAM often keeps the first frame's axes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from object_views import Frame, find_views

SAME_DIRECTION = np.cos(np.radians(10))
FRAMES_AHEAD = 2
Z = np.array([0.0, 0.0, 1.0])


def with_measured_up(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Give the frames that have a pose the up that the first few of them show."""
    for first in frames:
        if first.pose is not None:
            break
        yield first
    else:
        return
    ahead = [first, *islice(frames, FRAMES_AHEAD)]
    up = find_world_up(frame for frame in ahead if frame.pose is not None)
    for frame in chain(ahead, frames):
        yield frame if frame.pose is None else replace(frame, up=up @ frame.pose[:3, :3])


def find_world_up(frames: Iterable[Frame]) -> np.ndarray:
    """Return z, unless the things in these posed frames stand on surfaces that face another way."""
    ups = [
        frame.pose[:3, :3] @ view.up
        for frame in frames
        for view in find_views(frame)
        if view.supported and view.up is not None and frame.pose is not None
    ]
    if not ups:
        return Z
    up = np.median(ups, axis=0)
    up /= np.linalg.norm(up)
    return Z if up @ Z > SAME_DIRECTION else up
