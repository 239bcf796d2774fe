"""Talks to running nodes, as a person's program would. The demo, the tests and the benchmarks use it."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from teachable_perception import msg

from teachable_core.memory.folder import DEFAULT_NAMESPACE
from teachable_ros.camera.output import CameraOutput, Messages
from teachable_ros.conversion.sensors import seconds
from teachable_ros.runtime import topics
from teachable_ros.runtime.node import service_type

Found = TypeVar("Found")


class Client:
    """Keeps the first camera's newest `objects`, `context` and diagnostics, and shows what it is given.

    It has no thread: it listens and sends frames only while one of its methods waits.
    """

    def __init__(self, namespace: str = DEFAULT_NAMESPACE) -> None:
        self.node = Node("client", namespace=namespace, start_parameter_services=False)
        self.camera = CameraOutput(self.node)
        self.frame_period = 0.1
        self.objects = msg.RecognizedObjectArray()
        self.objects_of: dict[str, msg.RecognizedObjectArray] = {}
        self.context = msg.Context()
        self.diagnostics: dict[str, DiagnosticStatus] = {}
        self._showing: Iterator[Messages] | None = None
        self._next_frame = 0.0
        self._services: dict[str, Any] = {}
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        listen = self.node.create_subscription
        listen(msg.RecognizedObjectArray, "objects", self._on_objects, topics.EVERY)
        listen(msg.Context, "context", lambda m: setattr(self, "context", m), topics.LATCHED)
        listen(DiagnosticArray, "/diagnostics", self._on_diagnostics, topics.EVERY)

    def close(self) -> None:
        self._executor.shutdown()
        self.node.destroy_node()

    def show(self, *frames: Messages) -> None:
        """Keep sending these frames in turn. With none, stop sending."""
        self._showing = itertools.cycle(frames) if frames else None

    def look_at(self, messages: Messages, timeout: float = 60.0) -> list[msg.RecognizedObject]:
        """Show a frame, and return the objects that the nodes see in it."""
        since = self.node.get_clock().now().nanoseconds * 1e-9
        self.show(messages)
        self.wait_for(lambda: seconds(self.objects.header.stamp) >= since, "an answer to a frame", timeout)
        return list(self.objects.objects)

    def call(self, name: str, kind: Any = None, /, timeout: float = 60.0, **fields: Any) -> Any:
        """Call a service. The type of one of this package's follows from its name."""
        kind = kind or service_type(name)
        if name not in self._services:
            self._services[name] = self.node.create_client(kind, name, qos_profile=topics.REQUESTS)
        self.wait_for(self._services[name].service_is_ready, f"the service {name}", timeout)
        return self.wait_for(self._services[name].call_async(kind.Request(**fields)).result, name, timeout)

    def drain(self) -> None:
        """Take in the messages that have arrived."""
        for _ in range(3 * topics.EVERY.depth):  # All that the three subscriptions can hold.
            self._executor.spin_once(timeout_sec=0)

    def wait(self, duration: float) -> None:
        end = time.monotonic() + duration
        while time.monotonic() < end:
            self._spin(end)

    def wait_for(self, condition: Callable[[], Found], what: str, timeout: float = 60.0) -> Found:
        end = time.monotonic() + timeout
        while not (found := condition()):
            if time.monotonic() > end:
                raise TimeoutError(f"Waited {timeout:g} s for {what}.")
            self._spin(time.monotonic() + 0.05)
        return found

    def _spin(self, until: float) -> None:
        if self._showing:
            if time.monotonic() >= self._next_frame:
                self._next_frame = max(self._next_frame, time.monotonic() - 0.005) + self.frame_period
                self.camera.send(next(self._showing))
            until = min(until, self._next_frame)
        self._executor.spin_once(timeout_sec=max(0.0, until - time.monotonic()))

    def _on_objects(self, message: msg.RecognizedObjectArray) -> None:
        self.objects_of[message.camera] = message
        if message.camera == next(iter(self.objects_of)):
            self.objects = message

    def _on_diagnostics(self, report: DiagnosticArray) -> None:
        for status in report.status:
            namespace, _, name = status.name.rpartition("/")
            if namespace == self.node.get_namespace():
                self.diagnostics[name] = status
