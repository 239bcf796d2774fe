"""Wait for a thing on a named surface, and print all that a grasp planner needs to know of it.

Start the nodes, teach, and then: python3 examples/fetch.py drink "side table" map
"""

import sys

import rclpy
from rclpy.action import ActionClient
from rclpy.utilities import remove_ros_args
from teachable_perception.action import WaitForObject


def main() -> None:
    label, surface, frame_id = remove_ros_args()[1:]
    rclpy.init()
    node = rclpy.create_node("fetcher", namespace="teachable")
    client = ActionClient(node, WaitForObject, "wait_for_object")
    client.wait_for_server()
    goal = WaitForObject.Goal(
        label=label, surface=surface, frame_id=frame_id, include_cloud=True, timeout=60.0
    )
    sent = client.send_goal_async(goal)
    rclpy.spin_until_future_complete(node, sent)
    ended = sent.result().get_result_async()
    rclpy.spin_until_future_complete(node, ended)
    reply = ended.result().result
    rclpy.shutdown()
    if not reply.success:
        sys.exit(f"{reply.error_code}: {reply.message}")
    item = reply.objects[0]
    at, size = item.pose.position, item.size
    print(f"{item.label}: {at.x:.3f} {at.y:.3f} {at.z:.3f} in {reply.header.frame_id}")
    print(f"a {item.shape} of {size.x:.3f} {size.y:.3f} {size.z:.3f}, on {reply.surfaces[0].name}")
    print(f"{item.cloud.width} points from the camera {item.camera!r}")


if __name__ == "__main__":
    main()
