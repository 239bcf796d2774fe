"""The main job, with four processes and real DDS."""

import itertools
import signal
from dataclasses import replace

import numpy as np
import pytest
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import PointCloud2
from teachable_perception.msg import Context, ContextMatch

from object_views import Frame
from teachable import Perception, Settings
from teachable_ros.camera.output import as_cloud
from teachable_ros.runtime import qos

CONTAINERS = {"milk": (-0.06, -0.14, 0.80), "detergent": (-0.22, -0.02, 0.67), "bleach": (0.17, -0.08, 0.71)}


def teach_read_restart_and_read_again(graph, nearest, places):
    def answers():
        graph.wait_for(lambda: graph.objects.objects, "objects")
        return {label: nearest(graph.objects.objects, place).label for label, place in places.items()}

    def settled():
        right = answers() == {label: label for label in places}
        return right and graph.context.state == Context.STABLE and graph.context.objects == sorted(places)

    graph.start()
    assert set(answers().values()) == {""}
    for label, place in places.items():
        assert graph.call("teach", label=label, object_id=nearest(graph.objects.objects, place).id).success
    graph.wait_for(
        lambda: settled() and graph.call("query_context", objects=list(places)).context.id, "a context"
    )
    context_id = graph.call("name_context", name="larder").id
    old_ids = {item.id for item in graph.objects.objects}

    assert graph.stop("views_node", "codebook_node") == [0, 0]
    assert graph.stop("recognizer_node", "context_node", how=signal.SIGTERM) == [0, 0]
    graph.drain()
    graph.context = Context()
    graph.start()
    graph.wait_for(
        lambda: settled() and not old_ids & {item.id for item in graph.objects.objects}, "the same"
    )
    assert (graph.context.id, graph.context.name) == (context_id, "larder")
    sure = []
    graph.node.create_subscription(ContextMatch, "sure_context", sure.append, qos.LATCHED)
    graph.wait_for(lambda: sure and (sure[-1].id, sure[-1].name) == (context_id, "larder"), "a sure context")
    assert graph.call("list_categories").labels == sorted(places)


@pytest.mark.slow
def test_three_real_containers(graph, nearest, data):
    pytest.importorskip("open3d")
    graph.spawn("replay", str(data / "frames/pcl/milk_cartoon_all_small_clorox.pcd"), "--rate", "5")
    teach_read_restart_and_read_again(graph, nearest, CONTAINERS)
    assert graph.stop("replay") == [0]


def test_three_simulated_things(graph, nearest, kitchen):
    graph.show(as_cloud(kitchen.frame))
    places = {name: box.center for name, box in zip(kitchen.names, kitchen.boxes, strict=True)}
    teach_read_restart_and_read_again(graph, nearest, places)


def test_the_nodes_and_the_offline_pipeline_give_the_same_answers(graph, simulation, tmp_path):
    """Words are learned only while nothing is in sight, as timing decides which frames a node takes."""
    camera, stamps = simulation.SimulatedCamera(320, 240), itertools.count(100, 100)
    publisher = graph.node.create_publisher(PointCloud2, "points", qos.NEWEST)
    graph.start("all_nodes", learning=False)

    def show(frame):
        frame, cloud = replace(frame, stamp=next(stamps)), as_cloud(frame)["points"]
        cloud.header.stamp.sec = int(frame.stamp)
        graph.wait_for(publisher.get_subscription_count, "views_node")
        graph.wait_for(
            lambda: graph.objects.header.stamp == cloud.header.stamp or publisher.publish(cloud), "objects"
        )
        return offline.observe(frame).objects

    def compare(seed, angle, things):
        offline._recognizer.finish_swap()
        codebook = offline._recognizer.codebook.id
        graph.wait_for(lambda: graph.facts("recognizer_node")["codebook"] == codebook, "the same codebook")
        room = simulation.make_room("kitchen", seed, things=things)
        expected = show(camera.render(room, simulation.facing_table(angle)).frame)
        online = {item.id: item for item in graph.call("find_objects").objects}
        assert len(online) == len(expected) >= len(things)
        for one in expected:
            item = online[one.id]
            assert (item.label, item.best_guess) == (one.label, one.best_guess)
            assert item.confidence == pytest.approx(one.confidence, abs=1e-4)
            np.testing.assert_allclose([item.size.x, item.size.y, item.size.z], one.box.size)
        return expected

    def both(name, **request):
        reply, result = graph.call(name, **request), getattr(offline, name)(**request)
        assert reply.success, reply.message
        if name in ("teach", "correct"):
            assert (reply.view_id, reply.message) == (result.view_id, result.message)

    def learn_words(learning):
        parameters = [Parameter("learning", value=learning).to_parameter_msg()]
        assert (
            graph.call("codebook_node/set_parameters", SetParameters, parameters=parameters)
            .results[0]
            .successful
        )
        offline.set_parameters({"learning": learning})

    things, nothing = ["mug", "kettle", "cereal box"], Frame(np.empty((0, 3)), frame_id="camera")
    with Perception(tmp_path / "offline", Settings.from_parameters({"learning": False})) as offline:
        for item, label in zip(compare(0, 0, things), "abc", strict=False):
            both("teach", label=label, object_id=item.id)
        first, second, *_ = compare(0, 10, things)
        both("correct", label="d", object_id=first.id)
        both("teach", label="e", object_id=second.id)
        both("rename", label="e", new_label="b", merge=True)
        both("forget", label="c")
        compare(1, 15, [*things, "apple"])
        both("undo")

        provisional = offline._recognizer.codebook.id
        show(nothing)
        learn_words(True)
        show(nothing)
        graph.wait_for(
            lambda: graph.facts("codebook_node")["views learned from"] == "5", "words from all lessons"
        )
        learn_words(False)
        assert any(item.known for item in compare(0, 5, things))
        assert offline._recognizer.codebook.id != provisional
