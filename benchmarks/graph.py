"""Measures the whole graph at 30 Hz, with 100 things taught, on the simulated camera or on a real frame."""

from __future__ import annotations

import argparse
import itertools
import shutil
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
from teachable_perception.msg import RecognizedObjectArray

from teachable import Perception
from teachable.readers.calibration import CAMERA_FILE
from teachable.readers.images import image_beside, read_color, read_depth
from teachable.readers.stills import read_camera
from teachable.simulation import Room, Shot, SimulatedCamera, facing_table, make_room, orbit, random_thing
from teachable_core.progress import progress
from teachable_ros.camera.output import Messages, as_cloud, as_images, of_camera
from teachable_ros.camera.presets import NODES
from teachable_ros.conversion.sensors import seconds
from teachable_ros.runtime import topics
from teachable_ros.runtime.local_graph import LocalGraph, local_ros

RATE = 30
SIZES = {"640x480": (640, 480), "1280x720": (1280, 720)}
LAYOUTS = {"all_nodes": ["all_nodes"], "four": NODES, "models": [*NODES, "models_node"]}
LAYOUTS["two_cameras"] = [*NODES, "views_node_wrist"]
CHOICES = {
    "size": list(SIZES),
    "layout": list(LAYOUTS),
    "input": ["images", "cloud"],
    "scene": ["still", "moving"],
}


def table_of_ten(number: int) -> Room:
    return make_room("kitchen", number, things=[random_thing(10 * number + i) for i in range(10)])


def teach_a_hundred(folder: Path) -> None:
    """Teach three views of each of 100 things."""
    camera = SimulatedCamera()
    with Perception(folder) as perception:
        for room in progress([table_of_ten(number) for number in range(10)], "Teaching"):
            for azimuth in (-25, 0, 25):
                shot = camera.render(room, facing_table(azimuth))
                objects = perception.observe(shot.frame).objects
                for name, box in zip(shot.names, shot.boxes, strict=True):
                    distances = [np.linalg.norm(item.box.center - box.center) for item in objects]
                    perception.teach(name, object_id=objects[np.argmin(distances)].id)


def simulated_film(size: str, scene: str) -> list[Shot]:
    """Render ahead, so that ray casting takes no core. The moving camera swings at 15 degrees a second."""
    camera, room = SimulatedCamera(*SIZES[size]), table_of_ten(0)
    poses = orbit(RATE + 1, -7.5, 7.5) if scene == "moving" else [facing_table()] * 8
    return [camera.render(room, pose) for pose in poses]


def real_film(path: Path, scene: str) -> list[Shot]:
    """One real frame with fresh noise each time. The moving camera pans over it by 2 pixels a frame."""
    depth, color = read_depth(path), read_color(image_beside(path, "color"))
    camera, random, shots = read_camera(path.with_name(CAMERA_FILE)), np.random.default_rng(0), []
    for shift in range(-RATE, RATE + 1, 2) if scene == "moving" else [0] * 8:
        noisy = np.rint(depth + random.normal(0, 1, depth.shape) * (depth > 5)).astype(np.uint16)
        grainy = np.clip(color + random.normal(0, 2, color.shape), 0, 255).astype(np.uint8)
        images = (np.roll(image, shift, axis=1) for image in (noisy, grainy))
        shots.append(Shot(*images, None, 0.0, camera, None, None))
    return shots


class Meter:
    """Follows `objects` and the processes of a graph."""

    def __init__(self, graph: LocalGraph) -> None:
        self._processes = [psutil.Process(process.pid) for process in graph.processes.values()]
        graph.node.create_subscription(RecognizedObjectArray, "objects", self._note, topics.EVERY)
        self.restart()

    def restart(self) -> None:
        self._frames: list[tuple[float, int, int]] = []
        self._since, self._cpu_before = time.monotonic(), self._cpu()

    def read(self) -> dict[str, float]:
        elapsed = time.monotonic() - self._since
        latencies, found, known = np.array(self._frames).T
        return {
            "frames/s": len(latencies) / elapsed,
            "median ms": 1000 * np.median(latencies),
            "95% ms": 1000 * np.quantile(latencies, 0.95),
            "cores": (self._cpu() - self._cpu_before) / elapsed,
            "MB": sum(process.memory_full_info().pss for process in self._processes) / 1e6,
            "objects": found.mean(),
            "known": known.mean(),
        }

    def _cpu(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self._processes)

    def _note(self, message: RecognizedObjectArray) -> None:
        latency = time.time() - seconds(message.header.stamp)
        self._frames.append((latency, len(message.objects), sum(item.known for item in message.objects)))


def print_row(title: str, figures: dict[str, float]) -> None:
    print(f"{title:34}", *(f"{name} {value:.1f} " for name, value in figures.items()), flush=True)


def measure(
    memory: Path, frames: list[Messages], layout: str, input: str, duration: float
) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, closing(LocalGraph(Path(folder))) as graph:
        shutil.copytree(memory, graph.memory_dir)
        graph.start(*LAYOUTS[layout], input=input)
        graph.frame_period = 1 / RATE
        if layout == "two_cameras":  # Each at half the rate, and the second begins elsewhere in the film.
            later = frames[len(frames) // 3 :] + frames[: len(frames) // 3]
            frames = [head | of_camera("wrist", wrist) for head, wrist in zip(frames, later, strict=True)][
                ::2
            ]
            graph.frame_period *= 2
        graph.show(*frames)
        meter = Meter(graph)
        graph.wait(4)
        meter.restart()
        graph.wait(duration)
        return meter.read()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, choices in CHOICES.items():
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=choices[:2])
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--frame", type=Path, metavar="NAME_depth.png", help="show this real frame instead")
    args = parser.parse_args()
    with local_ros(), tempfile.TemporaryDirectory() as memory:
        teach_a_hundred(Path(memory))
        sizes = ["real"] if args.frame else args.size
        for size, input, scene in itertools.product(sizes, args.input, args.scene):
            shots = real_film(args.frame, scene) if args.frame else simulated_film(size, scene)
            frames = [as_images(shot) if input == "images" else as_cloud(shot.frame) for shot in shots]
            frames += frames[-2:0:-1]
            for layout in args.layout:
                figures = measure(Path(memory), frames, layout, input, args.seconds)
                print_row(f"{size} {input} {scene} {layout}", figures)


if __name__ == "__main__":
    main()
