"""Subscriptions to a camera, whatever its reliability and whenever it starts."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header

from object_views import Frame
from object_views.layouts import decode_cloud, decode_images
from teachable_ros.camera.image_pairs import ImagePairs
from teachable_ros.runtime import qos
from teachable_ros.runtime.managed_node import ManagedNode
from teachable_ros.runtime.reporting_node import PATIENCE

_COLORLESS_AFTER = 2.0  # Seconds of depth images with no colour image between them.


class Capture(NamedTuple):
    """A frame that has arrived and is decoded only if its turn comes."""

    header: Header
    decode: Callable[[], Frame]


class CameraInput:
    """Delivers captures for as long as its node is active.

    A reliable reader loses no large message, but hears nothing from a best-effort camera. So each
    subscription is made anew whenever its topic's publisher has another reliability.
    """

    def __init__(self, node: ManagedNode, deliver: Callable[[Capture], None]) -> None:
        self._node = node
        self._deliver = deliver
        self._pairs = ImagePairs()
        self._info: CameraInfo | None = None
        self._colorless_since: float | None = None
        self._subscriptions: dict[str, tuple[bool, Any]] = {}
        self._topics: dict[str, tuple[type, Callable[[Any], None]]] = {
            "points": (PointCloud2, self._on_cloud)
        }
        if node.settings.nodes.input == "images":
            self._topics = {
                "depth/image": (Image, self._on_depth),
                "color/image": (Image, self._on_color),
                "depth/camera_info": (CameraInfo, self._on_info),
            }
        node.every(0.5, self._follow_publishers)
        node.while_active.callback(self._unsubscribe)
        self._follow_publishers()

    def check(self) -> None:
        if self._node.health.silence < PATIENCE:
            return
        topic, (kind, _) = next(iter(self._topics.items()))
        offered = [
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if f"sensor_msgs/msg/{kind.__name__}" in kinds
            and self._node.count_publishers(name)
            and not name.endswith("debug_image")
        ]
        listed = ", ".join(offered) or "none; is the camera driver running?"
        self._node.expect_input(topic, f"Topics of type {kind.__name__}: {listed}")

    def _follow_publishers(self) -> None:
        for topic, (kind, callback) in self._topics.items():
            publishers = self._node.get_publishers_info_by_topic(self._node.resolve_topic_name(topic))
            reliabilities = {publisher.qos_profile.reliability for publisher in publishers}
            reliable = reliabilities == {ReliabilityPolicy.RELIABLE}
            if topic in self._subscriptions:
                if not publishers or self._subscriptions[topic][0] == reliable:
                    continue
                self._node.destroy_subscription(self._subscriptions[topic][1])
            profile = qos.NEWEST if reliable else qos.NEWEST_BEST_EFFORT
            subscription = self._node.create_subscription(kind, topic, self._node.guarded(callback), profile)
            self._subscriptions[topic] = reliable, subscription

    def _unsubscribe(self) -> None:
        for _, subscription in self._subscriptions.values():
            self._node.destroy_subscription(subscription)

    def _on_cloud(self, cloud: PointCloud2) -> None:
        self._deliver(Capture(cloud.header, partial(decode_cloud, cloud)))

    def _on_info(self, info: CameraInfo) -> None:
        self._info = info

    def _on_color(self, color: Image) -> None:
        self._colorless_since = None
        self._pairs.colors.append(color)
        self._deliver_pair()

    def _on_depth(self, depth: Image) -> None:
        health, pairs = self._node.health, self._pairs
        health.heard()
        self._colorless_since = self._colorless_since or time.monotonic()
        if self._info is None:
            if health.age > PATIENCE:
                topic = self._node.resolve_topic_name("depth/camera_info")
                health.dropped("no camera info", f"Depth images arrive, but nothing on {topic}.")
        elif time.monotonic() - self._colorless_since > _COLORLESS_AFTER:
            self._deliver(Capture(depth.header, partial(decode_images, depth, None, self._info)))
        else:
            if pairs.colors and len(pairs.depths) == pairs.depths.maxlen:
                health.dropped(
                    "unmatched stamps",
                    "No colour image has the stamp of a depth image. Turn on the driver's synchronisation.",
                )
            pairs.depths.append(depth)
            self._deliver_pair()

    def _deliver_pair(self) -> None:
        if self._info is not None and (pair := self._pairs.take()):
            self._deliver(Capture(pair[0].header, partial(decode_images, *pair, self._info)))
