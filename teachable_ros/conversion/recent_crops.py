"""The last messages on `object_crops`, kept serialised because few are ever needed."""

from __future__ import annotations

from collections import deque
from contextlib import suppress

from rclpy.serialization import deserialize_message
from teachable_perception.msg import ObjectCropArray

from object_views import Crop
from teachable_ros.conversion.crops import crop_from
from teachable_ros.conversion.sensors import seconds

_KEPT = 3
_MAX_GAP = 0.25  # Seconds. A reader that falls behind may skip other frames here than on `object_views`.


class RecentCrops:
    def __init__(self) -> None:
        self._serialized: deque[bytes] = deque(maxlen=_KEPT)

    def add(self, serialized: bytes) -> None:
        self._serialized.appendleft(serialized)

    def find(self, object_id: int, stamp: float) -> Crop | None:
        """Return an object's crop from the frame at `stamp`, or else from the nearest, if that is near."""
        candidates = []
        for serialized in self._serialized:
            message = deserialize_message(serialized, ObjectCropArray)
            gap = abs(seconds(message.header.stamp) - stamp)
            candidates += [(gap, crop) for crop in message.crops if crop.id == object_id and gap <= _MAX_GAP]
        for _, crop in sorted(candidates, key=lambda candidate: candidate[0]):
            with suppress(ValueError):  # A malformed picture costs no lesson.
                return crop_from(crop)
        return None
