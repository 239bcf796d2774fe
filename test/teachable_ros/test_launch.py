import os
import signal
from contextlib import contextmanager, suppress

import numpy as np
import psutil
import pytest
from rcl_interfaces.srv import GetParameters

from teachable import Perception
from teachable_core.memory.folder import TOKEN_FILE
from teachable_ros.camera.output import as_cloud, as_images
from teachable_ros.camera.presets import CAMERAS, NODES
from teachable_ros.conversion.sensors import transform_message

pytest.importorskip("ros2launch", reason="`ros2 launch` is not installed")
pytestmark = pytest.mark.slow

ROBOT = """<launch>
  <arg name="console" default="another file's"/>
  <set_parameter name="robot_name" value="pal"/>
  <set_parameter name="base_frame_id" value="floor"/>
  <group>
    <push_ros_namespace namespace="$(var namespace)"/>
    <set_parameter name="input_timeout_s" value="9.0"/>
    <set_env name="ROBOT" value="pal"/>
    <include file="$(find-pkg-share teachable_perception)/launch/perception.launch.py">
      <arg name="params_file" value="$(var params_file)"/>
      <arg name="map" value="true"/>
    </include>
    <arg name="camera_namespace" default="camera"/>
    <arg name="map" default="office.yaml"/>
    <log message="The others have $(var camera_namespace), $(var map) and $(var console)."/>
  </group>
  <executable cmd="sleep 600"/>
</launch>"""


@contextmanager
def launched(graph, parameters, *arguments, file=("teachable_perception", "perception.launch.py")):
    params_file = graph.folder / "my settings.yaml"
    params_file.write_text(f"/**: {{ros__parameters: {{memory_dir: '{graph.memory_dir}', {parameters}}}}}")
    command = ["ros2", "launch", *file, *arguments]
    command += [f"namespace:={graph.node.get_namespace()}", f"params_file:={params_file}"]
    environment = {**os.environ, "ROS_LOG_DIR": str(graph.folder / "log")}
    with graph.log_of("launch").open("w") as log:
        launch = psutil.Popen(command, env=environment, stdout=log, stderr=log, start_new_session=True)
    try:
        yield launch
    finally:
        with suppress(ProcessLookupError):
            os.killpg(launch.pid, signal.SIGKILL)
        launch.wait()


def wait_until_active(graph):
    graph.wait_for(lambda: all(graph.facts(name).get("state") == "active" for name in NODES), "nodes", 300)


def test_the_graph_reads_a_presets_topics_and_outlives_a_kill(graph, kitchen):
    with launched(graph, "base_frame: floor, input: cloud", "camera:=realsense") as launch:
        wait_until_active(graph)
        reply = graph.call("views_node/get_parameters", GetParameters, names=["base_frame", "input"])
        assert [value.string_value for value in reply.values] == ["floor", "images"]
        assert "align_depth.enable:=true" in graph.log_of("launch").read_text()

        topics = CAMERAS["realsense"].topics
        frame = {f"/camera/camera/{topics[name]}": message for name, message in as_images(kitchen).items()}
        assert graph.call("teach", label="mug", object_id=graph.look_at(frame)[0].id).success

        (recognizer,) = (child for child in launch.children() if "__node:=recognizer_node" in child.cmdline())
        recognizer.kill()
        graph.wait_for(lambda: not recognizer.is_running(), "the end of the node")
        graph.wait_for(lambda: "mug" in [found.label for found in graph.look_at(frame)], "the mug again")


def test_two_cameras_are_answered_and_a_reply_comes_in_a_frame_of_tf(graph, kitchen):
    tf = pytest.importorskip("tf2_msgs.msg")
    with launched(graph, "input: images", "cameras:={head: /head/points, wrist: /wrist/points}"):
        wait_until_active(graph)
        (cloud,), lifted = as_cloud(kitchen.frame).values(), np.eye(4)
        lifted[2, 3] = 5
        links = tf.TFMessage(transforms=[transform_message("arm", cloud.header.frame_id, lifted)])
        graph.show({"/tf": links, "/head/points": cloud, "/wrist/points": cloud})
        graph.wait_for(lambda: graph.objects_of.keys() == {"head", "wrist"}, "both cameras")
        own, in_arm = (graph.call("find_objects", frame_id=name) for name in ("", "arm"))
    heights = [sorted(item.pose.position.z for item in reply.objects) for reply in (own, in_arm)]
    assert len(heights[0]) == 3 and np.subtract(heights[1], heights[0]) == pytest.approx(5, abs=0.01)


def test_a_mistyped_parameter_ends_the_launch_and_is_named(graph):
    with launched(graph, "base_fram: floor") as launch:
        launch.wait(120)
    log = graph.log_of("launch")
    assert "base_fram" in log.read_text()
    log.unlink()  # The nodes that were still starting were interrupted, and may say where.


def test_a_refused_memory_ends_the_launch_and_is_named(graph):
    Perception(graph.memory_dir).close()
    (graph.memory_dir / "context.sqlite").write_text("not a memory")
    with launched(graph, "input: cloud") as launch:
        launch.wait(120)
    log = graph.log_of("launch")
    assert log.read_text().count("context.sqlite is damaged") == 1
    log.unlink()


def test_the_consoles_token_reaches_the_screen_and_no_log(graph):
    with launched(graph, "console_port: 0", "console:=true"):
        graph.wait_for(lambda: "?token=" in graph.log_of("launch").read_text(), "the link", 300)
        wait_until_active(graph)
    token = (graph.memory_dir / TOKEN_FILE).read_text()
    logs = [path for path in (graph.folder / "log").rglob("*.log") if path.is_file()]
    assert logs and not any(token in path.read_text() for path in logs)


@pytest.fixture
def robot(graph):
    (graph.folder / "robot.launch.xml").write_text(ROBOT)
    return [str(graph.folder / "robot.launch.xml")]


def test_among_other_launch_files_it_keeps_to_its_own_arguments_and_scope(graph, robot):
    def map_node():
        return next((child for child in launch.children() if "__node:=map_node" in child.cmdline()), None)

    with launched(graph, "max_velocity: 1.0", file=robot) as launch:
        first = graph.wait_for(map_node, "map_node")
        graph.wait_for(lambda: graph.log_of("launch").read_text().count("Memory: ") == 5, "the nodes", 300)
        words = [word for word in first.cmdline() if ":=" in word]
        first.kill()
        graph.wait_for(lambda: not first.is_running(), "the end of the node")
        second = graph.wait_for(map_node, "map_node again")
        assert [word for word in second.cmdline() if ":=" in word] == words
        assert {f"__ns:={graph.node.get_namespace()}/teachable", "input_timeout_s:=9.0"} <= {*words}
        assert second.environ()["ROBOT"] == "pal"
    log = graph.log_of("launch").read_text()
    assert "The others have camera, office.yaml and another file's." in log
    assert "'base_frame_id' is none of this package's" in log and "robot_name' is" not in log


def test_a_node_that_cannot_start_stops_only_ours(graph, robot):
    with launched(graph, "views.max_rang: 2.0", file=robot) as launch:
        graph.wait_for(lambda: "stop too" in graph.log_of("launch").read_text(), "the refusal", 120)
        graph.wait_for(lambda: [child.name() for child in launch.children()] == ["sleep"], "ours to stop")
        graph.wait(3)
        assert [child.name() for child in launch.children()] == ["sleep"]
    graph.log_of("launch").unlink()
