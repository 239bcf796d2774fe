"""Start the nodes with an empty memory, teach them through their services, and tell what happens."""

from __future__ import annotations

import argparse
import signal
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from teachable.readers.frames import find_recordings
from teachable.report import write_report
from teachable.simulation import SimulatedCamera
from teachable_ros.camera.presets import NODES
from teachable_ros.demo.recording import has_poses, locate_everything, play_recording
from teachable_ros.demo.simulated_tour import SimulatedTour
from teachable_ros.demo.teacher import FIXED_FRAME, Teacher
from teachable_ros.runtime.local_graph import LocalGraph, local_ros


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
        graph.start(*NODES, *["map_node"] * posed, output_frame=FIXED_FRAME * posed)
        teacher = Teacher(graph, output)
        if recordings:
            play_recording(teacher, recordings, posed)
            teacher.sum_up()
            if posed:
                locate_everything(teacher)
        else:
            tour = SimulatedTour(teacher, SimulatedCamera(seed=seed), seed)
            tour.learn()
            teacher.sum_up()
            tour.run_errands()
        if posed:
            teacher.draw_map()
        graph.stop(*graph.processes)
        write_report(graph.memory_dir, output / "report.html")
    print(f"\nThe pictures are in {output}. What the robot has learned is in {output / 'report.html'}.")


if __name__ == "__main__":
    raise SystemExit(main())
