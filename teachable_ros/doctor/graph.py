"""Looks at the running graph for a few seconds, and finds the launch arguments that fit its cameras."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from os.path import commonprefix
from pathlib import Path
from posixpath import dirname

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.srv import GetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python
from rclpy.signals import SignalHandlerOptions

from teachable.doctor import Finding
from teachable_core.config.settings import PARAMETERS, Settings
from teachable_ros.camera.presets import (
    CAMERAS,
    TOPIC_ARGUMENTS,
    TRANSPORTS,
    LaunchArguments,
    info_beside,
    names_of,
)
from teachable_ros.doctor.listener import CameraListener
from teachable_ros.nodes.views import ViewsNode
from teachable_ros.runtime.profiles import (
    MIB,
    PROFILE_VARIABLES,
    has_users_profile,
    keeps_to_localhost,
    middleware,
    uses_fast_dds,
)
from teachable_ros.runtime.topics import REQUESTS
from teachable_ros.runtime.transport import SHARED_MEMORY, use_large_message_profile

_DISCOVERY = 2.5  # Seconds, which also bring each node's diagnostics.
_SLOW_DISCOVERY = 6.0  # So many more on a busy host. DDS repeats a missed announcement after 3 s.
_CAMERA_TYPES = {
    f"sensor_msgs/msg/{name}": name for name in ("Image", "CompressedImage", "CameraInfo", "PointCloud2")
}
_NO_COLOR = re.compile(r"depth|disparity|infra|/ir/|confidence", re.IGNORECASE)
_DRIVER_SEGMENT = 32 * MIB  # As in config/large_messages.xml.
_SOCKET_LIMIT = Path("/proc/sys/net/core/rmem_max")


def examine_graph(
    topic: str | None, namespace: str | None, settings: Settings | None, duration: float
) -> Iterator[Finding]:
    """Read `topic`, or else what a running `views_node` reads, or else the likeliest camera."""
    yield from examine_middleware()
    use_large_message_profile()
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        with closing(_Survey(namespace)) as survey:
            yield from _examine(survey, topic and _uncompressed("/" + topic.strip("/")), settings, duration)
    finally:
        rclpy.shutdown()


def _examine(
    survey: _Survey, topic: str | None, settings: Settings | None, duration: float
) -> Iterator[Finding]:
    survey.spin(_DISCOVERY)
    survey.spin(_SLOW_DISCOVERY, lambda: survey.has_found(topic))
    published = survey.published()
    cameras = find_cameras(published)
    for name, arguments in cameras.items():
        words = " ".join(f"{argument}:={shlex.quote(value)}" for argument, value in arguments.items())
        yield Finding("Camera", f"{name} is read with the launch arguments {words}")
    settings = settings or survey.views_settings()
    topics = {} if topic else survey.views_topics()
    if topic or (cameras and not _is_published(next(iter(topics.values()), ""), published)):
        if topic and topic not in cameras:
            raise ValueError(f"no camera publishes on {topic}. Candidates: {', '.join(cameras) or 'none'}")
        if topics:
            waiting = f"views_node reads {next(iter(topics.values()))}, which nothing publishes."
            yield Finding("Camera", f"{waiting} Launch it with the arguments above.", True)
        topics = dict(LaunchArguments(**cameras[topic or next(iter(cameras))]).remappings())
    if topics:
        given = {name: parameter.value_in(settings) for name, parameter in PARAMETERS.items()}
        kind = "cloud" if "points" in topics else "images"
        listener = CameraListener(topics, Settings.from_parameters(given | {"input": kind}))
        survey.executor.add_node(listener)
        survey.spin(duration)
        yield from listener.findings()
    else:
        remedy = "Start the driver with this shell's ROS_DOMAIN_ID and RMW_IMPLEMENTATION."
        seen = f"Other camera topics: {', '.join(published) or 'none'}."
        yield Finding(
            "Camera", f"No cloud is published, and no depth with a CameraInfo. {remedy} {seen}", True
        )
    yield from survey.node_findings()


class _Survey:
    """The graph's topics, and the diagnostics and parameters of this package's nodes."""

    def __init__(self, namespace: str | None) -> None:
        self._node = Node("doctor", start_parameter_services=False)
        self._namespace = namespace
        self._statuses: dict[str, DiagnosticStatus] = {}
        self._node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, REQUESTS)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self._node)

    def close(self) -> None:
        nodes = self.executor.get_nodes()
        self.executor.shutdown()
        for node in nodes:
            node.destroy_node()

    def spin(self, duration: float, done: Callable[[], bool] = bool) -> None:
        end = time.monotonic() + duration
        while time.monotonic() < end and not done():
            self.executor.spin_once(timeout_sec=0.05)

    def published(self) -> dict[str, str]:
        return {
            topic: _CAMERA_TYPES[kind]
            for topic, (kind, *_) in sorted(self._node.get_topic_names_and_types())
            if kind in _CAMERA_TYPES and self._node.count_publishers(topic) and "/debug_" not in topic
        }

    def has_found(self, topic: str | None) -> bool:
        """Whether a camera has shown up, and `views_node` has reported if it runs or was asked for."""
        cameras = find_cameras(self.published())
        is_expected = self._namespace is not None or "views_node" in self._node.get_node_names()
        is_awaited = is_expected and not self._views_node()
        return bool(topic in cameras if topic else cameras) and not is_awaited

    def views_topics(self) -> dict[str, str]:
        values = self._statuses[name].values if (name := self._views_node()) else ()
        return {item.key: item.value for item in values if item.key in TOPIC_ARGUMENTS}

    def views_settings(self) -> Settings:
        if not (node := self._views_node()):
            return Settings()
        names = [name for name, each in PARAMETERS.items() if {name, each.group} & {*ViewsNode.USES}]
        client = self._node.create_client(GetParameters, f"{node}/get_parameters")
        self.spin(_SLOW_DISCOVERY, client.service_is_ready)
        reply = client.call_async(GetParameters.Request(names=names))
        self.spin(_SLOW_DISCOVERY, reply.done)
        values = reply.result().values if reply.done() else ()
        return Settings.from_parameters(
            dict(zip(names, map(parameter_value_to_python, values), strict=False))
        )

    def node_findings(self) -> Iterator[Finding]:
        if not self._statuses:
            yield Finding("Nodes", "None of this package's nodes is running.")
        for name, status in sorted(self._statuses.items()):
            facts = {item.key: item.value for item in status.values}
            if facts["state"] != "active":
                yield Finding("Nodes", f"{name} is not active. It may be starting, or need activating.", True)
            elif status.level != DiagnosticStatus.OK:
                yield Finding("Nodes", f"{name}: {status.message}", True)
            else:
                load = f"{facts['input rate (Hz)']} Hz, and is busy {facts['busy (%)']}% of the time"
                yield Finding("Nodes", f"{name} takes {load}.")

    def _views_node(self) -> str | None:
        return next((name for name in sorted(self._statuses) if name.endswith("/views_node")), None)

    def _on_diagnostics(self, report: DiagnosticArray) -> None:
        for status in report.status:
            namespace = status.name.rpartition("/")[0]
            is_ours = {"state", "busy (%)"} <= {item.key for item in status.values}
            if is_ours and (self._namespace is None or self._namespace.strip("/") == namespace.strip("/")):
                self._statuses[status.name] = status


def find_cameras(published: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """Return launch arguments by cloud or depth topic: presets, then other images, then other clouds.

    Args:
        published: The type of each topic, such as "Image".
    """
    cameras: dict[str, dict[str, str]] = {}
    presets = sorted(_presets(published), key=len)  # Those in their driver's own namespace come first.
    for arguments in (*presets, *_images(published), *_clouds(published)):
        topics = dict(LaunchArguments(**arguments).remappings())
        cameras.setdefault(topics.get("points") or topics["depth/image"], arguments)
    return cameras


def _is_published(topic: str, published: Mapping[str, str]) -> bool:
    return any(name in published for name in names_of(topic))


def _uncompressed(topic: str) -> str:
    return dirname(topic) if topic.endswith(TRANSPORTS) else topic


def _presets(published: Mapping[str, str]) -> Iterator[dict[str, str]]:
    for name, camera in CAMERAS.items():
        first, *others = (f"/{topic}" for topic in camera.topics.values())
        for namespace in (
            topic.removesuffix(first) for topic in map(_uncompressed, published) if topic.endswith(first)
        ):
            if all(_is_published(namespace + other, published) for other in others):
                moved = namespace.strip("/") != camera.namespace
                yield {"camera": name} | ({"camera_namespace": namespace or "/"} if moved else {})


def _images(published: Mapping[str, str]) -> Iterator[dict[str, str]]:
    images = sorted({_uncompressed(topic) for topic, kind in published.items() if kind.endswith("Image")})
    colors = [topic for topic in images if not _NO_COLOR.search(topic)]
    for depth in images:
        if "depth" in depth.lower() and info_beside(depth) in published:
            shared = {color: len(commonprefix([color, depth])) for color in colors}  # noqa: RUF071
            color = max(shared, key=shared.__getitem__, default="")
            yield {"depth_image": depth} | ({"color_image": color} if color else {})


def _clouds(published: Mapping[str, str]) -> Iterator[dict[str, str]]:
    clouds = [topic for topic, kind in published.items() if kind == "PointCloud2"]
    for topic in sorted(clouds, key=lambda topic: (not re.search("color|rgb|registered", topic), topic)):
        yield {"points": topic}


def examine_middleware(environment: Mapping[str, str] = os.environ) -> Iterator[Finding]:
    reach = ", this host only" if keeps_to_localhost(environment) else ""
    domain = environment.get("ROS_DOMAIN_ID") or 0
    yield Finding("Middleware", f"{middleware(environment)} on domain {domain}{reach}.")
    ignores_it = environment.get("ROS_DISTRO", "") not in ("humble", "iron", "jazzy", "")
    asked = environment.get("ROS_LOCALHOST_ONLY") == "1"
    if asked and ignores_it and environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE") != "LOCALHOST":
        remedy = "Export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST to keep other programs on this host too."
        yield Finding("Middleware", f"This ROS ignores ROS_LOCALHOST_ONLY. {remedy}", True)
    if uses_fast_dds(environment):
        yield from _fast_dds(environment)
    elif "cyclone" in middleware(environment) and int(_SOCKET_LIMIT.read_text()) < 8 * MIB:
        remedy = "Run: sudo sysctl -w net.core.rmem_max=33554432, and see docs/cameras.md."
        yield Finding("Middleware", f"A socket's buffer cannot hold a cloud. {remedy}", True)


def _fast_dds(environment: Mapping[str, str]) -> Iterator[Finding]:
    if has_users_profile(environment):
        yield Finding("Middleware", "Fast DDS has your own settings, which the nodes leave as they are.")
    for name in PROFILE_VARIABLES:
        if environment.get(name) and not Path(environment[name]).is_file():
            yield Finding(
                "Middleware", f"{name} names no file: {environment[name]}. Correct or unset it.", True
            )
    if SHARED_MEMORY.is_dir() and (free := shutil.disk_usage(SHARED_MEMORY).free) < _DRIVER_SEGMENT:
        remedy = "Run `fastdds shm clean`, or give the container --shm-size=256m."
        yield Finding("Middleware", f"{SHARED_MEMORY} has only {free // MIB} MB free. {remedy}", True)
