"""Joins the camera's frames with their objects, views and crops."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from rclpy.callback_groups import ReentrantCallbackGroup
from teachable_perception import msg

from object_views import Box, View
from teachable.results import RecognizedObject
from teachable_console.feed import Feed
from teachable_console.server.viewers import MAX_RATE_HZ
from teachable_console.snapshot import Snapshot
from teachable_ros.camera.input import CameraInput, Capture
from teachable_ros.console.replies import result_from
from teachable_ros.conversion.crops import crop_from
from teachable_ros.conversion.sensors import seconds
from teachable_ros.conversion.views import view_from
from teachable_ros.runtime import qos
from teachable_ros.runtime.guarded_node import GuardedNode

_KEPT = 10  # Messages of each topic that wait for the others.
_MAX_GAP = 0.07  # Seconds between a picture and the frame of its outlines. Two readers skip different frames.
_LINGER = 3.0  # Seconds for which a subscription outlasts its need.
_IDLE_PERIOD = 1.0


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
        node.while_active.callback(self._close)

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
            self._close()

    def _close(self) -> None:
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
    """

    def __init__(self, node: GuardedNode, feed: Feed) -> None:
        self._node, self._feed = node, feed
        self.camera: CameraInput | None = None
        self.heard_at, self.overdue_since, self.in_sight = -math.inf, math.inf, 0
        self._captures: deque[Capture] = deque(maxlen=_KEPT)
        self._objects: deque[msg.RecognizedObjectArray] = deque(maxlen=_KEPT)
        self._views: deque[msg.ObjectViewArray] = deque(maxlen=_KEPT)
        self._crops: deque[msg.ObjectCropArray] = deque(maxlen=_KEPT)
        self._joined_at = 0.0
        self._view_wanted = False
        self._reading_camera = _OnDemand(node, self._read_camera)
        self._reading_views = _OnDemand(node, self._read_views)
        self._gate, on_objects = _Gate(), node.guarded(self._on_objects)
        objects = node.create_subscription(
            msg.RecognizedObjectArray, "objects", on_objects, qos.NEWEST, callback_group=self._gate
        )
        node.while_active.callback(node.destroy_subscription, objects)
        node.every(0.25, self._follow_demand)

    def _follow_demand(self) -> None:
        watched = self._feed.watched or bool(self._feed.state["collecting"])
        self._reading_camera.update(watched)
        self._reading_views.update(watched or self._view_wanted)
        self._gate.open = bool(self._reading_views) or time.monotonic() - self.heard_at >= _IDLE_PERIOD

    def _read_camera(self) -> None:
        self.camera, self.overdue_since = (
            CameraInput(self._node, partial(self._add, self._captures)),
            time.monotonic(),
        )
        self._node.while_active.callback(self._leave_camera)

    def _leave_camera(self) -> None:
        self.camera, self.overdue_since, self._feed.newest = None, math.inf, None
        self._captures.clear()

    def _read_views(self) -> None:
        self._node.subscribe(msg.ObjectViewArray, "object_views", partial(self._add, self._views), qos.EVERY)
        self._node.subscribe(msg.ObjectCropArray, "object_crops", partial(self._add, self._crops), qos.EVERY)

    def _on_objects(self, message: msg.RecognizedObjectArray) -> None:
        self.heard_at, self._gate.open = time.monotonic(), bool(self._reading_views)
        self._feed.stamp, self.in_sight = seconds(message.header.stamp), len(message.objects)
        if self._reading_views:
            self._add(self._objects, message)
        else:
            self._view_wanted = self._feed.sightings.look(self.heard_at, message.objects, {})

    def _add(self, waiting: deque[Any], message: Any) -> None:
        waiting.appendleft(message)
        if time.monotonic() - self._joined_at < (1 / MAX_RATE_HZ if self.camera else _IDLE_PERIOD):
            return
        for objects in self._objects:
            if self._join(objects):
                while self._objects.pop() is not objects:
                    pass
                return

    def _join(self, message: msg.RecognizedObjectArray) -> bool:
        """Pass on a frame, unless a part of it is still missing."""
        stamp, now = seconds(message.header.stamp), time.monotonic()
        capture = min(self._captures, key=lambda each: abs(seconds(each.header.stamp) - stamp), default=None)
        if self.camera and (capture is None or abs(seconds(capture.header.stamp) - stamp) > _MAX_GAP):
            return False
        if (views := self._views_of(message)) is None:
            return False
        self._joined_at = now
        self._view_wanted = self._feed.sightings.look(now, message.objects, views)
        if capture:
            objects = [result_from(RecognizedObject, item, view=views[item.id]) for item in message.objects]
            self._feed.show(Snapshot(capture.decode(), stamp, objects, views))
            self.overdue_since = now
        return True

    def _views_of(self, objects: msg.RecognizedObjectArray) -> dict[int, View] | None:
        """A `pick` sends a frame's messages again, with one more object, so the ids must fit too."""
        stamp = objects.header.stamp
        views = next(({v.id: v for v in m.views} for m in self._views if m.header.stamp == stamp), None)
        crops = next(({c.id: c for c in m.crops} for m in self._crops if m.header.stamp == stamp), None)
        if views is None or any(item.id not in views for item in objects.objects):
            return None
        if crops is None and any(view.mask_width for view in views.values()):
            return None
        return {key: _whole_view(view, (crops or {}).get(key)) for key, view in views.items()}


def _whole_view(message: msg.ObjectView, crop: msg.ObjectCrop | None) -> View:
    """Of its box, whose pose may be in another frame, it gets the size alone."""
    box = Box(np.zeros(3), np.eye(3), np.array([message.size.x, message.size.y, message.size.z]))
    return replace(view_from(message), box=box, crop=crop_from(crop) if crop else None)
