"""Start the nodes with an empty memory, teach them through their services, and tell what happens."""

from __future__ import annotations

import argparse
import itertools
import math
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from teachable_perception.msg import RecognizedObject

from teachable.readers.files import natural_order
from teachable.readers.frames import find_recordings, is_video, read_named_frames
from teachable.report import write_report
from teachable.simulation import SimulatedCamera
from teachable_core.results import counted
from teachable_ros.camera.presets import NODES
from teachable_ros.demo.simulated_tour import SimulatedTour
from teachable_ros.demo.teacher import FIXED_FRAME, WRIST, Teacher
from teachable_ros.runtime.local_graph import LocalGraph, local_ros

_LONGEST = 60.0  # Seconds.
_STOP_EVERY = 3.0  # Seconds of a video between two stops.


def main() -> int:
    parser = argparse.ArgumentParser("./run demo", description=__doc__)
    parser.add_argument(
        "path", nargs="?", type=Path, help="a recording to play instead of the simulated camera"
    )
    parser.add_argument("--output", type=Path, default=Path("demo_output"), help="folder for the pictures")
    parser.add_argument("--seed", type=int, default=0, help="arranges the simulated rooms")
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the nodes are stopped then too.
    try:
        _run(args.path, args.output, args.seed)
    except (ValueError, OSError, ImportError) as error:
        print(f"demo: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _run(path: Path | None, output: Path, seed: int) -> None:
    recordings = find_recordings(path) if path else []
    posed = not recordings or has_poses(recordings)
    output.mkdir(parents=True, exist_ok=True)
    with local_ros(), tempfile.TemporaryDirectory() as folder, closing(LocalGraph(Path(folder))) as graph:
        print("Starting the nodes with an empty, temporary memory. A first start compiles for a while.")
        optional = ["map_node"] * posed + [f"views_node_{WRIST}"] * (not recordings)
        graph.start(*NODES, *optional, output_frame=FIXED_FRAME * posed)
        teacher = Teacher(graph, output)
        if recordings:
            play_recording(teacher, recordings, posed)
            teacher.sum_up()
            if posed:
                locate_everything(teacher)
        else:
            tour = SimulatedTour(teacher, SimulatedCamera(seed=seed), seed)
            tour.look_round()
            tour.learn()
            teacher.sum_up()
            tour.run_errands()
        if posed:
            teacher.draw_map()
        graph.stop(*graph.processes)
        write_report(graph.memory_dir, output / "report.html")
    print(f"\nThe pictures are in {output}. What the robot has learned is in {output / 'report.html'}.")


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


if __name__ == "__main__":
    raise SystemExit(main())
