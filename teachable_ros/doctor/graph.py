"""Looks at the running graph for a few seconds."""

from __future__ import annotations

import shlex
import time
from collections.abc import Callable, Iterator
from contextlib import closing

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.srv import GetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python
from rclpy.signals import SignalHandlerOptions

from teachable.config.settings import PARAMETERS, Settings
from teachable.doctor.finding import Finding
from teachable_ros.camera.presets import TOPIC_ARGUMENTS, LaunchArguments
from teachable_ros.doctor.cameras import find_cameras
from teachable_ros.doctor.listener import CameraListener
from teachable_ros.doctor.middleware import examine_middleware
from teachable_ros.nodes.views import ViewsNode
from teachable_ros.runtime import qos
from teachable_ros.runtime.transport.large_messages import use_large_message_profile

_DISCOVERY = 2.5  # Seconds, which also bring each node's diagnostics.
_SLOW_DISCOVERY = 6.0  # So many more on a busy host. DDS repeats a missed announcement after 3 s.
_CAMERA_TYPES = {
    f"sensor_msgs/msg/{name}": name for name in ("Image", "CompressedImage", "CameraInfo", "PointCloud2")
}


def examine_graph(
    topic: str | None, namespace: str | None, settings: Settings | None, duration: float
) -> Iterator[Finding]:
    """Read `topic`, or else what a running `views_node` reads, or else the likeliest camera."""
    yield from examine_middleware()
    use_large_message_profile()
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        with closing(_Survey(namespace)) as survey:
            yield from _examine(survey, topic and "/" + topic.strip("/"), settings, duration)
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
    if topic or (cameras and next(iter(topics.values()), "") not in published):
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
        if "CompressedImage" in published.values():
            remedy += " Unpack compressed images with `ros2 run image_transport republish`."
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
        self._node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, qos.REQUESTS)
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
        """Whether a camera has shown up, and `views_node` has reported if it runs."""
        cameras = find_cameras(self.published())
        is_awaited = "views_node" in self._node.get_node_names() and not self._views_node()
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
