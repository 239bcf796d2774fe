"""`console_node`: serves the page for teaching in a browser."""

from __future__ import annotations

from collections.abc import Mapping

from diagnostic_msgs.msg import DiagnosticArray
from teachable_perception import msg

from teachable.config.settings import PARAMETERS
from teachable_console.feed import Feed
from teachable_console.server.links import announcement
from teachable_console.server.running import Server, listen
from teachable_ros.console.health import NodeReports
from teachable_ros.console.replies import context_from
from teachable_ros.console.robot import OFFERS, RemoteRobot
from teachable_ros.console.services import Services
from teachable_ros.console.snapshots import Snapshots
from teachable_ros.runtime import qos
from teachable_ros.runtime.managed_node import ManagedNode


class ConsoleNode(ManagedNode):
    NAME = "console_node"
    USES = ("console_host", "console_port", "views", "input", "depth_scale", "sensor_frame")
    FIXED = tuple(name for name, parameter in PARAMETERS.items() if parameter.group == "views")

    def open(self) -> None:
        """It has no part in the memory."""

    def start(self) -> None:
        host, port = self.settings.nodes.console_host, self.settings.nodes.console_port
        listener = self.while_active.enter_context(listen(host, port))
        self._port = listener.getsockname()[1]
        self._feed = feed = Feed()
        self._snapshots, self._reports = Snapshots(self, feed), NodeReports(self.get_namespace())
        self.subscribe(DiagnosticArray, "/diagnostics", self._reports.add, qos.EVERY)
        self.subscribe(msg.CategoryTable, "categories", lambda _: feed.note_lessons(), qos.LATCHED, raw=True)
        self.subscribe(msg.Context, "context", lambda m: feed.note_context(context_from(m)), qos.LATCHED)
        self.subscribe(msg.Codebook, "codebook", self._on_codebook, qos.LATCHED)

        services = Services(self, OFFERS)
        self.while_active.callback(services.close)
        server = Server(listener, host, RemoteRobot(services, feed), feed, self.settings.views)
        self.while_active.callback(server.close)
        self.while_active.callback(services.interrupt)
        print(announcement(server.links), flush=True)  # The log would publish the token on /rosout.

    def check(self) -> Mapping[str, object]:
        self._feed.note_health(self._reports.health(self._snapshots))
        self._feed.set("models", self.count_publishers(self.resolve_topic_name("models")) > 0)
        return {"port": self._port, "browsers": self._feed.browsers}

    def _on_codebook(self, message: msg.Codebook) -> None:
        self._feed.note_codebook(message.id, {each.cue: len(each.weights) for each in message.mixtures})
