from dataclasses import replace

import numpy as np
import pytest
from geometry_msgs.msg import Point
from teachable_perception import msg
from visualization_msgs.msg import MarkerArray

from teachable import Perception
from teachable_core.results import MapEntry
from teachable_ros.camera.output import as_cloud, pose_messages
from teachable_ros.conversion.messages import from_message
from teachable_ros.runtime import topics

ORIGIN = np.array([5.0, 2.0, 0.0])


def posed(shot, blind=False):
    pose = shot.pose.matrix
    pose[:3, 3] += ORIGIN
    frame = replace(shot.frame, pose=pose, points=shot.frame.points * (not blind))
    return pose_messages(frame, "map", {}) | as_cloud(frame)


def newest(graph, kind, topic):
    messages = []
    graph.node.create_subscription(kind, topic, messages.append, topics.LATCHED)
    return lambda: messages[-1] if messages else kind()


@pytest.mark.slow
def test_the_map_serves_what_perception_does_and_the_four_nodes_outlive_it(graph, kitchen, nearest):
    graph.start("all_nodes", output_frame="map")
    graph.start("map_node")
    latched = newest(graph, msg.ObjectMap, "object_map")
    markers = newest(graph, MarkerArray, "object_map_markers")
    graph.wait_for(lambda: "output_frame" in graph.call("locate").message, "the refusal without poses")

    objects = graph.look_at(posed(kitchen))
    truth = {thing.name: thing.box.center + ORIGIN for thing in kitchen.room.things}
    for name, center in truth.items():
        assert graph.call("teach", label=name, object_id=nearest(objects, center).id).success
    graph.wait_for(
        lambda: graph.context.state == msg.Context.STABLE and len(graph.context.objects) == 3, "a context"
    )
    context_id = graph.context.id
    graph.wait_for(
        lambda: [e.context_id for e in latched().entries] == [context_id] * 3, "the map's contexts"
    )
    assert graph.call("list_contexts", id=context_id).contexts[0].id == context_id
    assert graph.call("list_contexts", id=99).error_code == "UNKNOWN_ID"

    graph.look_at(posed(kitchen, blind=True))
    graph.wait_for(
        lambda: {marker.text for marker in markers().markers} >= {*truth}, "the labels out of sight"
    )
    answer = graph.call("locate", label="mug")
    (mug,) = from_message(list[MapEntry], answer.entries)
    assert (answer.header.frame_id, mug.in_sight) == ("map", False)
    assert np.linalg.norm(mug.box.center - truth["mug"]) < 0.03
    assert graph.call("locate", label="mugg").error_code == "UNKNOWN_LABEL"
    blind_since = graph.objects.header.stamp.sec
    graph.wait_for(lambda: graph.context.header.stamp.sec > blind_since + 2, "the end of the scene's window")
    assert (graph.context.id, graph.context.state) == (context_id, msg.Context.STABLE)

    assert graph.call("set_home", label="mug", position=[Point(x=9.0)]).success
    (misplaced,) = graph.call("misplaced").entries
    assert (misplaced.entry.id, misplaced.home[0].x) == (mug.id, 9.0)
    with Perception(graph.memory_dir, read_only=True) as robot:
        assert robot.locate("mug") == [replace(mug, last_seen=pytest.approx(mug.last_seen))]
        assert [entry.id for entry in robot.misplaced()] == [mug.id]

    at_home = [Point(**dict(zip("xyz", mug.box.center, strict=True)))]
    assert graph.call("set_home", label="mug", position=at_home, add=True).success
    assert not graph.call("misplaced").entries
    assert [home.label for home in graph.call("locate").homes] == ["mug", "mug"]
    for put_back in (False, True):
        assert graph.call("clear_map", entry_id=mug.id, put_back=put_back).success
        assert graph.call("locate", label="mug").success == put_back

    assert graph.stop("map_node") == [0]
    graph.wait_for(lambda: graph.context.state == msg.Context.NOTHING_KNOWN, "the scene to empty")
    graph.start("map_node")
    graph.wait_for(lambda: graph.context.id == context_id, "the stored map to count again")
    assert graph.call("clear_map").entry_count == 3
    assert graph.call("locate", label="mug").error_code == "NO_OBJECT"
