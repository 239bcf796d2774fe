"""A node's report on `/diagnostics`."""

from __future__ import annotations

from collections.abc import Mapping

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray

from teachable.errors import ErrorCode
from teachable.memory.database import Database
from teachable_ros.conversion.sensors import seconds
from teachable_ros.runtime import qos
from teachable_ros.runtime.guarded_node import GuardedNode

PATIENCE = 5.0
"""Seconds without input after which a node says what it waits for."""


class ReportingNode(GuardedNode):
    """Says once a second how it is doing, and what it waits for."""

    database: Database | None = None

    def __init__(self) -> None:
        super().__init__()
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", qos.EVERY)
        self.create_timer(1.0, self.guarded(self._report), clock=self._steady_clock)

    def check(self) -> Mapping[str, object]:
        """Tell `health` what is wrong, once a second while active. Return facts for the diagnostics."""
        raise NotImplementedError

    def note_processed(self, stamp: Time) -> None:
        self.health.processed(seconds(stamp), self.get_clock().now().nanoseconds * 1e-9)

    def expect_input(self, topic: str, remedy: str) -> None:
        if self.health.silence > PATIENCE:
            self.health.problem("no input", f"Waiting for {self.resolve_topic_name(topic)}. {remedy}")

    def expect_node(self, name: str, topic: str, consequence: str) -> None:
        if self.health.age > PATIENCE and not self.count_publishers(self.resolve_topic_name(topic)):
            self.health.problem(name, f"{name} is not running, so {consequence}.")

    def _report(self) -> None:
        facts: dict[str, object] = {"state": "active" if self.active else "inactive"}
        if self.active:
            facts |= self.check()
        if self.active and self.database:
            facts["memory file"] = self.database.path
            if self.database.write_refusal:
                self.health.problem(ErrorCode.STORAGE.value, self.database.write_refusal)
        report = DiagnosticArray(status=[self.health.status(self.get_fully_qualified_name(), facts)])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)
