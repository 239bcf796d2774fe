"""Measures the running nodes as a memory grows to 10,000 views of 5,000 points in 1,000 categories."""

from __future__ import annotations

import argparse
import itertools
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
from std_msgs.msg import Header
from teachable_perception.msg import Codebook

from benchmarks.graph import print_row
from codebook_learner import ObjectSettings
from codebook_learner.codebook.online import CodebookLearner
from object_views import View
from teachable import Perception
from teachable_core.memory.folder import LESSONS_FILE
from teachable_core.memory.lessons import StoredLessons
from teachable_core.memory.views import view_id_of
from teachable_core.progress import progress
from teachable_ros.conversion.objects import codebook_message
from teachable_ros.conversion.sensors import cloud_message
from teachable_ros.runtime import topics
from teachable_ros.runtime.local_graph import LocalGraph, local_ros

VIEWS_PER_CATEGORY = 10
REQUESTS = 40


def striped_dome(number: int) -> tuple[str, View]:
    """Return a made-up lesson. Ten in a row share a shape and colours."""
    category = number // VIEWS_PER_CATEGORY
    looks, sensor = np.random.default_rng(category), np.random.default_rng([category, number])
    v, u = np.mgrid[-1:1:80j, -1:1:80j]
    mask = u**2 + v**2 < 1
    u, v = u[mask], v[mask]
    points = np.column_stack([u, v, -np.sqrt(1 - u**2 - v**2)]) * looks.uniform(0.02, 0.1, 3)
    points += sensor.normal((0, 0, 0.8), 0.001, points.shape)
    stripes = (looks.uniform(1, 6) * (u + sensor.normal(0, 0.3) * v)).astype(int) % 3
    colors = looks.integers(20, 236, (3, 3))[stripes] + sensor.integers(-9, 10, points.shape)
    return f"kind {category}", View(points, colors.astype(np.uint8), mask=mask, viewpoint=np.zeros(3))


def fill(folder: Path, numbers: Iterator[int], size: int) -> None:
    with closing(StoredLessons(folder / LESSONS_FILE)) as store, store.change("fill") as change:
        for _ in progress(range(size - sum(store.table.view_counts.values())), "Storing"):
            label, view = striped_dome(next(numbers))
            change.store(view_id_of(view), view, label)
    Perception(folder).close()  # Learns words from the lessons, and encodes them.


def timed(graph: LocalGraph, service: str, number: int) -> float:
    label, view = striped_dome(number)
    fields = {"cloud": cloud_message(view.points, view.colors, Header())}
    start = time.monotonic()
    assert graph.call(service, **fields, **({"label": label} if service == "teach" else {})).success
    return 1000 * (time.monotonic() - start)


def measure(graph: LocalGraph, numbers: Iterator[int]) -> dict[str, float]:
    start = time.monotonic()
    process = psutil.Process(graph.spawn("recognizer_node").pid)
    graph.call("list_categories", timeout=600)
    figures = {"start s": time.monotonic() - start}
    graph.wait(5)
    figures["ask ms"] = np.median([timed(graph, "ask", 10**6 + number) for number in range(REQUESTS)])
    figures["teach ms"] = np.median([timed(graph, "teach", next(numbers)) for _ in range(REQUESTS)])
    figures["MB"] = process.memory_info().rss / 1e6
    figures["file MB"] = (graph.memory_dir / LESSONS_FILE).stat().st_size / 1e6
    return figures | ask_during_a_swap(graph, process, seed=process.pid)


def ask_during_a_swap(graph: LocalGraph, process: psutil.Process, seed: int) -> dict[str, float]:
    words = CodebookLearner(ObjectSettings(), seed)  # A new seed, so that no encoding is cached.
    for number in range(0, 600, VIEWS_PER_CATEGORY):
        words.observe(striped_dome(number)[1], taught=True)
    publisher = graph.node.create_publisher(Codebook, "codebook", topics.LATCHED)
    publisher.publish(codebook_message(words.codebook))
    start, asks, peak = time.monotonic(), [], 0
    while graph.facts("recognizer_node")["codebook"] != words.codebook.id:
        asks.append(timed(graph, "ask", 10**6))
        peak = max(peak, process.memory_info().rss)
        graph.wait(0.1)
    graph.node.destroy_publisher(publisher)
    return {"swap s": time.monotonic() - start, "slowest ask in it ms": max(asks), "MB in it": peak / 1e6}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1000, 10_000])
    args = parser.parse_args()
    numbers = itertools.count()
    with local_ros(), tempfile.TemporaryDirectory() as folder, closing(LocalGraph(Path(folder))) as graph:
        for size in args.sizes:
            fill(graph.memory_dir, numbers, size)
            print_row(f"{size} views", measure(graph, numbers))
            graph.stop("recognizer_node")


if __name__ == "__main__":
    main()
