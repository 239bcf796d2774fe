from pathlib import Path

import pytest

from teachable_ros.camera.presets import NODES, LaunchArguments


@pytest.mark.parametrize(
    ("camera", "topic"),
    [
        ("zed", "/zed/zed_node/point_cloud/cloud_registered"),
        ("orbbec", "/camera/depth_registered/points"),
        ("gazebo", "/rgbd_camera/points"),
    ],
)
def test_cloud_cameras_are_read_where_their_drivers_publish(camera, topic):
    arguments = LaunchArguments(camera=camera)
    assert arguments.remappings() == [("points", topic)]
    assert arguments.parameters("views_node") == {"input": "cloud"}


def test_realsense_uses_aligned_images_and_says_how_to_turn_them_on():
    arguments = LaunchArguments(camera="realsense")
    assert dict(arguments.remappings()) == {
        "depth/image": "/camera/camera/aligned_depth_to_color/image_raw",
        "depth/camera_info": "/camera/camera/aligned_depth_to_color/camera_info",
        "color/image": "/camera/camera/color/image_raw",
    }
    assert arguments.parameters("views_node") == {"input": "images"}
    assert "align_depth.enable:=true" in arguments.driver_command()


def test_points_overrides_the_preset():
    arguments = LaunchArguments(camera="realsense", points="/filtered")
    assert arguments.remappings() == [("points", "/filtered")]
    assert arguments.parameters("views_node") == {"input": "cloud"}
    assert arguments.driver_command() == ""


@pytest.mark.parametrize(
    ("typed", "enclosing", "topic"),
    [
        ("head", "/", "/head/points"),
        ("/head/", "/", "/head/points"),
        ("/", "/", "/points"),
        ("head", "/robot", "/robot/head/points"),
        ("/head", "/robot", "/head/points"),
        ("", "robot", "/robot/rgbd_camera/points"),
    ],
)
def test_camera_namespace_is_resolved_like_any_ros_name(typed, enclosing, topic):
    arguments = LaunchArguments(camera="gazebo", camera_namespace=typed)
    assert arguments.remappings(enclosing) == [("points", topic)]
    assert f"'{topic}@" in arguments.driver_command(enclosing)


def test_camera_namespace_alone_moves_every_input_and_leaves_the_choice_of_input():
    arguments = LaunchArguments(camera_namespace="head")
    assert dict(arguments.remappings())["points"] == "/head/points"
    assert dict(arguments.remappings())["depth/image"] == "/head/depth/image"
    assert arguments.parameters("views_node") == {}


def test_unset_arguments_override_nothing():
    arguments = LaunchArguments()
    assert arguments.remappings() == []
    assert [arguments.parameters(node) for node in NODES] == [{}] * 4


def test_each_node_gets_only_parameters_that_it_has():
    arguments = LaunchArguments(memory_dir="~/memory", base_frame="base", use_sim_time="False")
    shared = {"memory_dir": str(Path.home() / "memory"), "use_sim_time": False}
    assert arguments.parameters("views_node") == {**shared, "base_frame": "base"}
    assert arguments.parameters("context_node") == shared
    assert arguments.parameters("rviz2") == {"use_sim_time": False}


def test_rviz_draws_in_the_frame_of_the_poses():
    assert LaunchArguments(camera="zed").fixed_frame == "zed_camera_link"
    assert LaunchArguments(camera="zed", base_frame="base", output_frame="map").fixed_frame == "map"


@pytest.mark.parametrize(
    "mistake",
    [{"camera": "realsens"}, {"params_file": "absent.yaml"}, {"rviz": "ture"}, {"use_sim_time": "2"}],
)
def test_a_mistake_is_named(mistake):
    ((name, value),) = mistake.items()
    with pytest.raises(ValueError, match=f"{name}:={value}"):
        LaunchArguments(**mistake)
