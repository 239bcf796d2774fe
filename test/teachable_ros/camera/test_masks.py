"""`views_node` with the user's own masks."""

import numpy as np
import pytest
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from teachable_ros.camera.output import as_images
from teachable_ros.camera.presets import LaunchArguments
from teachable_ros.conversion.sensors import image_message
from teachable_ros.runtime import topics


def test_the_launch_argument_remaps_the_topic():
    arguments = LaunchArguments(camera="zed", masks="yolo/labels")
    assert dict(arguments.remappings("/robot"))["masks"] == "/robot/yolo/labels"
    assert arguments.parameters("views_node") == {"input": "images"}


@pytest.mark.slow
def test_masks_that_come_late_cut_their_own_frame_until_their_publisher_goes(graph, kitchen):
    def complains(text):
        return graph.wait_for(lambda: text in graph.diagnostics["views_node"].message, text)

    graph.start("views_node", "recognizer_node", input="images")
    assert len(graph.look_at(as_images(kitchen))) == 3

    graph.frame_period, headers = 0.04, []
    graph.node.create_subscription(
        Image, "color/image", lambda image: headers.append(image.header), topics.EVERY
    )
    publisher = graph.node.create_publisher(Image, "masks", topics.NEWEST)
    complains("/masks has the stamp of a frame")

    def answered(labels):
        header = headers[-10]
        publisher.publish(image_message(labels.astype(np.uint16), Header(stamp=header.stamp)))
        graph.wait(0.5)
        return graph.objects.header.stamp == header.stamp

    graph.wait_for(lambda: answered(kitchen.labels == 1), "an answer to the masks")
    (kettle,) = graph.objects.objects
    position = kettle.pose.position
    np.testing.assert_allclose((position.x, position.y, position.z), kitchen.boxes[1].center, atol=0.04)
    assert not answered(np.zeros((100, 100)))
    complains("the label image is 100 × 100")

    graph.node.destroy_publisher(publisher)
    assert len(graph.look_at(as_images(kitchen))) == 3
