"""The demo on a user's recording, whose objects it can only number."""

from __future__ import annotations

import itertools
import math
import time
from pathlib import Path

from teachable_ros.demo.teacher import Teacher
from teachable_ros.replay import play

_LONGEST = 60.0  # Seconds.
_STOP_EVERY = 3.0  # Seconds of the recording between two stops.


def play_recording(teacher: Teacher, recordings: list[Path]) -> None:
    """Stop every few seconds, teach what the robot does not know under a number, and tell what it knows."""
    graph, numbers = teacher.graph, itertools.count(1)
    end, since_stop = time.monotonic() + _LONGEST, math.inf
    for frame, (pause, messages) in enumerate(play(recordings, rate=1 / _STOP_EVERY, hold=0), 1):
        graph.frame_period = min(pause, 0.1)
        objects = graph.look_at(messages)
        since_stop += pause
        if since_stop >= _STOP_EVERY:
            since_stop = 0.0
            print(f"\nFrame {frame} shows {len(objects)} objects.")
            for item in objects:
                answer = graph.call("ask", object_id=item.id)
                if answer.success and not answer.known:
                    answer = graph.call("teach", label=f"thing {next(numbers)}", object_id=item.id)
                    print(f"  Object {item.id} is unknown, so it is taught: {answer.message}")
                else:
                    print(f"  Object {item.id}: {answer.message}")
            graph.wait(2.0)
            teacher.take_picture(f"frame_{frame}")
            teacher.tell_context()
        if time.monotonic() > end:
            print("\nThe demo stops here. `teachable run` goes through a whole recording.")
            return
