"""`console_node`: serves the page for teaching in a browser."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from teachable_console.feed import Feed, Health, Part
from teachable_console.server.access import Access
from teachable_console.server.running import Server, listen
from teachable_console.sightings import Sightings
from teachable_core.config.settings import PARAMETERS, NodeSettings
from teachable_ros.camera.input import INPUTS, CameraSource
from teachable_ros.camera.presets import NODES
from teachable_ros.console.robot import OFFERS, RemoteRobot
from teachable_ros.console.snapshots import Snapshots
from teachable_ros.conversion.objects import codebook_from
from teachable_ros.runtime import topics
from teachable_ros.runtime.clients import RemoteModels, Services
from teachable_ros.runtime.node import PATIENCE, ManagedNode

_OPTIONAL_NODES = ("map_node", "models_node", "planning_scene_node", "console_node")


class ConsoleNode(ManagedNode):
    NAME = "console_node"
    USES = ("console_host", "console_port", "views", "input", "depth_scale", "sensor_frame")
    FIXED = tuple(name for name, parameter in PARAMETERS.items() if parameter.group == "views")

    def __init__(self) -> None:
        super().__init__()
        self._others, self._models = Services(self, OFFERS), RemoteModels(self, blocking=True)
        self._pickers: dict[str, Services] = {}

    def open(self) -> None:
        self._sightings = self.own(Sightings(self.folder))

    def start(self) -> None:
        host, port = self.settings.nodes.console_host, self.settings.nodes.console_port
        listener = self.while_active.enter_context(listen(host, port))
        self._port = listener.getsockname()[1]
        self._feed = feed = Feed(self._sightings)
        self._snapshots, self._reports = Snapshots(self, feed), NodeReports(self.get_namespace())
        self.subscribe(topics.DIAGNOSTICS, self._reports.add)
        self.subscribe(topics.CATEGORIES, lambda _: feed.note_lessons(), raw=True)
        self.subscribe(topics.CONTEXT, feed.note_context)
        self.subscribe(topics.CODEBOOK, lambda message: feed.note_codebook(codebook_from(message)))
        server = Server(
            listener,
            Access(host, self.folder),
            RemoteRobot(self._others, self._models, self._pick),
            feed,
            self.settings.views,
        )
        self.while_active.callback(server.close)
        self._models.start()
        self._others.start()  # So the calls that wait are ended before the server is.
        print(server.announcement, flush=True)  # The log would publish the token on /rosout.

    def check(self) -> Mapping[str, object]:
        cameras = self._reports.cameras()
        self._snapshots.sources = {facts["camera"]: self._source_of(facts) for facts in cameras}
        for facts in cameras:
            if facts["camera"] not in self._pickers and facts["prefix"]:
                self._pickers[facts["camera"]] = Services(self, {"views_node": [facts["prefix"] + "pick"]})
        self._feed.note_health(self._reports.health(self._snapshots))
        self._feed.set("models", self.count_publishers(self.resolve_topic_name("models")) > 0)
        return {
            "port": self._port,
            "browsers": self._feed.browsers,
            "sightings": len(self._sightings.by_id()),
        }

    def _source_of(self, facts: Mapping[str, str]) -> CameraSource | None:
        """A further camera is read as its `views_node` reports, and the first by this node's settings."""
        settings = NodeSettings(
            input="cloud" if "points" in facts else "images",
            depth_scale=float(facts["depth scale"]),
            sensor_frame=facts["sensor frame"],
        )
        return (
            CameraSource(settings, {name: facts[name] for name in INPUTS if name in facts})
            if facts["prefix"]
            else None
        )

    def _pick(self, timeout: float, fields: Mapping[str, Any]) -> Any:
        """Point into the frame of the camera that is shown."""
        if services := self._pickers.get(camera := self._feed.state["cameras"]["shown"]):
            return services.call_and_wait(f"{camera}/pick", timeout, fields)
        return self._others.call_and_wait("pick", timeout, fields)


class NodeReports:
    """The newest report of each node in a namespace."""

    def __init__(self, namespace: str) -> None:
        self._namespace = namespace.rstrip("/")
        self._started = time.monotonic()
        self._reports: dict[str, tuple[float, DiagnosticStatus]] = {}

    def add(self, message: DiagnosticArray) -> None:
        for status in message.status:
            namespace, _, name = status.name.rpartition("/")
            if namespace == self._namespace and name.startswith((*NODES, *_OPTIONAL_NODES)):
                self._reports[name] = time.monotonic(), status

    def cameras(self) -> list[Mapping[str, str]]:
        """The facts of each active `views_node` that gets frames, or else of the first."""
        parts = [
            self._part(name, time.monotonic())
            for name in sorted(self._reports)
            if name.startswith("views_node")
        ]
        active = [part.facts for part in parts if part and "camera" in part.facts]
        return [facts for facts in active if float(facts["input rate (Hz)"])] or active[:1]

    def health(self, snapshots: Snapshots) -> Health:
        now, names = time.monotonic(), [*NODES, *sorted(self._reports.keys() - NODES)]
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
