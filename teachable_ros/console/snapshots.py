"""Joins the camera's frames with their objects and views, for as long as the console needs them."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from rclpy.callback_groups import ReentrantCallbackGroup
from std_msgs.msg import Header
from teachable_perception import msg

from teachable_console.feed import Feed
from teachable_console.pictures import Snapshot
from teachable_console.server.viewers import MAX_RATE_HZ
from teachable_core.results import RecognizedObject
from teachable_core.seeing.sight import ObjectsInSight
from teachable_ros.camera.input import CameraInput, CameraSource, Capture
from teachable_ros.conversion.messages import from_message
from teachable_ros.conversion.objects import sight_from
from teachable_ros.runtime import topics
from teachable_ros.runtime.join import StampJoin
from teachable_ros.runtime.node import GuardedNode, take_waiting

_KEPT = 10  # Messages of each topic that wait for the others.
_MAX_GAP = 0.07  # Seconds between a picture and the frame of its outlines. Two readers skip different frames.
_LINGER = 3.0  # Seconds for which a subscription outlasts its need.
_IDLE_PERIOD = 1.0
_EVERY_VIEW = topics.OBJECT_VIEWS._replace(profile=topics.EVERY)


class _Named(NamedTuple):
    header: Header
    objects: list[RecognizedObject]
    sight: ObjectsInSight


class _Gate(ReentrantCallbackGroup):
    """While it is shut, the executor does not wake for its subscriptions."""

    open = True

    def can_execute(self, entity: object) -> bool:
        return self.open


class _OnDemand:
    """Subscriptions that exist only while they are needed. `subscribe` makes them, on `node`."""

    def __init__(self, node: GuardedNode, subscribe: Callable[[], None]) -> None:
        self._node, self._subscribe = node, subscribe
        self._made: ExitStack | None = None
        self._needed_at = 0.0
        node.while_active.callback(self.close)

    def __bool__(self) -> bool:
        return self._made is not None

    def update(self, needed: bool) -> None:
        if needed:
            self._needed_at = time.monotonic()
        if needed and not self:
            lasting, self._made = self._node.while_active, ExitStack()
            self._node.while_active = self._made  # It collects how to end what the node makes meanwhile.
            try:
                self._subscribe()
            finally:
                self._node.while_active = lasting
        elif time.monotonic() - self._needed_at > _LINGER:
            self.close()

    def close(self) -> None:
        made, self._made = self._made, None
        if made:
            made.close()


class Snapshots:
    """Reads the camera only while a browser shows it, and the views also while one is wanted for a question.

    Attributes:
        camera: While it is read.
        heard_at: When `objects` last came, by `time.monotonic`.
        overdue_since: Since when a browser has waited for a picture.
        in_sight: The number of objects.
        sources: How each running camera is read, by its name, the first one first. Its owner sets it.
    """

    def __init__(self, node: GuardedNode, feed: Feed) -> None:
        self._node, self._feed = node, feed
        self.camera: CameraInput | None = None
        self.sources: dict[str, CameraSource | None] = {}
        self._shown: tuple[str, CameraSource | None] = ("", None)
        self.heard_at, self.overdue_since, self.in_sight = -math.inf, math.inf, 0
        self._named = StampJoin(self._on_named, 0, _KEPT)
        self._pictured = StampJoin(self._show, _MAX_GAP, _KEPT)
        self._joined_at = 0.0
        self._view_wanted = False
        self._reading_camera = _OnDemand(node, self._read_camera)
        self._reading_views = _OnDemand(node, partial(node.subscribe, _EVERY_VIEW, self._on_views))
        self._gate, on_objects = _Gate(), node.guarded(self._on_objects)
        self._objects = node.create_subscription(
            msg.RecognizedObjectArray, "objects", on_objects, topics.NEWEST_OF_EACH, callback_group=self._gate
        )
        node.while_active.callback(node.destroy_subscription, self._objects)
        node.every(0.25, self._follow_demand)

    def _follow_demand(self) -> None:
        name = self._feed.offer_cameras(list(self.sources))
        if self._shown != (name, self.sources.get(name)):
            self._shown = name, self.sources.get(name)
            self._reading_camera.close()
        watched = self._feed.watched or bool(self._feed.state["collecting"])
        self._reading_camera.update(watched)
        self._reading_views.update(watched or self._view_wanted)
        self._gate.open = bool(self._reading_views) or time.monotonic() - self.heard_at >= _IDLE_PERIOD

    def _read_camera(self) -> None:
        self.camera = CameraInput(self._node, self._pictured.add_first, self._shown[1])
        self.overdue_since = time.monotonic()
        self._node.while_active.callback(self._leave_camera)

    def _leave_camera(self) -> None:
        self.camera, self.overdue_since, self._feed.newest = None, math.inf, None
        self._pictured.firsts.clear()
        self._pictured.seconds.clear()

    def _on_views(self, message: msg.ObjectViewArray) -> None:
        if message.frame.camera == self._shown[0]:
            self._named.add_first(message)

    def _on_objects(self, first: msg.RecognizedObjectArray) -> None:
        messages = [one for one in (first, *take_waiting(self._objects)) if one.camera == self._shown[0]]
        if not messages:
            return
        message = messages[-1]
        self.heard_at, self._gate.open = time.monotonic(), bool(self._reading_views)
        self.in_sight = len(message.objects)
        if self._reading_views:
            self._named.add_second(message)
        else:
            self._view_wanted = self._feed.look(self.heard_at, message.objects, {})

    def _on_named(self, views: msg.ObjectViewArray, named: msg.RecognizedObjectArray) -> None:
        """A `pick` sends a frame's messages again, with one more object, so the ids may differ."""
        if (now := time.monotonic()) - self._joined_at < (1 / MAX_RATE_HZ if self.camera else _IDLE_PERIOD):
            return
        self._joined_at, sight = now, sight_from(views)
        objects = [
            from_message(RecognizedObject, o, view=sight.views[o.id])
            for o in named.objects
            if o.id in sight.views
        ]
        self._view_wanted = self._feed.look(now, objects, sight.views)
        if self.camera:
            self._pictured.add_second(_Named(named.header, objects, sight))

    def _show(self, capture: Capture, named: _Named) -> None:
        self._feed.show(Snapshot(capture.decode(), named.objects, named.sight))
        self.overdue_since = time.monotonic()
