"""Kills the writers of a memory at random moments, and checks that no acknowledged change is lost."""

from __future__ import annotations

import argparse
import shutil
import signal
import sys
import tempfile
import threading
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
from std_msgs.msg import Header
from teachable_perception import srv

from benchmarks import forked_kills
from benchmarks.forked_kills import KILLS_PER_MEMORY, Labels, random_change
from codebook_learner import warm_up
from teachable_core.memory.folder import LESSONS_FILE
from teachable_core.memory.lessons import StoredLessons
from teachable_core.progress import progress
from teachable_ros.conversion.sensors import cloud_message
from teachable_ros.runtime.local_graph import LocalGraph, local_ros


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
        if (view := request.pop("view", None)) is not None:
            request["cloud"] = cloud_message(view.points, view.colors, Header())
        future = clients[service].call_async(kinds[service].Request(**request))
        graph.wait_for(lambda future=future: future.done() or process.poll() is not None, service)
        if future.done():
            assert future.result().success, future.result().message
            labels = attempted
            tally["acknowledged"] += 1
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
    parser.add_argument("--kills", type=int, default=1000, help="in all")
    parser.add_argument("--of-nodes", type=int, default=10, help="how many of them hit `all_nodes`")
    args = parser.parse_args()
    random, forks = np.random.default_rng(0), args.kills - args.of_nodes
    warm_up()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tallies = {  # Before ROS starts its threads, which a fork would lack.
            "changes": forked_kills.kill_during_changes(folder / "changes", forks - 2 * (forks // 5), random),
            "migration": forked_kills.kill_during_migration(folder / "migration", forks // 5, random),
            "import": forked_kills.kill_during_import(folder / "import", forks // 5, random),
        }
        if args.of_nodes:
            with local_ros(), closing(LocalGraph(folder)) as graph:
                tallies["all_nodes"] = kill_repeatedly(graph, args.of_nodes)
    for title, tally in tallies.items():
        print(f"{title}: {', '.join(f'{name} {count}' for name, count in sorted(tally.items()))}")
    sys.exit(any(tally["kills that lost a change"] for tally in tallies.values()))


if __name__ == "__main__":
    main()
