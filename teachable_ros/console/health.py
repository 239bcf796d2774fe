"""The Health page, from the nodes' diagnostics."""

from __future__ import annotations

import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from teachable_console.feed import Health, Part
from teachable_ros.camera.presets import NODES
from teachable_ros.console.snapshots import Snapshots
from teachable_ros.runtime.reporting_node import PATIENCE

_OPTIONAL_NODES = ("map_node", "models_node", "console_node")


class NodeReports:
    """The newest report of each node in a namespace."""

    def __init__(self, namespace: str) -> None:
        self._namespace = namespace.rstrip("/")
        self._started = time.monotonic()
        self._reports: dict[str, tuple[float, DiagnosticStatus]] = {}

    def add(self, message: DiagnosticArray) -> None:
        for status in message.status:
            namespace, _, name = status.name.rpartition("/")
            if namespace == self._namespace and name in (*NODES, *_OPTIONAL_NODES):
                self._reports[name] = time.monotonic(), status

    def health(self, snapshots: Snapshots) -> Health:
        now, names = time.monotonic(), [*NODES, *(name for name in _OPTIONAL_NODES if name in self._reports)]
        parts = {name: part for name in names if (part := self._part(name, now))}
        views, recognizer = (
            parts.get(name, Part(name)).problem for name in ("views_node", "recognizer_node")
        )
        no_picture = no_objects = ""
        if now - snapshots.heard_at > PATIENCE:
            no_picture = views or recognizer
        elif snapshots.camera and now - snapshots.overdue_since > PATIENCE:
            cause = "The objects arrive, but not their pictures. Give console_node the topics of views_node."
            no_picture = f"{cause} {snapshots.camera.why_silent()}"
        elif not snapshots.in_sight:
            no_objects = views
        return Health(list(parts.values()), no_picture, no_objects)

    def _part(self, name: str, now: float) -> Part | None:
        heard_at, status = self._reports.get(name, (self._started, None))
        if now - heard_at > PATIENCE:
            advice = "Read its log." if status else "A first start takes a minute; after that, read its log."
            return Part(name, f"{name} does not report, so it is stopped or busy. {advice}")
        if status is None:
            return None
        facts = {item.key: item.value for item in status.values}
        if facts.pop("state", "") == "inactive":
            return Part(name, f"{name} is not active. Activate it, as with `ros2 lifecycle set`.")
        return Part(name, "" if status.level == DiagnosticStatus.OK else status.message, facts)
