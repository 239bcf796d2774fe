import time
from importlib.util import find_spec

import numpy as np
import pytest
import rclpy
from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped
from rclpy.executors import SingleThreadedExecutor

from teachable_ros.camera.transforms import TransformError, Transforms
from teachable_ros.runtime.local_graph import isolated_environment


@pytest.fixture
def tf2_ros():
    return pytest.importorskip("tf2_ros", reason="tf2_ros is not installed")


@pytest.fixture
def node():
    context = rclpy.Context()
    with isolated_environment() as variables, pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        rclpy.init(context=context)
        node = rclpy.create_node("listener", context=context)
        yield node
        node.destroy_node()
        context.shutdown()


def camera_at(second, x):
    """A camera 1 m above the base, turned a quarter to the left."""
    pose = TransformStamped(child_frame_id="camera")
    pose.header.frame_id, pose.header.stamp.sec = "base", second
    pose.transform.translation.x, pose.transform.translation.z = x, 1.0
    pose.transform.rotation.z = pose.transform.rotation.w = 0.5**0.5
    return pose


def look_up_once_heard(node, transforms, broadcaster, poses, second):
    executor = SingleThreadedExecutor(context=node.context)
    deadline = time.monotonic() + 10
    transforms.follow_clock(Time(sec=second))
    while True:
        try:
            return transforms.lookup("/base", "camera", Time(sec=second))
        except TransformError:
            if time.monotonic() > deadline:
                raise
        broadcaster.sendTransform(poses)
        rclpy.spin_once(node, executor=executor, timeout_sec=0.05)


def test_the_transform_is_that_of_the_stamp(tf2_ros, node):
    transforms, poses = Transforms(node), [camera_at(100, 0.0), camera_at(102, 1.0)]
    pose = look_up_once_heard(node, transforms, tf2_ros.TransformBroadcaster(node), poses, 101)
    np.testing.assert_allclose(pose @ [1, 0, 0, 1], [0.5, 1, 1, 1], atol=1e-9)

    with pytest.raises(TransformError, match="one clock"):
        transforms.lookup("base", "camera", Time(sec=103))
    with pytest.raises(TransformError, match="from 'camera' to 'map'"):
        transforms.lookup("map", "camera", Time(sec=103))


def test_transforms_are_found_again_after_a_bag_loops(tf2_ros, node):
    transforms, broadcaster = Transforms(node), tf2_ros.TransformBroadcaster(node)
    look_up_once_heard(node, transforms, broadcaster, [camera_at(500, 5.0)], 500)
    pose = look_up_once_heard(node, transforms, broadcaster, [camera_at(100, 1.0)], 100)
    assert pose[0, 3] == 1.0


def test_the_newest_transform_is_used_however_many_wait(tf2_ros, node):
    transforms, broadcaster = Transforms(node), tf2_ros.TransformBroadcaster(node)
    look_up_once_heard(node, transforms, broadcaster, [camera_at(100, 0.0)], 100)
    for step in range(1, 61):
        broadcaster.sendTransform(camera_at(100 + step // 30, float(step)))
    time.sleep(0.5)
    assert transforms.lookup("base", "camera")[0, 3] == 60


def test_closing_ends_the_subscriptions(tf2_ros, node):
    transforms = Transforms(node)
    look_up_once_heard(node, transforms, tf2_ros.TransformBroadcaster(node), [camera_at(1, 0.0)], 1)
    transforms.close()
    assert not list(node.subscriptions)


def test_a_frame_needs_no_tf_to_itself_and_an_empty_one_is_named(node):
    assert (Transforms(node).lookup("camera", "/camera") == np.eye(4)).all()
    with pytest.raises(TransformError, match="frame_id is empty"):
        Transforms(node).lookup("base", "", Time())


@pytest.mark.skipif(find_spec("tf2_ros") is not None, reason="tf2_ros is installed")
def test_missing_tf2_is_named(node):
    with pytest.raises(TransformError, match="needs tf2_ros"):
        Transforms(node).lookup("base", "camera", Time())


@pytest.mark.parametrize(("above", "drives"), [("robot/odom", True), ("table", False)])
def test_a_base_below_odometry_drives(tf2_ros, node, above, drives):
    transforms, base = Transforms(node), camera_at(1, 0.0)
    base.header.frame_id, base.child_frame_id = above, "base"
    look_up_once_heard(node, transforms, tf2_ros.TransformBroadcaster(node), [base, camera_at(1, 0.0)], 1)
    assert transforms.drives("/base") == transforms.drives("camera") == drives
