"""A head camera and a wrist camera on real nodes, as a task planner and MoveIt use them."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from geometry_msgs.msg import Pose
from rclpy.action import ActionClient
from teachable_perception.action import WaitForObject
from teachable_perception.msg import SurfaceArray

from object_views.layouts import decode_cloud
from teachable_ros.camera.output import as_cloud, of_camera, pose_messages
from teachable_ros.camera.presets import NODES, LaunchArguments
from teachable_ros.conversion.objects import crop_from
from teachable_ros.conversion.sensors import box_from
from teachable_ros.runtime import topics


class Cameras:
    def __init__(self, simulation, graph):
        self.graph, self.camera = graph, simulation.SimulatedCamera(640, 480)
        self.room = simulation.make_room("kitchen", 0, things=["mug", "kettle", "milk bottle"])
        self.poses = {"head": simulation.facing_table(), "wrist": simulation.facing_table(40, 0.5, 1.15)}

    def show(self, *names, room=None):
        messages, graph = {}, self.graph
        for name in names:
            frame = self.camera.render(room or self.room, self.poses[name]).frame
            frame = replace(frame, pose=self.poses[name].matrix, frame_id=f"{name}_optical")
            own = pose_messages(frame, "map", {}) | as_cloud(frame)
            messages |= own if name == "head" else of_camera(name, own)
        graph.show(messages)
        graph.wait(0.3)
        graph.objects_of.clear()
        graph.wait_for(lambda: graph.objects_of.keys() >= set(names), "the objects of each camera")

    def truth(self, name):
        return self.room.things[self.room.names.index(name)].box

    def id_of(self, name, camera):
        objects = self.graph.objects_of[camera].objects
        return min(
            objects, key=lambda item: np.linalg.norm(box_from(item).center - self.truth(name).center)
        ).id

    def teach(self, *names):
        for name in names:
            for camera in self.poses:
                assert self.graph.call("teach", label=name, object_id=self.id_of(name, camera)).success


@pytest.fixture
def start(graph, simulation):
    def start(*optional, **parameters):
        graph.frame_period = 0.2
        graph.spawn("views_node_wrist", output_frame="map")
        graph.start(*NODES, *optional, output_frame="map", camera_name="head", **parameters)
        cameras = Cameras(simulation, graph)
        cameras.show("head", "wrist")
        return cameras

    return start


def test_the_launch_file_starts_a_views_node_for_each_camera():
    text = """{head: realsense, wrist: {camera: realsense, camera_namespace: /d405, depth_scale: 0.0001},
        top: /top/points}"""
    head, wrist, top, *others = LaunchArguments(cameras=text, console="true", output_frame="map").starts()
    assert [one.name for one in (head, wrist, top)] == ["views_node", "views_node_wrist", "views_node_top"]
    assert wrist.parameters() == {
        **{"input": "images", "depth_scale": 0.0001, "output_frame": "map"},
        **{"camera_name": "wrist", "camera_number": 1},
    }
    assert ("wrist/color/image", "/d405/color/image_raw") in wrist.remappings()
    assert (
        top.remappings() == [("top/points", "/top/points")] and others[-1].remappings() == head.remappings()
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("head", "is not like"),
        ("{head:realsense}", "needs a blank"),
        ("{a: realsense, b: realsense}", "same topic"),
        ("{a: zed, a: realsense}", "name of its own"),
        ("{my eye: zed}", "letters and digits"),
        ("{a: {point: /p}}", "A camera takes"),
        ("{a: [zed]}", "A camera takes"),
        ("{a: kinect}", "is not one of"),
    ],
)
def test_a_mistyped_list_of_cameras_is_named(text, cause):
    with pytest.raises(ValueError, match=cause):
        LaunchArguments(cameras=text)


@pytest.mark.slow
def test_the_example_fetches_a_drink_from_the_side_table(start, graph):
    cameras, surfaces = start("map_node"), []
    graph.node.create_subscription(SurfaceArray, "surfaces", surfaces.append, topics.EVERY)
    ids = [item.id for message in graph.objects_of.values() for item in message.objects]
    assert len(set(ids)) == len(ids) == 6
    cameras.teach("milk bottle", "kettle")
    assert graph.call("set_group", name="drink", members=["milk bottle"]).success
    table_id = graph.call("name_surface", name="side table").id
    graph.wait_for(
        lambda: any(one.name == "side table" for each in surfaces for one in each.surfaces), "its name"
    )
    table = next(one for one in surfaces[-1].surfaces if one.id == table_id)
    assert surfaces[-1].header.frame_id == "map" and abs(table.offset + 0.72) < 0.01 and table.normal.z > 0.99
    graph.wait_for(lambda: graph.call("locate", label="drink", surface="side table").success, "the map")
    assert [entry.surface_id for entry in graph.call("locate").entries] == [table_id] * 3

    cameras.show("head", "wrist", room=cameras.room.without("milk bottle"))
    assert graph.call("set_home", label="drink", surface="side table").success
    missing = graph.wait_for(
        lambda: (reply := graph.call("locate", label="drink")).error_code and reply, "it to go"
    )
    assert (missing.error_code, missing.homes[0].surface) == ("NO_OBJECT", "side table")
    example = Path(__file__).parents[2] / "examples" / "fetch.py"
    arguments = ["drink", "side table", "map", "--ros-args", "-r", f"__ns:={graph.node.get_namespace()}"]
    with subprocess.Popen(
        [sys.executable, example, *arguments], stdout=subprocess.PIPE, text=True
    ) as fetcher:
        graph.wait(2)
        assert fetcher.poll() is None
        cameras.show("head", "wrist")
        graph.wait_for(lambda: fetcher.poll() is not None, "the example")
        place, shape, _ = fetcher.stdout.read().splitlines()
    assert [*map(float, place.split()[2:5])] == pytest.approx(cameras.truth("milk bottle").center, abs=0.008)
    assert shape.startswith("a cylinder") and shape.endswith("on side table")


@pytest.mark.slow
def test_a_reply_is_whole_and_in_one_frame_also_when_a_camera_stops(start, graph):
    cameras = start(input_timeout_s=1.0)
    cameras.teach("kettle")
    assert len(graph.call("find_objects").objects) == 3
    cameras.show("wrist")
    graph.wait(1.5)
    for frame_id, back in (("", np.eye(4)), ("wrist_optical", cameras.poses["wrist"].matrix)):
        reply = graph.call("find_objects", label="kettle", include_cloud=True, frame_id=frame_id)
        (item,), (surface,) = reply.objects, reply.surfaces
        box, points = box_from(item), decode_cloud(item.cloud).points.reshape(-1, 3)
        assert (
            reply.header.frame_id == item.cloud.header.frame_id == (frame_id or "map")
            and item.camera == "wrist"
        )
        assert np.linalg.norm(box.moved(back).center - cameras.truth("kettle").center) < 0.01
        assert (abs((points - box.center) @ box.axes) < box.size / 2 + 0.01).mean() > 0.97
        assert len(points) == crop_from(item.crop[0]).mask.sum() > 8000 and surface.id == item.surface_id
    assert graph.call("find_objects", frame_id="nowhere").error_code == "INVALID"
    assert graph.call("wrist/pick", pixel=[5.0, 5.0], dry_run=True).error_code != "STALE_INPUT"

    cameras.show("wrist", room=cameras.room.without("kettle"))
    assert graph.call("find_objects", label="kettle", timeout=0.3).error_code == "NO_OBJECT"
    client, reasons = ActionClient(graph.node, WaitForObject, "wait_for_object"), []
    graph.wait_for(client.server_is_ready, "the action")
    goal = graph.wait_for(
        client.send_goal_async(WaitForObject.Goal(label="kettle"), reasons.append).result, "a goal"
    )
    assert "No 'kettle'" in graph.wait_for(lambda: reasons, "feedback")[0].feedback.message
    goal.cancel_goal_async()
    ended = graph.wait_for(goal.get_result_async().result, "the end")
    assert (ended.status, ended.result.success) == (5, False)
    client.destroy()


@pytest.mark.slow
def test_a_second_views_node_without_a_number_is_refused(graph, kitchen, tmp_path):
    graph.start("views_node", "recognizer_node")
    graph.look_at(as_cloud(kitchen.frame))
    graph.spawn("views_node_other", camera_number=0, memory_dir=str(tmp_path / "other"))
    graph.wait_for(
        lambda: "second views_node is ignored" in graph.diagnostics["recognizer_node"].message, "a warning"
    )
    assert graph.objects_of.keys() == {""}


@pytest.mark.slow
@pytest.mark.parametrize("mapped", [False, True])
def test_moveit_gets_things_and_surfaces_but_not_what_it_holds(start, graph, mapped):
    moveit, world = pytest.importorskip("moveit_msgs.msg"), {}

    def apply(diff):
        assert diff.is_diff and diff.robot_state.is_diff
        for one in diff.world.collision_objects:
            world.pop(one.id) if one.operation == one.REMOVE else world.update({one.id: one})

    def things():
        return {one.type.key: one for one in world.values() if one.primitives}

    cameras = start("planning_scene_node", *["map_node"] * mapped)
    graph.node.create_subscription(moveit.PlanningScene, "/planning_scene", apply, topics.EVERY)
    attach = graph.node.create_publisher(
        moveit.AttachedCollisionObject, "/attached_collision_object", topics.EVERY
    )
    cameras.teach("mug", "kettle", "milk bottle")
    graph.call("name_surface", name="table")
    graph.wait_for(lambda: things().keys() == {"mug", "kettle", "milk bottle"}, "the things")
    table = graph.wait_for(lambda: [one for one in world.values() if one.type.key == "table"], "the table")[0]
    assert max(corner.z for corner in table.meshes[0].vertices) == pytest.approx(0.71, abs=0.01)
    bottle = things()["milk bottle"]
    assert bottle.header.frame_id == "map" and bottle.primitive_poses == [Pose()]
    assert bottle.primitives[0].dimensions == pytest.approx([0.208, 0.04], abs=0.005)
    assert sum(bool(one.primitives) for one in world.values()) == 3

    held = moveit.AttachedCollisionObject(link_name="hand", object=moveit.CollisionObject(id=bottle.id))
    graph.wait_for(attach.get_subscription_count, "the node")
    attach.publish(held)
    graph.wait(0.5)
    del world[bottle.id]
    cameras.show(
        "head", "wrist", room=cameras.room.without("kettle").without("mug").placing("mug", 0.1, -0.2)
    )
    graph.wait_for(lambda: "kettle" not in things(), "the kettle to go")
    graph.wait_for(
        lambda: any(abs(one.pose.position.y + 0.2) < 0.03 for one in world.values()), "the mug to move"
    )
    assert "milk bottle" not in things()
    held.object.operation = held.object.REMOVE
    attach.publish(held)
    graph.wait_for(lambda: "milk bottle" in things(), "the bottle to be back")
