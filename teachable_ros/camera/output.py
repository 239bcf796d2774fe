"""Publishes frames as a camera driver does."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from rclpy.qos import QoSProfile
from std_msgs.msg import Header

from object_views import Frame
from object_views.layouts import Intrinsics
from teachable.simulation import Shot
from teachable_ros.conversion.sensors import (
    camera_info_message,
    cloud_message,
    image_message,
    pose_message,
    transform_message,
)
from teachable_ros.runtime import topics

try:
    from tf2_msgs.msg import TFMessage
except ImportError:
    TFMessage = None

Messages = dict[str, Any]
"""The messages of one frame, by topic, in the order of sending."""

_TF = "/tf"


def as_cloud(frame: Frame) -> Messages:
    return {"points": cloud_message(frame.points, frame.colors, Header(frame_id=frame.frame_id))}


def as_images(shot: Shot) -> Messages:
    return image_messages(shot.depth, shot.color, shot.intrinsics, shot.frame.frame_id)


def image_messages(
    depth: np.ndarray, color: np.ndarray | None, camera: Intrinsics, frame_id: str
) -> Messages:
    header = Header(frame_id=frame_id)
    return {
        "depth/camera_info": camera_info_message(camera, header),
        **({} if color is None else {"color/image": image_message(color, header)}),
        "depth/image": image_message(depth, header),
    }


def pose_messages(frame: Frame, fixed_frame: str, links: Mapping[tuple[str, str], np.ndarray]) -> Messages:
    """Return `links`, by parent and child, as TF. Without `tf2_msgs`, the pose goes to `camera_pose`."""
    if TFMessage and links:
        return {_TF: TFMessage(transforms=[transform_message(*names, link) for names, link in links.items()])}
    if frame.pose is None:
        return {}
    return {"camera_pose": PoseStamped(header=Header(frame_id=fixed_frame), pose=pose_message(frame.pose))}


def of_camera(name: str, messages: Messages) -> Messages:
    """Return the messages under the topics of a further camera."""
    return {topic if topic == _TF else f"{name}/{topic}": message for topic, message in messages.items()}


class CameraOutput:
    """Stamps the messages of a frame with the time of sending, so the same ones can be sent again."""

    def __init__(self, node: Node, profile: QoSProfile = topics.NEWEST) -> None:
        self._node = node
        self._profile = profile
        self._publishers: dict = {}

    def send(self, messages: Messages) -> None:
        stamp = self._node.get_clock().now().to_msg()
        for topic, message in messages.items():
            if topic not in self._publishers:
                profile = topics.EVERY if topic == _TF else self._profile  # TF listeners are always reliable.
                self._publishers[topic] = self._node.create_publisher(type(message), topic, profile)
            for stamped in message.transforms if topic == _TF else [message]:
                stamped.header.stamp = stamp
            self._publishers[topic].publish(message)

    def close(self) -> None:
        while self._publishers:
            self._node.destroy_publisher(self._publishers.popitem()[1])
