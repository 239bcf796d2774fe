"""Compiles or loads every kernel before the first frame."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import numpy as np

from object_views.frame import Frame
from object_views.layouts import Intrinsics, decode_cloud, frame_from_depth
from object_views.layouts.intrinsics import register_depth
from object_views.segmentation.finder import NetworkSegmenter, find_views
from object_views.tracking.tracker import Tracker


def warm_up() -> None:
    """Run every inner loop once, so that no frame waits for one.

    The first call after an installation compiles them. Later starts load them from Numba's cache.
    """
    depth = np.full((120, 160), 900, np.uint16)
    depth[40:80, 60:100] = 800
    color = np.where(depth[..., None] < 900, (40, 90, 200), 128).astype(np.uint8)
    camera = Intrinsics(160, 120, 200, 200, 80, 60)
    register_depth(depth.astype(np.float32), camera, camera, np.eye(4))
    frame = frame_from_depth(depth, color, camera)
    thinned = frame.points[np.random.default_rng(0).random(depth.shape) < 0.2] + np.float32(0.01)
    tracker = Tracker()
    for each in (frame, _through_a_message(frame), Frame(thinned)):
        tracker.update(find_views(each, masks=each.points[..., 2] < 0.85), 0.0)
    NetworkSegmenter().segment(frame)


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
