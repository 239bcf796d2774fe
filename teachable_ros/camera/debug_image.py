"""The camera's picture with the objects outlined and named."""

from __future__ import annotations

import time

from rclpy.subscription import Subscription
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from teachable_perception.msg import RecognizedObjectArray

from object_views import Frame
from teachable.drawing import annotate
from teachable.recognition.objects_in_sight import ObjectsInSight
from teachable_ros.conversion.markers import caption_of
from teachable_ros.conversion.sensors import image_message
from teachable_ros.runtime import qos
from teachable_ros.runtime.managed_node import ManagedNode

_PERIOD = 0.1  # Seconds. Enough for a person, and leaves the time to the frames.


class DebugImage:
    """Draws, and listens to `objects` for the names, only while someone looks."""

    def __init__(self, node: ManagedNode) -> None:
        self._node = node
        self._publisher = node.create_publisher(Image, "debug_image", qos.NEWEST)
        self._subscription: Subscription | None = None
        self._captions: dict[int, str] = {}
        self._drawn_at = 0.0

    def show(self, frame: Frame, sight: ObjectsInSight, header: Header) -> None:
        if not self._publisher.get_subscription_count():
            self.stop()
            return
        self._subscription = self._subscription or self._node.create_subscription(
            RecognizedObjectArray, "objects", self._on_objects, qos.NEWEST
        )
        if time.monotonic() - self._drawn_at >= _PERIOD:
            self._drawn_at = time.monotonic()
            items = [(self._captions.get(key, str(key)), view) for key, view in sight.views.items()]
            self._publisher.publish(image_message(annotate(frame, items, caption=header.frame_id), header))

    def stop(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
            self._subscription, self._captions = None, {}

    def _on_objects(self, message: RecognizedObjectArray) -> None:
        self._captions = {item.id: caption_of(item) for item in message.objects}
