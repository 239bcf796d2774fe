"""Publishes frames as a camera driver does."""

from __future__ import annotations

from rclpy.node import Node
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header

from object_views import Frame
from teachable.simulation import Shot
from teachable_ros.conversion.sensors import camera_info_message, cloud_message, image_message
from teachable_ros.runtime import qos

Messages = dict[str, PointCloud2 | Image | CameraInfo]
"""The messages of one frame, by topic."""


def as_cloud(frame: Frame) -> Messages:
    return {"points": cloud_message(frame.points, frame.colors, Header(frame_id=frame.frame_id))}


def as_images(shot: Shot) -> Messages:
    header = Header(frame_id=shot.frame.frame_id)
    return {
        "depth/camera_info": camera_info_message(shot.intrinsics, header),
        "color/image": image_message(shot.color, header),
        "depth/image": image_message(shot.depth, header),
    }


class CameraOutput:
    """Stamps the messages of a frame with the time of sending, so the same ones can be sent again."""

    def __init__(self, node: Node, profile: QoSProfile = qos.NEWEST) -> None:
        self._node = node
        self._profile = profile
        self._publishers: dict = {}

    def send(self, messages: Messages) -> None:
        stamp = self._node.get_clock().now().to_msg()
        for topic, message in messages.items():
            if topic not in self._publishers:
                self._publishers[topic] = self._node.create_publisher(type(message), topic, self._profile)
            message.header.stamp = stamp
            self._publishers[topic].publish(message)

    def close(self) -> None:
        while self._publishers:
            self._node.destroy_publisher(self._publishers.popitem()[1])
