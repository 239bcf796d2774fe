"""The user's own masks, matched with their frames."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from object_views import Frame
from object_views.layouts import decode_labels
from teachable_ros.camera.input import Capture
from teachable_ros.camera.stamp_pairs import StampPairs
from teachable_ros.camera.subscription import MatchedSubscription
from teachable_ros.runtime.guarded_node import GuardedNode

_WAITING = 64  # Frames: two seconds of a camera, for a slow segmenter to answer in.


class MaskInput:
    """While `masks` is remapped or has a publisher, a capture is delivered only once its masks have come."""

    def __init__(self, node: GuardedNode, deliver: Callable[[Capture], None]) -> None:
        self._node, self._deliver = node, deliver
        self._pairs = StampPairs[Capture](_WAITING)
        self._matched: deque[tuple[Header, Image]] = deque(maxlen=_WAITING)
        self._subscription = MatchedSubscription(node, Image, "masks", self._on_masks)
        self._is_remapped = self._subscription.topic != node.resolve_topic_name("masks", only_expand=True)
        self._is_used, self._unmatched = self._is_remapped, 0
        node.every(0.5, self._follow_publishers)
        node.while_active.callback(self._subscription.close)

    def add(self, capture: Capture) -> None:
        if not self._is_used:
            self._deliver(capture)
            return
        self._unmatched += 1
        if self._unmatched > _WAITING:
            topic = self._subscription.topic
            remedy = "Publish a label image there within 2 s, with the header of the image that it is of."
            self._node.health.dropped("no masks", f"Nothing on {topic} has the stamp of a frame. {remedy}")
        self._pairs.firsts.append(capture)
        self._deliver_pair()

    def labels(self, frame: Frame, header: Header) -> np.ndarray | None:
        """Return the masks of a frame that was delivered with this header, if it had any."""
        image = next((image for own, image in self._matched if own is header), None)
        return None if image is None else decode_labels(image, frame.points.shape[:-1])

    def _on_masks(self, image: Image) -> None:
        self._is_used = True
        self._pairs.partners.append(image)
        self._deliver_pair()

    def _deliver_pair(self) -> None:
        if pair := self._pairs.take():
            self._unmatched = 0
            self._matched.append((pair[0].header, pair[1]))
            self._deliver(pair[0])

    def _follow_publishers(self) -> None:
        self._subscription.follow_publishers()
        self._is_used = self._is_remapped or self._node.count_publishers(self._subscription.topic) > 0
