"""The camera and views_node on one host, the learners on another, through a cut link and back.

    ./run python benchmarks/two_hosts.py

Each host is a network namespace with a /dev/shm of its own. One veth pair joins them, and nothing else is
attached, so no packet leaves them. Needs `unshare`, `nsenter` and `ip`, and root or user namespaces.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path

import cv2
import psutil
import rclpy
from teachable_perception.msg import Context, RecognizedObjectArray

from teachable.simulation import CATALOGUE, SimulatedCamera, facing_table, make_room
from teachable_ros.conversion.sensors import seconds
from teachable_ros.runtime import topics
from teachable_ros.runtime.local_graph import LocalGraph
from teachable_ros.runtime.transport import use_large_message_profile

LINK = "link0"
LEARNERS = ("codebook_node", "recognizer_node", "context_node")
NEW_HOST = (
    *("--net", "--mount", "sh", "-c"),
    'mount -t tmpfs shm /dev/shm && ip link set lo up && exec "$@"',
    "sh",
)
DISCOVERY_VARIABLES = (
    "ROS_AUTOMATIC_DISCOVERY_RANGE",
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",
    "ROS_STATIC_PEERS",
)


class CameraHost:
    """A second host, linked to the one that this process is on."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        holder = subprocess.Popen(
            ["unshare", *NEW_HOST, "sh", "-c", "echo; exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        cleanup.enter_context(holder).stdout.readline()
        self._enter = ["nsenter", f"--target={holder.pid}", "--net", "--mount"]
        ip(f"link add {LINK} type veth peer name {LINK} netns {holder.pid}")
        for address, prefix in (("192.0.2.1/24", []), ("192.0.2.2/24", self._enter)):
            ip(f"address add {address} dev {LINK}", prefix)
            ip(f"link set {LINK} up", prefix)
        time.sleep(2)  # Linux reports the link as running only now, and Fast DDS skips one that is not.

    def start(self, *command: str) -> None:
        process = self._cleanup.enter_context(subprocess.Popen([*self._enter, *command]))
        self._cleanup.callback(process.terminate)

    def set_link(self, state: str) -> None:
        ip(f"link set {LINK} {state}", self._enter)


def ip(command: str, prefix: list[str] | None = None) -> None:
    subprocess.run([*(prefix or []), "ip", *command.split()], check=True)


def record_table(folder: Path, objects: int) -> Path:
    """One simulated 640 x 480 frame, in the files that `replay` plays."""
    camera = SimulatedCamera(640, 480)
    shot = camera.render(make_room("kitchen", 0, things=list(CATALOGUE)[:objects]), facing_table())
    cv2.imwrite(str(folder / "table_depth.png"), shot.depth)
    cv2.imwrite(str(folder / "table_color.png"), shot.color[..., ::-1])
    (folder / "camera.json").write_text(json.dumps(asdict(camera.intrinsics)))
    return folder / "table_depth.png"


def labels(graph: LocalGraph) -> set[str]:
    return {found.label for found in graph.objects.objects}


def teach_everything(graph: LocalGraph) -> set[str]:
    in_sight = graph.wait_for(lambda: list(graph.objects.objects), "objects from the other host", 300)
    taught = {f"thing {found.id}": found.id for found in in_sight}
    for label, object_id in taught.items():
        reply = graph.call("teach", label=label, object_id=object_id)
        if not reply.success:
            raise SystemExit(f"teach failed: {reply.message}")
    graph.wait_for(lambda: labels(graph) == set(taught), "every object to be named")
    return set(taught)


def measure_traffic(graph: LocalGraph, duration: float) -> None:
    answers: list[RecognizedObjectArray] = []
    listener = graph.node.create_subscription(RecognizedObjectArray, "objects", answers.append, topics.EVERY)
    before = psutil.net_io_counters(pernic=True)[LINK]
    graph.wait(duration)
    after = psutil.net_io_counters(pernic=True)[LINK]
    graph.node.destroy_subscription(listener)
    received, sent = after.bytes_recv - before.bytes_recv, after.bytes_sent - before.bytes_sent
    print(f"Frames answered: {len(answers) / duration:.1f} a second")
    print(f"To the learners: {8e-6 * received / duration:.1f} Mbit/s", end=", ")
    print(f"{1e-3 * received / max(1, len(answers)):.0f} kB for each frame answered")
    print(f"Back: {8e-6 * sent / duration:.2f} Mbit/s")


def cut_and_mend(graph: LocalGraph, camera_host: CameraHost, duration: float, taught: set[str]) -> bool:
    camera_host.set_link("down")
    graph.wait(duration)
    refusal, state = graph.call("ask").error_code, graph.context.state
    kept = set(graph.call("list_categories").labels) == taught
    camera_host.set_link("up")
    mended = time.time()
    graph.wait_for(
        lambda: seconds(graph.objects.header.stamp) > mended and labels(graph) == taught, "the same answers"
    )
    print(
        f"Cut for {duration:g} s: ask said {refusal or 'success'}, "
        f"context said {'NO_INPUT' if state == Context.NO_INPUT else f'state {state}'}, "
        f"lessons were {'kept' if kept else 'LOST'}; "
        f"the same answers {time.time() - mended:.1f} s after the link was back"
    )
    return refusal == "STALE_INPUT" and state == Context.NO_INPUT and kept


def on_learner_host(args: argparse.Namespace) -> bool:
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        os.environ["ROS_HOME"] = str(folder)
        camera_host = CameraHost(cleanup)
        quiet = ("--ros-args", "--log-level", "error")
        camera_host.start("views_node", *quiet)
        recording = record_table(folder, args.objects)
        camera_host.start("replay", str(recording), f"--rate={args.rate}", "--hold=600", *quiet)

        use_large_message_profile()
        rclpy.init(args=[])
        cleanup.callback(rclpy.shutdown)
        graph = cleanup.enter_context(closing(LocalGraph(folder)))
        graph.start(*LEARNERS)
        taught = teach_everything(graph)
        print(
            f"Simulated camera, 640 x 480 at {args.rate:g} Hz; {len(taught)} objects taught across the link"
        )
        measure_traffic(graph, args.seconds)
        return all(cut_and_mend(graph, camera_host, duration, taught) for duration in args.cuts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--objects", type=int, default=10, help="things on the table, at most 12 (10)")
    parser.add_argument("--rate", type=float, default=30, help="the camera's frames a second (30)")
    parser.add_argument("--seconds", type=float, default=10, help="how long traffic is measured (10)")
    parser.add_argument(
        "--cuts", type=float, nargs="*", default=[6, 30], help="seconds; DDS drops a peer after 20 (6 30)"
    )
    parser.add_argument("--parent", type=int, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.parent == os.getppid():
        return 0 if on_learner_host(args) else 1
    command = [sys.executable, "-u", *sys.argv, f"--parent={os.getpid()}"]
    environment = {name: value for name, value in os.environ.items() if name not in DISCOVERY_VARIABLES}
    return subprocess.call(["unshare", "--map-root-user", *NEW_HOST, *command], env=environment)


if __name__ == "__main__":
    raise SystemExit(main())
