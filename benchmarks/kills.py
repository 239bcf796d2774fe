"""Kills the nodes at random moments while they are taught, and checks that no acknowledged change is lost."""

from __future__ import annotations

import argparse
import shutil
import signal
import tempfile
import threading
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from std_msgs.msg import Header
from teachable_perception import msg, srv

from object_views import View
from teachable.memory import LESSONS_FILE
from teachable.memory.lessons import StoredLessons
from teachable.memory.stored_views import view_id_of
from teachable.terminal.progress import progress
from teachable_ros.conversion.sensors import cloud_message
from teachable_ros.runtime import qos
from teachable_ros.runtime.local_graph import LocalGraph, local_ros

KILLS_PER_MEMORY = 10  # A young codebook changes often, so many kills fall into an update.

Labels = dict[int, str]


def random_view(random: np.random.Generator) -> View:
    directions = random.normal(size=(3000, 3))
    points = directions / np.linalg.norm(directions, axis=1, keepdims=True) * random.uniform(0.02, 0.1, 3)
    return View(points, random.integers(256, size=(2, 3), dtype=np.uint8)[(points[:, 0] > 0).astype(int)])


def random_change(labels: Labels, random: np.random.Generator) -> tuple[str, dict[str, Any], Labels]:
    """Return a service, its request, and the label of each view once it has succeeded."""
    label = f"kind {random.integers(12)}"
    service = str(random.choice(["teach", "correct", "forget"], p=[0.7, 0.2, 0.1])) if labels else "teach"
    if service == "teach":
        view = random_view(random)
        cloud = cloud_message(view.points, view.colors, Header())
        return service, {"label": label, "cloud": cloud}, {**labels, view_id_of(view): label}
    view_id = list(labels)[random.integers(len(labels))]
    if service == "correct":
        return service, {"label": label, "view_id": view_id}, {**labels, view_id: label}
    return service, {"label": labels[view_id]}, {k: v for k, v in labels.items() if v != labels[view_id]}


def change_until_killed(
    graph: LocalGraph, labels: Labels, random: np.random.Generator, tally: Counter
) -> Labels:
    """Return what the memory holds after the kill: all that was acknowledged, and perhaps one change more."""
    kinds = {"teach": srv.Teach, "correct": srv.Correct, "forget": srv.Forget}
    clients = {name: graph.node.create_client(kind, name) for name, kind in kinds.items()}
    graph.wait_for(lambda: all(client.service_is_ready() for client in clients.values()), "the services")
    process = graph.processes["all_nodes"]
    threading.Timer(random.uniform(0.05, 1.0), process.kill).start()
    attempted = labels
    while process.poll() is None:
        service, request, attempted = random_change(labels, random)
        future = clients[service].call_async(kinds[service].Request(**request))
        graph.wait_for(lambda future=future: future.done() or process.poll() is not None, service)
        if future.done():
            assert future.result().success, future.result().message
            labels = attempted
            tally[f"acknowledged: {service}"] += 1
    graph.stop("all_nodes", how=signal.SIGKILL)
    for client in clients.values():
        graph.node.destroy_client(client)
    tally["kills inside a write"] += any(graph.memory_dir.glob("*-journal"))
    with closing(StoredLessons(graph.memory_dir / LESSONS_FILE, read_only=True)) as store:
        stored = {lesson.view_id: lesson.label for lesson in store.lessons()}
    tally["kills that lost a change"] += stored not in (labels, attempted)
    return stored


def kill_repeatedly(graph: LocalGraph, kills: int, seed: int = 0) -> Counter:
    """A memory that does not open raises ChildProcessError."""
    random, tally = np.random.default_rng(seed), Counter()
    graph.node.create_subscription(
        msg.Codebook, "codebook", lambda _: tally.update(["codebooks"]), qos.LATCHED
    )
    labels: Labels = {}
    graph.start("all_nodes")
    for kill in progress(range(1, kills + 1), "Killing"):
        labels = change_until_killed(graph, labels, random, tally)
        graph.start("all_nodes")
        tally["kills"] += 1
        if kill % KILLS_PER_MEMORY == 0:
            graph.stop("all_nodes")
            shutil.rmtree(graph.memory_dir)
            labels = {}
            graph.start("all_nodes")
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    args = parser.parse_args()
    with local_ros(), tempfile.TemporaryDirectory() as folder, closing(LocalGraph(Path(folder))) as graph:
        used = shutil.disk_usage("/dev/shm").used
        for name, count in sorted(kill_repeatedly(graph, args.kills).items()):
            print(f"{name}: {count}")
        graph.stop("all_nodes")
        print(f"growth of /dev/shm: {(shutil.disk_usage('/dev/shm').used - used) / 2**20:.0f} MB")


if __name__ == "__main__":
    main()
