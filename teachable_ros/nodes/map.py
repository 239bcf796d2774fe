"""`map_node`: remembers where the recognised objects are, and tells which are misplaced."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Mapping

from std_msgs.msg import Header
from teachable_perception import msg, srv
from visualization_msgs.msg import MarkerArray

from teachable.errors import ErrorCode, RequestError
from teachable.places.results import Surroundings
from teachable.places.stored_map import StoredMap
from teachable.places.wording import describe_misplaced, describe_place
from teachable_ros.conversion import places
from teachable_ros.conversion.frames import frame_from_coarse
from teachable_ros.conversion.models import context_model_from, table_from
from teachable_ros.runtime import qos
from teachable_ros.runtime.guarded_node import Reply
from teachable_ros.runtime.managed_node import ManagedNode

_UNPAIRED = 30  # Frames that wait for their objects, or the reverse.
_PUBLISHING_SHARE = 0.1  # Of the node's time. A large map is published less often.


class MapNode(ManagedNode):
    NAME = "map_node"
    USES = ("input_timeout_s",)

    def __init__(self) -> None:
        super().__init__()
        self._maps = self.create_publisher(msg.ObjectMap, "object_map", qos.LATCHED)
        self._markers = self.create_publisher(MarkerArray, "object_map_markers", qos.LATCHED)
        self._surroundings = self.create_publisher(msg.Surroundings, "surroundings", qos.NEWEST)
        self._frames: deque[msg.CoarseFrame] = deque(maxlen=_UNPAIRED)
        self._objects: deque[msg.RecognizedObjectArray] = deque(maxlen=_UNPAIRED)
        self._header = Header()
        self._last_context = msg.Context()
        self._sent = Surroundings()
        self._published: tuple[int, int] | None = None
        self._publish_at = 0.0
        self._posed = True
        self.serve(self._locate, self._misplaced, self._set_home, self._clear_map)

    def open(self) -> None:
        self._stored = self.own(StoredMap(self.folder))
        self._published = None

    def start(self) -> None:
        self.subscribe(msg.CategoryTable, "categories", self._on_table, qos.LATCHED)
        self.subscribe(msg.ContextTable, "contexts", self._on_contexts, qos.LATCHED)
        self.subscribe(msg.ContextModel, "context_model", self._on_model, qos.LATCHED)
        self.subscribe(msg.Context, "context", self._on_context, qos.LATCHED)
        self.subscribe(msg.CoarseFrame, "coarse_frame", self._on_frame, qos.EVERY)
        self.subscribe(msg.RecognizedObjectArray, "objects", self._on_objects, qos.EVERY)
        self.every(0.5, self._tick)
        self.while_active.callback(self._stop)

    def check(self) -> Mapping[str, object]:
        self.expect_input("objects", "Are recognizer_node and views_node running, and do frames arrive?")
        if not self._posed:
            remedy = "Set output_frame of views_node to a fixed frame, such as map."
            self.health.problem("no pose", f"The frames have no pose, so nothing is mapped. {remedy}")
        return {"entries": len(self._stored), "fixed frame": self._stored.fixed_frame}

    def after_request(self) -> None:
        self._send_surroundings()

    def _on_table(self, message: msg.CategoryTable) -> None:
        self._stored.follow(table_from(message))

    def _on_contexts(self, message: msg.ContextTable) -> None:
        self._stored.use_contexts(places.context_table_from(message))

    def _on_model(self, message: msg.ContextModel) -> None:
        self._stored.use_context_model(message.memory_id, context_model_from(message))

    def _on_context(self, message: msg.Context) -> None:
        self._last_context = message

    def _on_frame(self, message: msg.CoarseFrame) -> None:
        self._frames.append(message)
        self._map_newest_pair()

    def _on_objects(self, message: msg.RecognizedObjectArray) -> None:
        self._objects.append(message)
        self._map_newest_pair()

    def _map_newest_pair(self) -> None:
        for objects in reversed(self._objects):
            for coarse in reversed(self._frames):
                if coarse.info.header.stamp == objects.header.stamp:
                    while self._objects.popleft() is not objects:
                        pass
                    while self._frames.popleft() is not coarse:
                        pass
                    self._map(objects, coarse)
                    return

    def _map(self, objects: msg.RecognizedObjectArray, coarse: msg.CoarseFrame) -> None:
        frame = frame_from_coarse(coarse)
        self._header, self._posed = objects.header, frame.pose is not None
        seen = [] if frame.pose is None else places.seen_objects(objects, frame.pose)
        self._stored.see(seen, frame, coarse.info.fixed_frame)
        if self._last_context.state != msg.Context.NO_INPUT:
            self._stored.note_context(places.context_gist(self._last_context))
        self.note_processed(objects.header.stamp)
        if self._stored.surroundings != self._sent:
            self._send_surroundings()

    def _tick(self) -> None:
        silent = self.health.silence > self.settings.nodes.input_timeout_s
        if silent:
            self._stored.lose_input()
        self._send_surroundings()
        if time.monotonic() >= self._publish_at:
            self._publish_map()
        if silent or self._stored.save_failed:
            self._stored.save()

    def _stop(self) -> None:
        self._stored.lose_input()
        self._publish_map()
        self._stored.save()

    def _send_surroundings(self) -> None:
        self._sent = self._stored.surroundings
        self._surroundings.publish(places.surroundings_message(self._sent, self._map_header()))

    def _publish_map(self) -> None:
        state, start = (self._stored.revision, self._markers.get_subscription_count()), time.monotonic()
        if state != self._published:
            self._published = state
            entries = [places.entry_message(entry) for entry in self._stored.entries()]
            message = msg.ObjectMap(header=self._map_header(), entries=entries)
            self._maps.publish(message)
            if self._markers.get_subscription_count():
                self._markers.publish(places.map_markers(message))
            self._publish_at = start + (time.monotonic() - start) / _PUBLISHING_SHARE

    def _map_header(self) -> Header:
        return Header(stamp=self._header.stamp, frame_id=self._stored.fixed_frame)

    def _ready_map(self) -> StoredMap:
        if not self._stored.table.memory_id:
            cause = "map_node has not yet heard which labels there are"
            raise RequestError(ErrorCode.STALE_INPUT, f"{cause}. Is recognizer_node running?")
        return self._stored

    def _locate(self, request: srv.Locate.Request) -> Reply:
        entries = self._ready_map().locate(request.label)
        return {
            "message": describe_place(entries[0]) if request.label else f"Things on the map: {len(entries)}.",
            "header": self._map_header(),
            "entries": [places.entry_message(entry) for entry in entries],
        }

    def _misplaced(self, request: srv.Misplaced.Request) -> Reply:
        entries = self._ready_map().misplaced()
        return {
            "message": " ".join(map(describe_misplaced, entries[:5])) or "Nothing is misplaced.",
            "header": self._map_header(),
            "entries": [places.misplaced_message(entry) for entry in entries],
        }

    def _set_home(self, request: srv.SetHome.Request) -> Reply:
        position = places.position_from(request.position)
        self._ready_map().set_home(request.label, request.context_id, position, request.clear)
        return {"message": f"The home of {request.label!r} is {'taken back' if request.clear else 'stored'}."}

    def _clear_map(self, request: srv.ClearMap.Request) -> Reply:
        count = self._ready_map().clear_map()
        return {"message": "The map is empty.", "entry_count": count}
