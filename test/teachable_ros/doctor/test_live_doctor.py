import os
import subprocess
import sys

import pytest

from teachable_ros.camera.output import as_cloud, as_images
from teachable_ros.camera.presets import CAMERAS, LaunchArguments
from teachable_ros.doctor.graph import examine_middleware, find_cameras
from teachable_ros.runtime.profiles import MIB, PROFILE_VARIABLES, loopback_profile
from teachable_ros.runtime.transport import DATA_OFFSETS

pytestmark = pytest.mark.slow

CAMERA = """
import array, rclpy
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import PointCloud2

rclpy.init()
node, cloud = rclpy.create_node("camera"), PointCloud2(data=array.array("B", bytes(640 * 480 * 32)))
publisher = node.create_publisher(PointCloud2, "{topic}", qos_profile_sensor_data)
node.create_timer(0.1, lambda: publisher.publish(cloud))
rclpy.spin(node)
"""


def doctor(graph, *words):
    command = [sys.executable, "-m", "teachable", "doctor", "--seconds", "2", *words]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        graph.wait_for(lambda: process.poll() is not None, "the doctor", 120)
        assert process.returncode == 0
        return process.stdout.read()


def kind_of(name):
    return {"points": "PointCloud2", "depth/camera_info": "CameraInfo"}.get(name, "Image")


@pytest.mark.parametrize("namespace", ["", "/robot/head"])
@pytest.mark.parametrize("camera", CAMERAS)
def test_the_arguments_that_it_offers_read_a_presets_topics(camera, namespace):
    topics = LaunchArguments(camera=camera, camera_namespace=namespace).remappings()
    (offered,) = find_cameras({topic: kind_of(name) for name, topic in topics}).values()
    assert LaunchArguments(**offered).remappings() == topics


def test_a_preset_in_its_own_namespace_is_preferred():
    topics = LaunchArguments(camera="stretch").remappings()
    assert [*find_cameras({topic: kind_of(name) for name, topic in topics}).values()] == [
        {"camera": "stretch"}
    ]


def test_other_cameras_get_their_topics_named():
    images = ("/a/depth/image_rect_raw", "/a/infra1/image_rect_raw", "/a/color/image_raw", "/b/image")
    clouds = dict.fromkeys(("/lidar", "/rgb_points"), "PointCloud2")
    published = dict.fromkeys(images, "Image") | clouds | {"/a/depth/camera_info": "CameraInfo"}
    assert list(find_cameras(published).values()) == [
        {"depth_image": images[0], "color_image": images[2]},
        {"points": "/rgb_points"},
        {"points": "/lidar"},
    ]


@pytest.mark.parametrize(
    ("environment", "complaint"),
    [
        ({"ROS_DISTRO": "kilted", "ROS_LOCALHOST_ONLY": "1"}, "ignores ROS_LOCALHOST_ONLY"),
        ({"FASTRTPS_DEFAULT_PROFILES_FILE": "absent.xml"}, "names no file"),
    ],
)
def test_settings_that_have_no_effect_are_named(environment, complaint):
    findings = examine_middleware({"RMW_IMPLEMENTATION": "rmw_fastrtps_cpp", **environment})
    assert any(each.is_problem and complaint in each.text for each in findings)


def test_it_finds_a_camera_and_the_objects_before_it(graph, kitchen):
    topics = dict(LaunchArguments(camera="realsense").remappings())
    graph.show({topics[name]: message for name, message in as_images(kitchen).items()})
    report = doctor(graph, "--topic", topics["depth/image"])
    for text in ("arguments camera:=realsense\n", "(reliable)", "are aligned", "frames: 3, 3, 3."):
        assert text in report


@pytest.mark.slow
def test_it_follows_the_settings_of_a_node_that_waits_for_another_topic(graph, kitchen):
    graph.show({"/head/points": as_cloud(kitchen.frame)["points"]})
    graph.start("views_node", base_frame="floor", **{"views.max_range": 0.3})
    report = doctor(graph, "--namespace", graph.node.get_namespace())
    for text in ("points:=/head/points", "which nothing publishes", "base_frame:", "views.max_range, 0.3 m"):
        assert text in report


@pytest.mark.slow
def test_clouds_that_a_camera_without_the_profile_loses_are_reported_with_the_remedy(graph, tmp_path):
    profile, namespace = tmp_path / "tiny.xml", graph.node.get_namespace()
    profile.write_text(loopback_profile(MIB // 8, DATA_OFFSETS[-1]))  # Few clouds pass, even on a fast host.
    environment = os.environ | dict.fromkeys(PROFILE_VARIABLES, str(profile))
    command = [sys.executable, "-c", CAMERA.format(topic=f"{namespace}/points")]
    with subprocess.Popen(command, env=environment) as camera:
        try:
            graph.start("views_node")
            graph.wait_for(lambda: "large_messages" in graph.diagnostics["views_node"].message, "the remedy")
            assert "lost" in graph.diagnostics["views_node"].message
            lines = doctor(graph, "--namespace", namespace).splitlines()
        finally:
            camera.terminate()
    assert any(line.startswith("CHANGE  Input") and "large_messages" in line for line in lines)
