"""What the console costs beside the nodes, and how many pictures a second a browser gets.

    python benchmarks/console_speed.py

A simulated camera sends 640 × 480 clouds at 30 Hz. The viewer is a bare WebSocket that asks for each next
picture as the page does, so that no browser shares the cores with the robot.
"""

from __future__ import annotations

import asyncio
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import aiohttp
import psutil

from teachable.simulation import SimulatedCamera, facing_table, make_room
from teachable_ros.camera.output import as_cloud
from teachable_ros.runtime.local_graph import LocalGraph, local_ros

SECONDS = 8.0


async def watch(link: str, sizes: list[int], done: threading.Event) -> None:
    async with (
        aiohttp.ClientSession() as session,
        session.ws_connect(link) as socket,
    ):
        await socket.send_str("next")
        async for message in socket:
            if done.is_set():
                break
            if message.type == aiohttp.WSMsgType.BINARY:
                sizes.append(len(message.data))
                await socket.send_str("next")


def measure(graph: LocalGraph, title: str, sizes: list[int]) -> None:
    console = psutil.Process(graph.processes["console_node"].pid)
    console.cpu_percent()
    start, before = time.monotonic(), len(sizes)
    graph.wait(SECONDS)
    seconds, sent = time.monotonic() - start, sizes[before:]
    cost, rate = console.cpu_percent(), graph.facts("recognizer_node")["input rate (Hz)"]
    flow = f"{len(sent) / seconds:.1f} pictures and {sum(sent) / seconds / 1000:.0f} kB a second"
    print(f"{title}: console_node takes {cost:.0f}% of a core; {flow}; objects at {rate} Hz")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, local_ros(), closing(LocalGraph(Path(folder))) as graph:
        graph.start("all_nodes", "console_node", console_port=0)
        graph.wait_for(lambda: graph.facts("console_node").get("port"), "the console")
        graph.frame_period = 1 / 30
        graph.look_at(as_cloud(SimulatedCamera().render(make_room(), facing_table()).frame))
        graph.wait(6.0)  # Until it has its views for the questions.
        measure(graph, "No viewer", [])

        sizes: list[int] = []
        done = threading.Event()
        viewer = threading.Thread(
            target=asyncio.run, args=[watch(graph.console_link("api/socket"), sizes, done)]
        )
        viewer.start()
        try:
            graph.wait_for(lambda: sizes, "a picture")
            measure(graph, "One viewer", sizes)
        finally:
            done.set()
            viewer.join()


if __name__ == "__main__":
    main()
