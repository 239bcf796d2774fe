"""Which way is up in the world of a file of poses. Many a tool takes the first frame's axes for it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from object_views import Frame, find_views

SAME_DIRECTION = np.cos(np.radians(10))
Z = np.array([0.0, 0.0, 1.0])


def find_world_up(frames: Iterable[Frame]) -> np.ndarray:
    """Return z, unless the things in these posed frames stand on surfaces that face another way."""
    ups, standing_along_z = [], 0
    for frame in frames:
        assert frame.pose is not None
        standing_along_z += sum(view.supported for view in find_views(frame))
        views = find_views(replace(frame, pose=None, up=None))
        ups += [frame.pose[:3, :3] @ view.up for view in views if view.supported and view.up is not None]
    if len(ups) <= standing_along_z:
        return Z
    up = np.median(ups, axis=0)
    up /= np.linalg.norm(up)
    return Z if up @ Z > SAME_DIRECTION else up
