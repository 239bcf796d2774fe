"""`context_node`: learns contexts from the recognised objects, and says which one the robot is in."""

from __future__ import annotations

import time
from collections.abc import Mapping

from std_msgs.msg import Header
from std_srvs.srv import Trigger
from teachable_perception import msg, srv

from teachable_core.contexts.stored import StoredContexts
from teachable_core.contexts.table import ContextTable, Surroundings
from teachable_core.results import Context, ContextState
from teachable_ros.conversion.messages import publish
from teachable_ros.conversion.sensors import seconds
from teachable_ros.runtime import topics
from teachable_ros.runtime.node import ManagedNode, Reply


class ContextNode(ManagedNode):
    NAME = "context_node"
    USES = ("contexts", "learning", "input_timeout_s")

    def __init__(self) -> None:
        super().__init__()
        self._contexts, self._tables = self.publisher(topics.CONTEXT), self.publisher(topics.CONTEXTS)
        self._models = self.publisher(topics.CONTEXT_MODEL)
        self._table: ContextTable | None = None
        self._map_heard_at = 0.0
        self._header = Header()
        self._published = Context(ContextState.NO_INPUT)
        self.serve(self._query_context, self._name_context, self._list_contexts, self._reset_scene)

    def open(self) -> None:
        self._stored = self.own(StoredContexts(self.folder, self.settings.contexts))

    def apply_settings(self) -> None:
        self._stored.apply(self.settings)

    def start(self) -> None:
        self.subscribe(topics.CATEGORIES, self._stored.follow)
        self.subscribe(topics.OBJECTS, self._on_objects)
        self.subscribe(topics.SURROUNDINGS, self._on_surroundings)
        self.every(1.0, self._tick)
        self.while_active.callback(self._stop)
        self._tick()

    def check(self) -> Mapping[str, object]:
        self.expect_input(topics.OBJECTS, "Are recognizer_node and views_node running, and do frames arrive?")
        contexts = self._stored.contexts.listed()
        return {
            "categories": len(self._stored.table.labels),
            "contexts": sum(context.layer == 0 for context in contexts),
            "layers": len({context.layer for context in contexts}),
            "learning": self.learning,
        }

    def after_request(self) -> None:
        self._publish()

    def _on_surroundings(self, surroundings: Surroundings) -> None:
        self._stored.surroundings, self._map_heard_at = surroundings, time.monotonic()

    def _on_objects(self, message: msg.RecognizedObjectArray) -> None:
        self._header = message.header
        stamp = seconds(message.header.stamp) or time.monotonic()  # Some drivers leave stamps at 0.
        context = self._stored.see(message.objects, stamp, learning=self.learning, camera=message.camera)
        self.note_processed(message.header.stamp, message.camera)
        if context != self._published:
            self._publish()

    def _tick(self) -> None:
        if self.health.silence > self.settings.nodes.input_timeout_s:
            self._stored.lose_input()
        if time.monotonic() - self._map_heard_at > self.settings.nodes.input_timeout_s:
            self._stored.surroundings = Surroundings()
        self._publish()
        self.guarded(self._stored.publish)(lambda key, model: publish(self._models, model, memory_id=key))

    def _stop(self) -> None:
        self._stored.lose_input()
        self._publish()
        self._stored.save()

    def _publish(self) -> None:
        if self._table is not self._stored.contexts:  # First, so that it holds every id that is published.
            self._table = self._stored.contexts
            publish(self._tables, self._table)
        self._published = self._stored.current
        publish(self._contexts, self._published, header=self._header)

    def _query_context(self, request: srv.QueryContext.Request) -> Reply:
        return {"context": self._stored.query_context(request.objects)}

    def _name_context(self, request: srv.NameContext.Request) -> Reply:
        context_id = self._stored.name_context(request.name, request.id, request.clear)
        name = self._stored.contexts.get(context_id).name
        return {"message": f"Context {context_id} is now {name!r}.", "id": context_id}

    def _list_contexts(self, request: srv.ListContexts.Request) -> Reply:
        return {"contexts": self._stored.contexts.listed(request.id)}

    def _reset_scene(self, request: Trigger.Request) -> Reply:
        self._stored.reset_scene()
        return {"message": "The scene is empty."}
