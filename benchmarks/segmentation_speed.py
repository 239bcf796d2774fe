"""Time one frame's work in `views_node`: decoding, `find_views`, thinning and tracking.

Usage: python benchmarks/segmentation_speed.py [DATA/frames/realsense_tabletop DATA/frames/graspnet ...]

The simulated camera shows ten things on a table. Each folder adds its first frame.
"""

from __future__ import annotations

import argparse
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from object_views import Frame, Tracker, find_views, warm_up
from object_views.layouts import decode_cloud
from teachable.readers import read_frames
from teachable.simulation import CATALOGUE, SimulatedCamera, facing_table, make_room

STEPS = ("decode", "find_views", "thin", "track")
REPEATS = 100


def cloud_message(frame: Frame, organised: bool) -> Any:
    """The frame in RealSense's layout."""
    records = np.zeros((*frame.points.shape[:-1], 20), np.uint8)
    records[..., :12] = frame.points.view(np.uint8)
    records[..., 16:19] = 0 if frame.colors is None else frame.colors[..., ::-1]
    if not organised:
        records = records[frame.points[..., 2] > 0][None]
    offsets = {"x": 0, "y": 4, "z": 8, "rgb": 16}
    return SimpleNamespace(
        header=SimpleNamespace(stamp=SimpleNamespace(sec=0, nanosec=0), frame_id="camera"),
        height=records.shape[0],
        width=records.shape[1],
        fields=[SimpleNamespace(name=name, offset=offset, datatype=7) for name, offset in offsets.items()],
        is_bigendian=False,
        point_step=20,
        row_step=20 * records.shape[1],
        data=records.tobytes(),
    )


def time_steps(message: Any) -> tuple[int, np.ndarray]:
    """Return the number of views, and the median milliseconds of each step and of all."""
    tracker, marks = Tracker(), []
    for _ in range(REPEATS):
        start = time.perf_counter()
        frame, decoded = decode_cloud(message), time.perf_counter()
        views, found = find_views(frame), time.perf_counter()
        views, thinned = [view.thinned() for view in views], time.perf_counter()
        tracker.update(views, 0.0)
        marks.append((start, decoded, found, thinned, time.perf_counter()))
    steps = np.diff(marks) * 1000
    return len(views), np.median(np.column_stack([steps, steps.sum(axis=1)]), axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER", help="organised recordings")
    room = make_room(things=list(CATALOGUE)[:10])
    frames = [(folder.name, next(read_frames(folder))) for folder in parser.parse_args().folders]
    frames += [
        ("simulated", SimulatedCamera(*size).render(room, facing_table()).frame)
        for size in ((640, 480), (1280, 720))
    ]
    warm_up()
    print(f"{'Median ms':<44}", *(f"{name:>10}" for name in ("views", *STEPS, "all")))
    for name, frame in frames:
        for organised in (True, False):
            count, times = time_steps(cloud_message(frame, organised))
            height, width = frame.points.shape[:2]
            title = f"{name}, {width} × {height}{'' if organised else ', height 1'}"
            print(f"{title:<44} {count:>10}", *(f"{each:>10.1f}" for each in times))


if __name__ == "__main__":
    main()
