"""Teach the object in front of the camera, then print where it is whenever it is seen.

Start the nodes, then: python3 examples/teach_and_watch.py mug
"""

import signal
import sys

import rclpy
from rclpy.node import Node
from rclpy.utilities import remove_ros_args
from teachable_perception.msg import RecognizedObjectArray
from teachable_perception.srv import Teach


class Watcher(Node):
    def __init__(self, label: str) -> None:
        super().__init__("watcher", namespace="teachable")
        self.label = label
        self.sees_something = False
        self.create_subscription(RecognizedObjectArray, "objects", self.on_objects, 10)

    def teach(self) -> Teach.Response:
        """Without an object_id, the lesson is the object held up, or else the one nearest the centre."""
        client = self.create_client(Teach, "teach")
        while not (self.sees_something and client.service_is_ready()):
            self.get_logger().info("Waiting for an object in sight", throttle_duration_sec=5)
            rclpy.spin_once(self, timeout_sec=1)
        reply = client.call_async(Teach.Request(label=self.label))
        rclpy.spin_until_future_complete(self, reply)
        return reply.result()

    def on_objects(self, message: RecognizedObjectArray) -> None:
        self.sees_something = bool(message.objects)
        for item in message.objects:
            if item.label == self.label:
                at = item.pose.position
                print(
                    f"{item.label}: {at.x:.2f} {at.y:.2f} {at.z:.2f} in {message.header.frame_id}", flush=True
                )


def main() -> None:
    signal.signal(signal.SIGINT, lambda *_: None)  # On Ctrl-C, rclpy alone stops us, between two messages.
    rclpy.init()
    watcher = Watcher(" ".join(remove_ros_args()[1:]))
    try:
        reply = watcher.teach()
        if not reply.success:
            sys.exit(f"{reply.error_code}: {reply.message}")
        while rclpy.ok():
            rclpy.spin_once(watcher, timeout_sec=1)
    except Exception:
        if rclpy.ok():  # Else it was Ctrl-C, which rclpy reports with one of several errors.
            raise
    finally:
        rclpy.try_shutdown()


if __name__ == "__main__":
    main()
