"""Eight hours of the nodes, the map and the console, in compressed time.

A simulated camera with poses sways over one of twelve tables for five seconds, and its stamps then skip to
the next visit. Each visit has a lesson and ten requests. One browser watches, and one never reads. In the
first three hours, each node is killed and started again. After those, a leak has time to show.
"""

from __future__ import annotations

import argparse
import asyncio
import base64
import signal
import socket
import tempfile
import threading
import time
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
import numpy as np
import psutil
from rclpy.clock import Clock
from rclpy.duration import Duration
from rclpy.time import Time
from teachable_perception.msg import RecognizedObjectArray

from benchmarks.console_speed import watch
from teachable.simulation import Shot, SimulatedCamera, make_room, orbit, random_thing
from teachable_ros.camera.output import Messages, as_images, pose_messages
from teachable_ros.camera.presets import NODES
from teachable_ros.conversion.sensors import seconds
from teachable_ros.runtime import topics
from teachable_ros.runtime.local_graph import LocalGraph, local_ros

HOURS, TABLES, THINGS, VISIT_SECONDS = 8, 12, 6, 5
PROCESSES = (*NODES, "map_node", "console_node")
_NEXT = b"\x81\x84\0\0\0\0next"  # As a WebSocket's frame.


class SkippingClock(Clock):
    skipped = 0.0

    def now(self) -> Time:
        return super().now() + Duration(seconds=self.skipped)


class Soak:
    def __init__(self, graph: LocalGraph) -> None:
        self.graph, self.clock, self._camera = graph, SkippingClock(), SimulatedCamera()
        self.latencies: list[float] = []
        self.asks: list[float] = []
        self.pictures: list[int] = []
        self.done = threading.Event()
        self._stalled = socket.socket()
        graph.node.get_clock = lambda: self.clock
        graph.node.create_subscription(RecognizedObjectArray, "objects", self._note, topics.EVERY)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]

    def start(self, *names: str) -> None:
        self.graph.start(*names, input="images", output_frame="map", console_port=self._port)

    def keep_watching(self, link: str) -> None:
        while not self.done.wait(0.5):
            with suppress(aiohttp.ClientError, OSError):
                asyncio.run(watch(link, self.pictures, self.done))

    def visit(self, number: int) -> None:
        graph, table = self.graph, number % TABLES
        room = make_room("kitchen", number, things=[random_thing(THINGS * table + i) for i in range(THINGS)])
        shots = [self._camera.render(room, pose) for pose in orbit(5, -2, 2)]
        film = [posed(shot, 5.0 * table) for shot in (*shots, *shots[-2:0:-1])]
        graph.look_at(film[0])
        graph.show(*film)
        for _ in range(2 * VISIT_SECONDS):
            graph.wait(0.5)
            self._ask_without_reading()
            start = time.monotonic()
            graph.call("ask", object_id=graph.objects.objects[0].id)
            self.asks.append(time.monotonic() - start)
        turn = number // TABLES % THINGS
        center = room.things[turn].box.center + np.array([5.0 * table, 0, 0])
        distances = {
            item.id: np.linalg.norm(
                center - [item.pose.position.x, item.pose.position.y, item.pose.position.z]
            )
            for item in graph.objects.objects
        }
        graph.call("teach", label=room.things[turn].name, object_id=min(distances, key=distances.get))
        graph.show()
        graph.wait(0.3)

    def _ask_without_reading(self) -> None:
        try:
            self._stalled.sendall(_NEXT)
        except OSError:  # It is not connected yet, or the console has given up on it.
            self._stalled.close()
            self._stalled = socket.create_connection(("127.0.0.1", self._port))
            query, key = urlsplit(self.graph.console_link()).query, base64.b64encode(bytes(16)).decode()
            headers = f"Host: localhost|Connection: Upgrade|Upgrade: websocket|Sec-WebSocket-Key: {key}"
            request = f"GET /api/socket?{query} HTTP/1.1|{headers}|Sec-WebSocket-Version: 13||"
            self._stalled.sendall(request.replace("|", "\r\n").encode())

    def _note(self, objects: RecognizedObjectArray) -> None:
        self.latencies.append(self.clock.now().nanoseconds * 1e-9 - seconds(objects.header.stamp))


def posed(shot: Shot, x: float) -> Messages:
    pose = shot.pose.matrix
    pose[0, 3] += x
    return pose_messages(replace(shot.frame, pose=pose), "map", {}) | as_images(shot)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visits", type=int, default=9, help="in each hour; at 720, no time is skipped")
    visits = parser.parse_args().visits
    with local_ros(), tempfile.TemporaryDirectory() as folder, closing(LocalGraph(Path(folder))) as graph:
        soak, victims = Soak(graph), iter(PROCESSES)
        soak.start(*PROCESSES)
        viewer = threading.Thread(
            target=soak.keep_watching, args=[graph.console_link("api/socket")], daemon=True
        )
        viewer.start()
        names = [
            "Hour",
            "Frames",
            "Median ms",
            "95% ms",
            "Ask ms",
            "Pictures",
            "Views",
            "Entries",
            "Questions",
        ]
        names += [f"MB {name.removesuffix('_node')}" for name in PROCESSES]
        print(f"| {' | '.join(names)} |\n|{'---|' * len(names)}")
        for hour in range(HOURS):
            for number in range(visits):
                if number in (0, visits // 2) and (victim := next(victims, None)):
                    graph.stop(victim, how=signal.SIGKILL)
                    soak.start(victim)
                soak.visit(hour * visits + number)
                soak.clock.skipped += 3600 / visits - VISIT_SECONDS
            row = [hour + 1, len(soak.latencies), *1000 * np.quantile(soak.latencies, [0.5, 0.95])]
            row += [1000 * np.median(soak.asks), len(soak.pictures)]
            row += [
                int(graph.facts("recognizer_node")["stored views"]),
                int(graph.facts("map_node")["entries"]),
                int(graph.facts("console_node")["sightings"]),
            ]
            memories = [psutil.Process(graph.processes[name].pid).memory_info() for name in PROCESSES]
            row += [(memory.rss - memory.shared) / 1e6 for memory in memories]
            print(f"| {' | '.join(f'{value:.0f}' for value in row)} |", flush=True)
            for measured in (soak.latencies, soak.asks, soak.pictures):
                measured.clear()
        soak.done.set()


if __name__ == "__main__":
    main()
