"""A subscription that takes its quality of service from the publisher."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription, SubscriptionEventCallbacks
from sensor_msgs.msg import CameraInfo

from teachable_ros.runtime.guarded_node import GuardedNode


class MatchedSubscription:
    """Is made anew whenever its topic's publishers offer something else.

    A reliable reader loses fewest large messages, but hears nothing from a best-effort camera. Likewise, only
    a transient-local reader gets a calibration that was latched, and it hears nothing from other publishers.

    Attributes:
        received: Messages taken.
        lost: Messages that never arrived whole. Those replaced by a newer one in the queue do not count.
    """

    def __init__(self, node: GuardedNode, kind: type, topic: str, callback: Callable[[Any], None]) -> None:
        self.kind, self.topic = kind, node.resolve_topic_name(topic)
        self.received = self.lost = 0
        self._node, self._name, self._callback = node, topic, node.guarded(callback)
        self._subscription: Subscription | None = None
        self.follow_publishers()

    def follow_publishers(self) -> None:
        offers = [each.qos_profile for each in self._node.get_publishers_info_by_topic(self.topic)]
        profile = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        if {offer.reliability for offer in offers} == {ReliabilityPolicy.RELIABLE}:
            profile.reliability = ReliabilityPolicy.RELIABLE
        latched = {offer.durability for offer in offers} == {DurabilityPolicy.TRANSIENT_LOCAL}
        if latched and self.kind is CameraInfo:  # A latched image is old, and must not pass for the present.
            profile.durability = DurabilityPolicy.TRANSIENT_LOCAL
        if self._subscription is None or (offers and profile != self._subscription.qos_profile):
            self.close()
            events = SubscriptionEventCallbacks(message_lost=self._on_lost)
            self._subscription = self._node.create_subscription(
                self.kind, self._name, self._on_message, profile, event_callbacks=events
            )

    def close(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def _on_message(self, message: Any) -> None:
        self.received += 1
        self._callback(message)

    def _on_lost(self, event: Any) -> None:
        self.lost += event.total_count_change
