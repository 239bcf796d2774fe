"""Compiles or loads every kernel before the first frame."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import numpy as np

from object_views.frame import Frame
from object_views.layouts import Intrinsics, decode_cloud, frame_from_depth
from object_views.layouts.registration import register_depth
from object_views.segmentation.finder import find_views
from object_views.settings import ViewSettings
from object_views.tracking.tracker import Tracker


def warm_up() -> None:
    """Run every inner loop once, so that no frame waits for one.

    The first call after an installation compiles them. Later starts load them from Numba's cache.
    """
    from_bowl = np.hypot(*np.ogrid[-30:90, -30:130])
    # Seen from above: a bowl on a table,
    depth = np.where(from_bowl < 18, 890 - from_bowl**2 / 5, 900).astype(np.uint16)
    depth[100:110, 10:30] = 895  # a ripple,
    depth[60:90, 70:100] = depth[70:80, 100:] = 400  # and an arm that holds a box.
    color = np.where(depth[..., None] == 400, (40, 90, 200), 128).astype(np.uint8)
    color[70:80, 100:] = 30
    camera = Intrinsics(160, 120, 200, 200, 80, 60)
    register_depth(depth.astype(np.float32), camera, camera, np.eye(4))
    frame = frame_from_depth(depth, color, camera)
    off_the_grid = frame.points.reshape(-1, 3) + np.float32(0.01)
    thinned = off_the_grid[np.random.default_rng(0).random(depth.size) < 0.2]
    dense = off_the_grid * np.array([0.5, 0.5, 1], np.float32)
    tracker = Tracker()
    for each in (frame, _through_a_message(frame), Frame(dense), Frame(thinned)):
        tracker.update(find_views(each), 0.0)
    for each in (frame, Frame(thinned)):
        find_views(each, ViewSettings(segmenter="network"))


def _through_a_message(frame: Frame) -> Frame:
    """Return `frame` as an unorganised cloud without colour."""
    message: Any = SimpleNamespace(
        header=SimpleNamespace(stamp=SimpleNamespace(sec=0, nanosec=0), frame_id=""),
        height=1,
        width=frame.points.size // 3,
        fields=[SimpleNamespace(name=name, offset=4 * i, datatype=7) for i, name in enumerate("xyz")],
        is_bigendian=False,
        point_step=12,
        row_step=0,
        data=frame.points.tobytes(),
    )
    return decode_cloud(message)
