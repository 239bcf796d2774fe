"""The demo on a user's recording, whose objects it can only number."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from teachable_perception.msg import RecognizedObject

from teachable.cli.output import counted
from teachable.readers.folders import natural_order
from teachable.readers.frames import is_video, read_named_frames
from teachable_ros.demo.teacher import Teacher

_LONGEST = 60.0  # Seconds.
_STOP_EVERY = 3.0  # Seconds of a video between two stops.


def has_poses(recordings: list[Path]) -> bool:
    return any(frame.pose is not None for _, frame in itertools.islice(read_named_frames(recordings), 30))


def play_recording(teacher: Teacher, recordings: list[Path], posed: bool) -> None:
    """Stop every few seconds and at the end, teach what is unknown under a number, and tell what is known."""
    labels = (f"thing {number}" for number in itertools.count(1))
    end, stopped_at, video = time.monotonic() + _LONGEST, math.inf, is_video(recordings[0])
    last_stop = None
    for number, (_, frame) in enumerate(read_named_frames(recordings), 1):
        if posed and frame.pose is None:
            continue
        objects = teacher.show(frame)
        last_stop = partial(_stop, teacher, number, objects, labels)
        if not (video and 0 <= frame.stamp - stopped_at < _STOP_EVERY):
            stopped_at = frame.stamp
            last_stop()
            last_stop = None
        if time.monotonic() > end:
            print("\nThe demo stops here. `teachable run` goes through a whole recording.")
            return
    if last_stop:
        last_stop()


def locate_everything(teacher: Teacher) -> None:
    print("\nWhere things are:")
    for label in sorted(teacher.graph.call("list_categories").labels, key=natural_order):
        print(f"  {teacher.graph.call('locate', label=label).message}")


def _stop(teacher: Teacher, number: int, objects: list[RecognizedObject], labels: Iterator[str]) -> None:
    """Ask about all before teaching any, so that no object is taken for another of the same frame."""
    graph = teacher.graph
    print(f"\nFrame {number} shows {counted(len(objects), 'object')}.")
    answers = [(item, graph.call("ask", object_id=item.id)) for item in objects]
    for item, answer in answers:
        if not answer.success or answer.known:
            print(f"  Object {item.id}: {answer.message}")
        elif item.truncated:
            print(f"  Object {item.id} is unknown, and cut by the edge of the picture.")
        else:
            taught = graph.call("teach", label=next(labels), object_id=item.id)
            print(f"  Object {item.id} is unknown, so it is taught: {taught.message}")
    graph.wait(2.0)
    teacher.take_picture(f"frame_{number}")
    teacher.tell_context()
