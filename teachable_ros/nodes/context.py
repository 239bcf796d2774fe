"""`context_node`: learns contexts from the recognised objects, and says which one the robot is in."""

from __future__ import annotations

import time
from collections.abc import Mapping

from std_msgs.msg import Header
from std_srvs.srv import Trigger
from teachable_perception import msg, srv

from teachable.places.context_table import ContextTable
from teachable.places.results import Surroundings
from teachable.recognition.stored_contexts import StoredContexts
from teachable.results import Context, ContextState
from teachable_ros.conversion.models import context_model_message, table_from
from teachable_ros.conversion.places import context_table_message, surroundings_from
from teachable_ros.conversion.results import context_info_message, context_match_message, context_message
from teachable_ros.conversion.sensors import seconds
from teachable_ros.runtime import qos
from teachable_ros.runtime.guarded_node import Reply
from teachable_ros.runtime.managed_node import ManagedNode


class ContextNode(ManagedNode):
    NAME = "context_node"
    USES = ("contexts", "learning", "input_timeout_s")

    def __init__(self) -> None:
        super().__init__()
        self._contexts = self.create_publisher(msg.Context, "context", qos.LATCHED)
        self._sure = self.create_publisher(msg.ContextMatch, "sure_context", qos.LATCHED)
        self._models = self.create_publisher(msg.ContextModel, "context_model", qos.LATCHED)
        self._tables = self.create_publisher(msg.ContextTable, "contexts", qos.LATCHED)
        self._table: ContextTable | None = None
        self._map_heard_at = 0.0
        self._header = Header()
        self._published = Context(ContextState.NO_INPUT)
        self.serve(
            self._query_context, self._name_context, self._list_contexts, self._get_context, self._reset_scene
        )

    def open(self) -> None:
        self._stored = self.own(StoredContexts(self.folder, self.settings.contexts))

    def apply_settings(self) -> None:
        self._stored.apply(self.settings)

    def start(self) -> None:
        self.subscribe(msg.CategoryTable, "categories", self._on_table, qos.LATCHED)
        self.subscribe(msg.RecognizedObjectArray, "objects", self._on_objects, qos.EVERY)
        self.subscribe(msg.Surroundings, "surroundings", self._on_surroundings, qos.NEWEST)
        self.every(1.0, self._tick)
        self.while_active.callback(self._stop)
        self._tick()

    def check(self) -> Mapping[str, object]:
        self.expect_input("objects", "Are recognizer_node and views_node running, and do frames arrive?")
        contexts = self._stored.list_contexts()
        return {
            "categories": len(self._stored.table.labels),
            "contexts": sum(context.layer == 0 for context in contexts),
            "layers": len({context.layer for context in contexts}),
            "learning": self.learning,
        }

    def after_request(self) -> None:
        self._publish()

    def _on_surroundings(self, message: msg.Surroundings) -> None:
        self._stored.use_surroundings(surroundings_from(message))
        self._map_heard_at = time.monotonic()

    def _on_table(self, message: msg.CategoryTable) -> None:
        self._stored.follow(table_from(message))

    def _on_objects(self, message: msg.RecognizedObjectArray) -> None:
        self._header = message.header
        stamp = seconds(message.header.stamp) or time.monotonic()  # Some drivers leave stamps at 0.
        context = self._stored.see(message.objects, stamp, learning=self.learning)
        self.note_processed(message.header.stamp)
        if context != self._published:
            self._publish()

    def _tick(self) -> None:
        if self.health.silence > self.settings.nodes.input_timeout_s:
            self._stored.lose_input()
        if time.monotonic() - self._map_heard_at > self.settings.nodes.input_timeout_s:
            self._stored.use_surroundings(Surroundings())
        self._publish()
        self.guarded(self._stored.publish)(lambda *model: self._models.publish(context_model_message(*model)))

    def _stop(self) -> None:
        self._stored.lose_input()
        self._publish()
        self._stored.save()

    def _publish(self) -> None:
        if self._table is not self._stored.contexts:  # First, so that it holds every id that is published.
            self._table = self._stored.contexts
            self._tables.publish(context_table_message(self._table))
        self._published = self._stored.current
        self._contexts.publish(context_message(self._published, self._header))
        self._sure.publish(context_match_message(self._published.sure))

    def _query_context(self, request: srv.QueryContext.Request) -> Reply:
        return {"context": context_message(self._stored.query_context(request.objects), Header())}

    def _name_context(self, request: srv.NameContext.Request) -> Reply:
        context_id = self._stored.name_context(request.name, request.id)
        return {"message": f"Context {context_id} is now {request.name!r}.", "id": context_id}

    def _list_contexts(self, request: srv.ListContexts.Request) -> Reply:
        return {"contexts": [context_info_message(info) for info in self._stored.list_contexts()]}

    def _get_context(self, request: srv.GetContext.Request) -> Reply:
        return {"context": context_info_message(self._stored.get_context(request.id))}

    def _reset_scene(self, request: Trigger.Request) -> Reply:
        self._stored.reset_scene()
        return {"message": "The scene is empty."}
