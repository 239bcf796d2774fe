"""`CameraInput` and `CameraPoses` in a node of this process."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped, TransformStamped
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header

from object_views import Frame, find_views
from teachable_core.config.settings import Settings
from teachable_ros.camera.input import CameraInput
from teachable_ros.camera.output import as_cloud, as_images
from teachable_ros.camera.poses import CameraPoses
from teachable_ros.conversion.sensors import pose_message
from teachable_ros.runtime import topics
from teachable_ros.runtime.node import GuardedNode


class Reader(GuardedNode):
    NAME = "reader"

    def __init__(self, namespace, parameters):
        super().__init__(cli_args=["--ros-args", "-r", f"__ns:={namespace}"])
        self.settings, self.frames = Settings.from_parameters(parameters), []
        self.camera = CameraInput(self, lambda capture: self.poses.add(capture))
        self.poses = CameraPoses(self, self.camera.transforms, self.keep)

    def keep(self, frame, capture, pose):
        assert capture.header.frame_id == frame.frame_id
        self.frames.append(frame)
        self.pose = pose


@pytest.fixture
def reader(graph):
    nodes = []

    def make(**parameters):
        nodes.append(Reader(graph.node.get_namespace(), parameters))
        graph._executor.add_node(nodes[-1])
        return nodes[-1]

    yield make
    for node in nodes:
        graph._executor.remove_node(node)
        node.destroy_node()


@pytest.fixture
def tf2_ros():
    return pytest.importorskip("tf2_ros", reason="tf2_ros is not installed")


def rigid(degrees, position):
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix(), position
    return pose


def transform(parent, child, matrix, second=0):
    message, pose = TransformStamped(child_frame_id=child), pose_message(matrix)
    message.header = Header(frame_id=parent, stamp=Time(sec=second))
    message.transform.rotation = pose.orientation
    shift = message.transform.translation
    shift.x, shift.y, shift.z = matrix[:3, 3].tolist()
    return message


def next_frame(graph, node, fits=lambda frame: True):
    node.frames.clear()
    return graph.wait_for(lambda: node.frames and fits(node.frames[-1]) and node.frames[-1], "a frame", 20)


def test_a_calibration_that_was_latched_before_the_start_arrives(graph, reader, kitchen):
    messages = as_images(kitchen)
    info = messages.pop("depth/camera_info")
    graph.node.create_publisher(type(info), "depth/camera_info", topics.LATCHED).publish(info)
    graph.show(messages)
    frame = next_frame(graph, reader(input="images"))
    np.testing.assert_allclose(frame.points, kitchen.frame.points, atol=1e-5)


def test_an_input_can_be_closed_and_another_opened(graph, reader, kitchen):
    graph.show(as_cloud(kitchen.frame))
    node = reader()
    next_frame(graph, node)
    node.while_active.close()
    node.while_active.close()
    assert (list(node.subscriptions), list(node.timers)) == ([], [])
    node.camera = CameraInput(node, node.poses.add)
    assert next_frame(graph, node).colors is not None


@pytest.mark.parametrize("color_topic", ["color/image/compressed", "color/image"])
def test_compressed_images_are_read_where_no_plain_ones_come(graph, reader, kitchen, color_topic):
    messages = as_images(kitchen)
    header, color = messages.pop("depth/image").header, messages.pop("color/image")
    if color_topic.endswith("compressed"):
        png = cv2.imencode(".png", kitchen.color[..., ::-1])[1].tobytes()
        color = CompressedImage(header=header, format="rgb8; png compressed bgr8", data=png)
    png = bytes(12) + cv2.imencode(".png", kitchen.depth)[1].tobytes()
    depth = CompressedImage(header=header, format="16UC1; compressedDepth png", data=png)
    graph.show(messages | {color_topic: color, "depth/image/compressedDepth": depth})
    frame = next_frame(graph, reader(input="images"), lambda frame: frame.colors is not None)
    np.testing.assert_allclose(frame.points, kitchen.frame.points, atol=1e-5)
    np.testing.assert_array_equal(frame.colors, kitchen.color)


@pytest.mark.parametrize(("offset_ms", "problem"), [(33, ""), (5033, "they differ by about 5 s")])
def test_streams_are_paired_up_to_half_a_period_apart(graph, reader, kitchen, offset_ms, problem):
    node, messages = reader(input="images"), as_images(kitchen)
    publishers = {name: graph.node.create_publisher(type(each), name, 1) for name, each in messages.items()}
    for number in range(150):
        for name in ("depth/camera_info", "depth/image", "color/image"):
            second, rest = divmod(1000 + 67 * number + offset_ms * (name == "color/image"), 1000)
            messages[name].header = Header(frame_id="camera", stamp=Time(sec=second, nanosec=rest * 10**6))
            publishers[name].publish(messages[name])
            graph.wait(0.02)
        if len(node.frames) > 3 or node.health.problems:
            break
    assert problem in "".join(node.health.problems)
    assert [frame.colors is not None for frame in node.frames[:4]] == [True] * 4 * (not problem)


def test_unaligned_depth_is_registered_and_stays_so_when_colour_stops(tf2_ros, graph, reader, kitchen):
    messages = as_images(kitchen)
    messages["color/camera_info"] = as_images(kitchen)["depth/camera_info"]
    messages["color/image"].header = Header(frame_id="lens")
    broadcaster = tf2_ros.StaticTransformBroadcaster(graph.node)
    broadcaster.sendTransform(transform("lens", kitchen.frame.frame_id, rigid((0, 0, 0), (0.03, 0, 0))))
    graph.show(messages)
    node = reader(input="images")
    frame = next_frame(graph, node)
    assert frame.frame_id == "lens"
    sensed = KDTree(kitchen.frame.points[kitchen.depth > 0] + (0.03, 0, 0))
    distances, _ = sensed.query(frame.points[np.isfinite(frame.points[..., 2])][::50])
    assert np.quantile(distances, 0.9) < 0.008

    del messages["color/image"]
    assert next_frame(graph, node, lambda frame: frame.colors is None).frame_id == "lens"


@pytest.mark.parametrize(("named", "lens"), [("", "head_optical_frame"), ("eye", "eye")])
def test_the_sensor_of_a_moved_cloud_is_found(tf2_ros, graph, reader, kitchen, named, lens):
    pose, base = rigid((-125, 0, -90), (0.1, 0, 1.2)), f"base_of_{lens[:3]}"
    others = transform(base, f"{base}_hand_optical", rigid((-110, 0, -60), (0.2, -0.5, 0.8)))
    broadcaster = tf2_ros.StaticTransformBroadcaster(graph.node)
    broadcaster.sendTransform([transform(base, lens, pose), others])
    points = kitchen.frame.points @ pose[:3, :3].T + pose[:3, 3]
    graph.show(as_cloud(Frame(points, kitchen.frame.colors, frame_id=base)))
    frame = next_frame(graph, reader(sensor_frame=named), lambda frame: frame.viewpoint is not None)
    np.testing.assert_allclose(frame.viewpoint, pose[:3, 3])
    assert len(find_views(frame)) == 3


def test_up_recovers_after_a_simulators_clock_is_reset(tf2_ros, graph, reader):
    node, broadcaster = reader(base_frame="chassis"), tf2_ros.TransformBroadcaster(graph.node)
    cloud = as_cloud(Frame(np.ones((4, 3)), frame_id="sim_camera"))["points"]
    publisher = graph.node.create_publisher(type(cloud), "points", topics.NEWEST)
    for second, tilt in ((500, -120), (1, -150)):
        pose, cloud.header.stamp = rigid((tilt, 0, 0), (0, 0, 1)), Time(sec=second)

        def up_is_right(second=second, pose=pose):
            broadcaster.sendTransform(transform("chassis", "sim_camera", pose, second))
            publisher.publish(cloud)
            graph.wait(graph.frame_period)
            return (
                node.frames
                and node.frames[-1].up is not None
                and np.allclose(node.frames[-1].up, pose[2, :3])
            )

        assert graph.wait_for(up_is_right, "up", 20)


@pytest.mark.parametrize(("name", "gives_up"), [("robot/map", True), ("hand", False)])
def test_only_a_fixed_output_frame_gives_up(graph, reader, kitchen, name, gives_up):
    pose = rigid((-125, 0, 30), (1, 2, 3))
    given = PoseStamped(header=Header(frame_id=name), pose=pose_message(pose))
    graph.show({"points": as_cloud(kitchen.frame)["points"], "camera_pose": given})
    node = reader(output_frame=name)
    assert (next_frame(graph, node).up is not None) == gives_up
    np.testing.assert_allclose(node.pose, pose, atol=1e-9)


def test_depth_scale_sets_the_unit(graph, reader, kitchen):
    tenths = np.where(kitchen.depth < 6000, kitchen.depth, 0) * 10
    graph.show(as_images(replace(kitchen, depth=tenths)))
    frame = next_frame(graph, reader(input="images", depth_scale=0.0001))
    np.testing.assert_allclose(frame.points[tenths > 0], kitchen.frame.points[tenths > 0], atol=1e-5)


def test_a_pose_that_cannot_be_used_is_named(graph, reader):
    node, zero = reader(output_frame="map"), PoseStamped(header=Header(frame_id="map"))
    zero.pose.orientation.w = 0.0
    for pose, complaint in ((zero, "quaternion"), (PoseStamped(header=Header(frame_id="odom")), "in 'odom'")):
        graph.show({"camera_pose": pose})
        assert graph.wait_for(lambda text=complaint: text in " ".join(node.health.problems), complaint, 20)


def test_gazebos_x_forward_cloud_in_a_frame_named_optical_gets_its_true_place(graph, reader, kitchen):
    pose, optical = rigid((-125, 0, 30), (1, 2, 3)), kitchen.frame.points
    along_x = Frame(optical[..., [2, 0, 1]] * (1, -1, -1), frame_id="gz_optical_frame")
    given = PoseStamped(header=Header(frame_id="map"), pose=pose_message(pose))
    graph.show({**as_cloud(along_x), "camera_pose": given})
    frame = next_frame(graph, reader(output_frame="map"))
    np.testing.assert_allclose(frame.points @ frame.pose[:3, :3].T, optical @ pose[:3, :3].T, atol=1e-5)
