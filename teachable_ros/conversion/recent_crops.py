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

    def near(self, stamp: float) -> dict[int, Crop]:
        """Return each object's crop from the frame at `stamp`, or else from the nearest, if that is near."""
        messages = []
        for serialized in self._serialized:
            message = deserialize_message(serialized, ObjectCropArray)
            messages.append((abs(seconds(message.header.stamp) - stamp), message))
            if messages[-1][0] == 0:
                break
        crops: dict[int, Crop] = {}
        for gap, message in sorted(messages, key=lambda pair: pair[0]):
            for crop in message.crops if gap <= _MAX_GAP else ():
                if crop.id not in crops:
                    with suppress(ValueError):  # A malformed picture costs no lesson.
                        crops[crop.id] = crop_from(crop)
        return crops
