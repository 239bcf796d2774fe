"""What `views_node` makes of cameras, good and bad."""

from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Header
from teachable_perception.msg import CoarseFrame, FrameInfo

from object_views import Frame
from object_views.layouts import decode_cloud
from teachable_ros.camera.debug import level_pose
from teachable_ros.camera.output import CameraOutput, as_cloud, as_images
from teachable_ros.conversion.messages import from_message
from teachable_ros.runtime import topics
from teachable_ros.runtime.join import StampJoin
from teachable_ros.runtime.local_graph import LocalGraph

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def graphs(ros, tmp_path_factory):
    """Two robots on one machine, of which one takes clouds and one images. Their cameras start last."""
    with (
        closing(LocalGraph(tmp_path_factory.mktemp("cloud"), "cloud_robot")) as cloud,
        closing(LocalGraph(tmp_path_factory.mktemp("images"), "image_robot")) as images,
    ):
        images.spawn("all_nodes", input="images")
        cloud.start("all_nodes")
        yield cloud, images


def complains(graph, text):
    status = graph.diagnostics
    return graph.wait_for(lambda: "views_node" in status and text in status["views_node"].message, text)


def test_without_input_it_names_the_topic_it_waits_for_and_those_that_exist(graphs, kitchen):
    cloud, _ = graphs
    cloud.show({"/elsewhere/points": as_cloud(kitchen.frame)["points"]})
    assert complains(cloud, "Waiting for /cloud_robot/points. Topics of type PointCloud2: /elsewhere/points")


@pytest.mark.parametrize(
    "profile", [topics.NEWEST, topics.NEWEST_BEST_EFFORT], ids=["reliable", "best effort"]
)
def test_reliability_follows_the_camera(graphs, kitchen, profile):
    cloud, _ = graphs
    cloud.camera.close()
    cloud.camera = CameraOutput(cloud.node, profile)

    def reliabilities():
        readers = cloud.node.get_subscriptions_info_by_topic("/cloud_robot/points")
        return [reader.qos_profile.reliability for reader in readers]

    assert len(cloud.look_at(as_cloud(kitchen.frame))) == 3
    cloud.wait_for(lambda: reliabilities() == [profile.reliability], "the camera's reliability")


def test_images_and_clouds_give_the_same_objects_and_robots_share_nothing(graphs, kitchen, nearest):
    cloud, images = graphs
    from_cloud, from_images = cloud.look_at(as_cloud(kitchen.frame)), images.look_at(as_images(kitchen))
    for box in kitchen.boxes:
        assert nearest(from_images, box.center).pose == nearest(from_cloud, box.center).pose
    assert images.call("teach", label="mine", object_id=from_images[0].id).success
    assert cloud.call("list_categories").labels == []


def test_bad_clouds_are_reported_and_stop_nothing(graphs, kitchen):
    cloud, _ = graphs
    short = as_cloud(kitchen.frame)
    short["points"].data = short["points"].data[:1000]
    cloud.show(short)
    assert complains(cloud, "bytes")
    assert int(cloud.facts("views_node")["dropped: bad input"]) > 0
    for points in (np.full((4, 4, 3), np.nan), np.empty((0, 3))):
        assert cloud.look_at(as_cloud(Frame(points, frame_id="camera"))) == []
    assert len(cloud.look_at(as_cloud(replace(kitchen.frame, colors=None, frame_id="")))) == 3
    assert complains(cloud, "frame_id is empty")
    assert cloud.log_of("all_nodes").read_text().count("sends no colour") == 1


def test_an_empty_frame_is_explained_and_described(graphs, kitchen):
    cloud, _ = graphs
    heard = {}
    for kind, topic in (
        (FrameInfo, "frame_info"),
        (CoarseFrame, "internal/coarse_frame"),
        (PointCloud2, "debug_cloud"),
    ):
        cloud.node.create_subscription(kind, topic, partial(heard.__setitem__, kind), topics.NEWEST)
    far = Frame(10 * kitchen.frame.points, kitchen.frame.colors, frame_id="far_camera")
    cloud.show(as_cloud(far))
    assert complains(cloud, "All points are beyond views.max_range")
    cloud.wait_for(lambda: len(heard) == 3 and "max_range" in heard[FrameInfo].why_empty, "all three")
    cloud.look_at(as_cloud(far))
    refusal = cloud.call("teach", label="mug")
    assert refusal.error_code == "NO_OBJECT" and "beyond views.max_range" in refusal.message
    np.testing.assert_array_equal(from_message(Frame, heard[CoarseFrame]).points, far.points[::2, ::2])
    np.testing.assert_array_equal(decode_cloud(heard[PointCloud2]).colors, far.colors)
    cloud.look_at(as_cloud(kitchen.frame))
    cloud.wait_for(lambda: not heard[FrameInfo].why_empty, "a frame with objects")


@pytest.mark.parametrize("up", [None, (0, -0.6, -0.8), (0, 0, -1)])
def test_rviz_gets_a_level_frame_that_looks_at_the_scene(up):
    pose = level_pose(np.array([0, 0, 1.0]), None, up and np.array(up))
    np.testing.assert_allclose(pose[:3, 2], up or (0, -1, 0))
    np.testing.assert_allclose(pose @ (0.8, 0, 0, 1), (0, 0, 1, 1), atol=1e-9)
    assert np.linalg.det(pose) == pytest.approx(1)


def test_bad_images_are_reported_and_depth_alone_works(graphs, kitchen):
    _, images = graphs
    unaligned, uncalibrated, colorless = (as_images(kitchen) for _ in range(3))
    unaligned["color/image"].header = Header(frame_id="another_lens")
    uncalibrated["depth/camera_info"].k[0] = uncalibrated["depth/camera_info"].p[0] = 0
    del colorless["color/image"]
    for messages, complaint in ((unaligned, "aligned_depth_to_color"), (uncalibrated, "calibrat")):
        images.show(messages)
        assert complains(images, complaint)
    assert len(images.look_at(colorless)) == 3


def test_the_newest_pair_of_images_is_taken():
    def image(milliseconds):
        return Image(header=Header(stamp=Time(nanosec=milliseconds * 10**6)))

    joined = []
    pairs = StampJoin(lambda *pair: joined.append(pair))
    pairs.firsts.extend(map(image, (0, 33, 66, 99)))
    pairs.seconds.extend(map(image, (3, 36)))
    pairs.add_second(image(69))
    assert (joined, list(pairs.firsts), list(pairs.seconds)) == ([(image(66), image(69))], [image(99)], [])
