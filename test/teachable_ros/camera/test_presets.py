from pathlib import Path

import pytest

from teachable_ros.camera.presets import NODES, LaunchArguments


@pytest.mark.parametrize(
    ("camera", "depth"),
    [
        ("zed", "/zed/zed_node/depth/depth_registered"),
        ("orbbec", "/camera/depth/image_raw"),
        ("gazebo", "/rgbd_camera/depth_image"),
        ("oak_d", "/oak/stereo/image_raw"),
        ("azure_kinect", "/depth_to_rgb/image_raw"),
        ("stretch", "/camera/aligned_depth_to_color/image_raw"),
    ],
)
def test_presets_are_read_as_images_by_both_nodes_that_look(camera, depth):
    arguments = LaunchArguments(camera=camera)
    assert dict(arguments.remappings())["depth/image"] == depth
    assert (
        arguments.parameters("views_node")["input"]
        == arguments.parameters("console_node")["input"]
        == "images"
    )


def test_stretch_knows_its_base_unless_the_user_has_a_say():
    assert LaunchArguments(camera="stretch").parameters("views_node")["base_frame"] == "base_link"
    assert (
        LaunchArguments(camera="stretch", base_frame="odom").parameters("views_node")["base_frame"] == "odom"
    )
    assert "base_frame" not in LaunchArguments(camera="stretch", params_file=__file__).parameters(
        "views_node"
    )


def test_image_topics_can_be_named_with_or_without_a_preset():
    arguments = LaunchArguments(depth_image="head/depth/raw", color_image="/rgb")
    assert dict(arguments.remappings("/robot")) == {
        "depth/image": "/robot/head/depth/raw",
        "depth/camera_info": "/robot/head/depth/camera_info",
        "color/image": "/rgb",
    }
    assert arguments.parameters("views_node") == {"input": "images"}
    topics = dict(LaunchArguments(camera="oak_d", color_image="/oak/rgb/image_raw").remappings())
    assert (topics["depth/image"], topics["color/image"]) == ("/oak/stereo/image_raw", "/oak/rgb/image_raw")


def test_optional_nodes_start_when_asked():
    assert LaunchArguments().optional_nodes == []
    assert LaunchArguments(map="true", console="True").optional_nodes == ["map_node", "console_node"]
    assert LaunchArguments(models="1").optional_nodes == ["models_node"]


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
        ("head", "/", "/head/image"),
        ("/head/", "/", "/head/image"),
        ("/", "/", "/image"),
        ("head", "/robot", "/robot/head/image"),
        ("/head", "/robot", "/head/image"),
        ("", "robot", "/robot/rgbd_camera/image"),
    ],
)
def test_camera_namespace_is_resolved_like_any_ros_name(typed, enclosing, topic):
    arguments = LaunchArguments(camera="gazebo", camera_namespace=typed)
    assert dict(arguments.remappings(enclosing))["color/image"] == topic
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
    assert LaunchArguments(camera="zed", base_frame="base", output_frame="map").fixed_frame() == "map"
    assert LaunchArguments(camera="zed").fixed_frame("/robot") == "robot/teachable_view"
    shipped = (Path(__file__).parents[3] / "config" / "perception.rviz").read_text()
    assert f"Fixed Frame: {LaunchArguments().fixed_frame()}\n" in shipped


@pytest.mark.parametrize(
    "mistake",
    [
        {"camera": "realsens"},
        {"params_file": "absent.yaml"},
        {"rviz": "ture"},
        {"use_sim_time": "2"},
        {"map": "yes"},
        {"depth_scale": "mm"},
    ],
)
def test_a_mistake_is_named(mistake):
    ((name, value),) = mistake.items()
    with pytest.raises(ValueError, match=f"{name}:={value}"):
        LaunchArguments(**mistake)
