"""`context_node`: learns contexts from the recognised objects, and says which one the robot is in."""

from __future__ import annotations

import pkgutil
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from std_msgs.msg import Header
from std_srvs.srv import Trigger
from teachable_perception import msg, srv

from teachable_core.contexts.stored import DETECTOR, StoredContexts
from teachable_core.contexts.table import ContextTable, Surroundings
from teachable_core.contexts.units import checked_labels
from teachable_core.errors import ErrorCode, RequestError
from teachable_core.memory.records import CategoryTable
from teachable_core.places.tidying import with_places
from teachable_core.results import Context, ContextState, MapOverview
from teachable_core.seeing.kinds import KindTable
from teachable_ros.conversion.displays import detected_labels
from teachable_ros.conversion.messages import from_message, publish
from teachable_ros.conversion.sensors import seconds
from teachable_ros.runtime import topics
from teachable_ros.runtime.clients import Services
from teachable_ros.runtime.node import ManagedNode, Reply
from teachable_ros.runtime.topics import Topic

_DETECTIONS = "scene_detections"
_DETECTION_TYPES = (
    "vision_msgs/msg/Detection2DArray",
    "vision_msgs/msg/Detection3DArray",
    "yolo_msgs/msg/DetectionArray",
)
_MAP_TIMEOUT = 5.0  # Seconds.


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
        self.serve(self._correct_context, self._merge_contexts, self._where_to_look)
        self._map, self._kinds = Services(self, {"map_node": ["locate"]}), KindTable()

    def open(self) -> None:
        self._stored = self.own(StoredContexts(self.folder, self.settings.contexts))

    def apply_settings(self) -> None:
        self._stored.apply(self.settings)

    def start(self) -> None:
        self.subscribe(topics.CATEGORIES, self._on_categories)
        self.subscribe(topics.KINDS, self._on_kinds)
        self._map.start()
        self._finding_detector = self.every(0.5, self._find_detector)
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

    def _on_categories(self, table: CategoryTable) -> None:
        self._stored.follow(table)
        self._stored.follow_kinds(self._kinds)  # They may have come first.

    def _on_kinds(self, kinds: KindTable) -> None:
        self._kinds = kinds
        self._stored.follow_kinds(kinds)

    def _find_detector(self) -> None:
        """A topic has one type, so its publisher tells which to read."""
        for offer in self.get_publishers_info_by_topic(self.resolve_topic_name(_DETECTIONS))[:1]:
            if offer.topic_type not in _DETECTION_TYPES:
                raise RequestError(
                    ErrorCode.INVALID,
                    f"{_DETECTIONS} is a {offer.topic_type}. Give one of {', '.join(_DETECTION_TYPES)}.",
                )
            self.subscribe(
                Topic(
                    _DETECTIONS,
                    pkgutil.resolve_name(offer.topic_type.replace("/", ".")),
                    topics.EVERY_BEST_EFFORT,
                ),
                self._on_detections,
            )
            self._finding_detector.cancel()

    def _on_detections(self, message: Any) -> None:
        self._see(message.header, (), DETECTOR, labels=checked_labels(detected_labels(message)))

    def _on_objects(self, message: msg.RecognizedObjectArray) -> None:
        self._see(message.header, message.objects, message.camera, furniture=message.furniture)

    def _see(self, header: Header, objects: Any, camera: str, **others: Any) -> None:
        self._header = header
        stamp = seconds(header.stamp) or time.monotonic()  # Some drivers leave stamps at 0.
        context = self._stored.see(objects, stamp, learning=self.learning, camera=camera, **others)
        self.note_processed(header.stamp, camera)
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

    def _correct_context(self, request: srv.CorrectContext.Request) -> Reply:
        context_id = self._stored.correct_context(request.name)
        return {"message": f"This is context {context_id}, {request.name!r}.", "id": context_id}

    def _merge_contexts(self, request: srv.MergeContexts.Request) -> Reply:
        context_id = self._stored.merge_contexts(request.id, request.into)
        return {"message": f"The two are now context {context_id}.", "id": context_id}

    async def _where_to_look(self, request: srv.WhereToLook.Request) -> Reply:
        contexts, header = self._stored.where_to_look(request.label), None
        with suppress(RequestError):  # There is no map.
            if self._map.ready:
                reply = await self._map.call("locate", _MAP_TIMEOUT, {})
                labels = self._stored.table.members(request.label)
                contexts = with_places(
                    contexts, self._stored.contexts, from_message(MapOverview, reply), labels
                )
                header = reply.header
        message = (
            f"Look in {contexts[0].name!r} first."
            if contexts and contexts[0].probability
            else "No context expects it."
        )
        return {"message": message, "header": header, "contexts": contexts}

    def _list_contexts(self, request: srv.ListContexts.Request) -> Reply:
        return {"contexts": self._stored.contexts.listed(request.id)}

    def _reset_scene(self, request: Trigger.Request) -> Reply:
        self._stored.reset_scene()
        return {"message": "The scene is empty."}
