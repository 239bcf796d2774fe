"""What other nodes need to know of a frame, besides its objects."""

from __future__ import annotations

import math
import time

import numpy as np
from std_msgs.msg import Header
from teachable_perception.msg import CoarseFrame, FrameInfo

from object_views import Frame
from teachable.recognition.objects_in_sight import ObjectsInSight
from teachable_ros.conversion.frames import coarse_message, point_message, pose_message
from teachable_ros.runtime import qos
from teachable_ros.runtime.guarded_node import GuardedNode

_EXPLAINING_PERIOD = 2.0  # Seconds. Working out why a frame is empty takes as long as several frames.


class FrameInfoOutput:
    """Publishes `frame_info`, and `coarse_frame` while it has a subscriber. Keeps the last `why_empty`."""

    def __init__(self, node: GuardedNode) -> None:
        self.why_empty = ""
        self._fixed_frame = node.settings.nodes.output_frame
        self._infos = node.create_publisher(FrameInfo, "frame_info", qos.NEWEST)
        self._coarse = node.create_publisher(CoarseFrame, "coarse_frame", qos.NEWEST)
        self._reason, self._explained_at = "", -math.inf

    def publish(self, frame: Frame, sight: ObjectsInSight, header: Header, pose: np.ndarray | None) -> None:
        if not sight.views and time.monotonic() - self._explained_at > _EXPLAINING_PERIOD:
            self._reason, self._explained_at = sight.why_empty(), time.monotonic()
        self.why_empty = "" if sight.views else self._reason
        info = FrameInfo(header=header, why_empty=self.why_empty)
        if pose is not None:
            info.fixed_frame, info.pose = self._fixed_frame, pose_message(pose)
        if frame.viewpoint is not None:
            info.viewpoint = point_message(frame.viewpoint)
        self._infos.publish(info)
        if self._coarse.get_subscription_count():
            self._coarse.publish(coarse_message(frame, info))
