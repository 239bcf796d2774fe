"""`map_node`: remembers where the recognised objects are, and tells which are misplaced."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Mapping
from functools import partial

from std_msgs.msg import Header
from teachable_perception import msg, srv
from visualization_msgs.msg import MarkerArray

from context_learner import ContextModel
from object_views import Frame
from teachable_core.contexts.table import Surroundings
from teachable_core.errors import ErrorCode, RequestError
from teachable_core.places.stored import StoredMap
from teachable_core.results import Context, ContextState, NamedObject
from teachable_ros.conversion.displays import map_markers
from teachable_ros.conversion.messages import from_message, publish
from teachable_ros.conversion.sensors import point_from, seconds
from teachable_ros.runtime import topics
from teachable_ros.runtime.join import StampJoin
from teachable_ros.runtime.node import ManagedNode, Reply

_UNPAIRED = 30  # Frames that wait for their objects, or the reverse.
_PUBLISHING_SHARE = 0.1  # Of the node's time. A large map is published less often.


class MapNode(ManagedNode):
    NAME = "map_node"
    USES = ("input_timeout_s",)

    def __init__(self) -> None:
        super().__init__()
        self._maps, self._surroundings = (
            self.publisher(topics.OBJECT_MAP),
            self.publisher(topics.SURROUNDINGS),
        )
        self._markers = self.create_publisher(MarkerArray, "object_map_markers", topics.LATCHED)
        self._header, self._current = Header(), Context(ContextState.NO_INPUT)
        self._sent = Surroundings()
        self._published: tuple[int, int] | None = None
        self._publish_at = 0.0
        self._posed = True
        self.serve(self._locate, self._misplaced, self._set_home, self._clear_map)

    def open(self) -> None:
        self._stored = self.own(StoredMap(self.folder, recordings=False))
        self._published = None

    def start(self) -> None:
        frames = defaultdict[str, StampJoin](lambda: StampJoin(self._map, tolerance=0, kept=_UNPAIRED))
        self.subscribe(topics.SURFACE_TABLE, self._stored.use_surfaces)
        self.subscribe(topics.CATEGORIES, self._stored.follow)
        self.subscribe(topics.CONTEXTS, self._stored.use_contexts)
        self.subscribe(topics.CONTEXT_MODEL, self._on_model)
        self.subscribe(topics.CONTEXT, partial(setattr, self, "_current"))
        self.subscribe(topics.COARSE_FRAME, lambda coarse: frames[coarse.camera].add_first(coarse))
        self.subscribe(topics.OBJECTS, lambda objects: frames[objects.camera].add_second(objects))
        self.every(0.5, self._tick)
        self.while_active.callback(self._stop)

    def check(self) -> Mapping[str, object]:
        self.expect_input(topics.OBJECTS, "Are recognizer_node and views_node running, and do frames arrive?")
        if not self._posed:
            remedy = "Set output_frame of views_node to a fixed frame, such as map."
            self.health.problem("no pose", f"The frames have no pose, so nothing is mapped. {remedy}")
        return {"entries": len(self._stored), "fixed frame": self._stored.fixed_frame}

    def after_request(self) -> None:
        self._send_surroundings()

    def _on_model(self, message: msg.ContextModel) -> None:
        self._stored.use_context_model(message.memory_id, from_message(ContextModel, message))

    def _map(self, coarse: msg.CoarseFrame, objects: msg.RecognizedObjectArray) -> None:
        frame = from_message(Frame, coarse, stamp=seconds(coarse.header.stamp))
        self._header, self._posed = objects.header, frame.pose is not None
        self._stored.see(
            from_message(list[NamedObject], objects.objects), frame, posed=True, camera=objects.camera
        )
        if self._current.state != ContextState.NO_INPUT:
            self._stored.note_context(self._current)
        self.note_processed(objects.header.stamp, objects.camera)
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
        publish(self._surroundings, self._sent)

    def _publish_map(self) -> None:
        state, start = (self._stored.revision, self._markers.get_subscription_count()), time.monotonic()
        if state != self._published:
            self._published = state
            entries, surfaces = self._stored.entries(), self._stored.surfaces
            message = publish(self._maps, {}, header=self._map_header(), entries=entries, surfaces=surfaces)
            if self._markers.get_subscription_count():
                self._markers.publish(map_markers(message))
            self._publish_at = start + (time.monotonic() - start) / _PUBLISHING_SHARE

    def _map_header(self) -> Header:
        return Header(stamp=self._header.stamp, frame_id=self._stored.fixed_frame)

    def _ready_map(self) -> StoredMap:
        if not self._stored.table.memory_id:
            cause = "map_node has not yet heard which labels there are"
            raise RequestError(ErrorCode.STALE_INPUT, f"{cause}. Is recognizer_node running?")
        return self._stored

    def _locate(self, request: srv.Locate.Request) -> Reply:
        if request.label or request.surface:
            entries = self._ready_map().locate(request.label, request.surface)
            homes = self._stored.homes(request.label) if self._stored.table.knows(request.label) else []
            message = entries[0].sentence if entries else "Nothing stands there."
            found = {"entries": entries, "homes": homes, "surfaces": self._stored.surfaces}
            return {"message": message, "header": self._map_header(), **found}
        overview = self._ready_map().overview()
        message = f"Things on the map: {len(overview.entries)}."
        return {"message": message, "header": self._map_header(), **vars(overview)}

    def _misplaced(self, request: srv.Misplaced.Request) -> Reply:
        entries = self._ready_map().misplaced()
        message = " ".join(entry.sentence for entry in entries[:5]) or "Nothing is misplaced."
        return {"message": message, "header": self._map_header(), "entries": entries}

    def _set_home(self, request: srv.SetHome.Request) -> Reply:
        position = next(map(point_from, request.position), None)
        self._ready_map().set_home(
            request.label, request.context_id, position, request.clear, request.add, request.surface
        )
        return {"message": f"The home of {request.label!r} is {'taken back' if request.clear else 'stored'}."}

    def _clear_map(self, request: srv.ClearMap.Request) -> Reply:
        count = self._ready_map().clear_map(request.entry_id, request.put_back)
        one = f"Entry {request.entry_id} is {'back' if request.put_back else 'removed'}."
        return {"message": one if request.entry_id else "The map is empty.", "entry_count": count}
