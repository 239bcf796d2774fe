"""Leaves the four nodes running on changing simulated scenes, with steady teaching and asking."""

from __future__ import annotations

import argparse
import itertools
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.graph import Meter, print_row
from teachable.simulation import SimulatedCamera, make_room, orbit, random_thing
from teachable_ros.camera.output import as_images
from teachable_ros.runtime.local_graph import LocalGraph, local_ros

KINDS_OF_TABLE = 12
SCENE_SECONDS = 5


def visit(graph: LocalGraph, camera: SimulatedCamera, number: int) -> list[float]:
    """Show a rearranged table at 10 Hz, ask twice a second, teach once. Return the time of each `ask`."""
    things = [random_thing(6 * (number % KINDS_OF_TABLE) + i) for i in range(6)]
    room = make_room("kitchen", number, things=things)
    graph.show()
    shots = [camera.render(room, pose) for pose in orbit(3, -2, 2)]
    graph.look_at(as_images(shots[0]))
    graph.show(*map(as_images, shots + shots[1:2]))
    times = []
    for _ in range(2 * SCENE_SECONDS):
        graph.wait(0.5)
        start = time.monotonic()
        graph.call("ask", object_id=graph.objects.objects[0].id)
        times.append(time.monotonic() - start)
    turn = number // KINDS_OF_TABLE % len(things)
    centers = [
        [item.pose.position.x, item.pose.position.y, item.pose.position.z] for item in graph.objects.objects
    ]
    nearest = graph.objects.objects[np.linalg.norm(centers - shots[1].boxes[turn].center, axis=1).argmin()]
    graph.call("teach", label=shots[1].names[turn], object_id=nearest.id)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=30)
    parser.add_argument("--rows", type=int, default=6)
    args = parser.parse_args()
    camera, visits = SimulatedCamera(), itertools.count()
    with local_ros(), tempfile.TemporaryDirectory() as folder, closing(LocalGraph(Path(folder))) as graph:
        graph.start(input="images")
        meter, start = Meter(graph), time.monotonic()
        for minute in np.linspace(0, args.minutes, args.rows + 1)[1:]:
            meter.restart()
            asks = []
            while time.monotonic() < start + 60 * minute:
                asks += visit(graph, camera, next(visits))
            counts = {
                "ask ms": 1000 * np.median(asks),
                "views": int(graph.facts("recognizer_node")["stored views"]),
                "contexts": int(graph.facts("context_node")["contexts"]),
            }
            print_row(f"up to minute {minute:.0f}", meter.read() | counts)


if __name__ == "__main__":
    main()
