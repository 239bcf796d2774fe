"""The main job, with four processes and real DDS."""

import itertools
import signal
from dataclasses import replace

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from teachable_perception.msg import Context

from object_views import Frame
from teachable import Perception, Settings
from teachable_core.results import ContextInfo, MapEntry
from teachable_ros.camera.output import as_cloud
from teachable_ros.conversion.messages import from_message
from teachable_ros.conversion.objects import view_message
from teachable_ros.conversion.sensors import pose_message
from teachable_ros.runtime import topics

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
    graph.wait_for(
        lambda: (graph.context.sure.id, graph.context.sure.name) == (context_id, "larder"), "a sure one"
    )
    assert graph.call("list_categories").labels == sorted(places)


@pytest.mark.slow
def test_three_real_containers(graph, nearest, data):
    pytest.importorskip("open3d")
    graph.spawn("replay", str(data / "frames/pcl/milk_cartoon_all_small_clorox.pcd"), "--rate", "5")
    teach_read_restart_and_read_again(graph, nearest, CONTAINERS)
    assert graph.stop("replay") == [0]


@pytest.mark.slow
def test_three_simulated_things(graph, nearest, kitchen):
    graph.show(as_cloud(kitchen.frame))
    places = {name: box.center for name, box in zip(kitchen.names, kitchen.boxes, strict=True)}
    teach_read_restart_and_read_again(graph, nearest, places)


def test_the_nodes_and_the_offline_pipeline_give_the_same_answers(graph, simulation, tmp_path):
    """Words are learned only while nothing is in sight, as timing decides which frames a node takes."""
    camera, stamps = simulation.SimulatedCamera(320, 240), itertools.count(100, 100)
    publisher = graph.node.create_publisher(PointCloud2, "points", topics.NEWEST)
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


@pytest.mark.slow
@pytest.mark.parametrize("with_models", [False, True], ids=["default", "models"])
def test_both_agree_on_several_views_the_map_the_contexts_and_the_models(
    graph, simulation, with_models, request
):
    """Neither uses learned words here, since timing decides which frames `codebook_node` takes."""
    if with_models:
        request.getfixturevalue("models")
    camera, stamps = simulation.SimulatedCamera(320, 240), itertools.count(100)
    room = simulation.make_room("kitchen", 0, things=["mug", "kettle", "cereal box"])
    clouds = graph.node.create_publisher(PointCloud2, "points", topics.NEWEST)
    poses = graph.node.create_publisher(PoseStamped, "camera_pose", topics.EVERY)
    nodes = ["views_node", "recognizer_node", "context_node", "map_node", *["models_node"] * with_models]
    graph.start(
        *nodes, output_frame="map", input_timeout_s=600.0, models_timeout_s=120.0, transform_timeout_s=9.0
    )
    graph.wait_for(lambda: not with_models or graph.facts("recognizer_node")["models"], "the models")

    def show(angle=0):
        pose = simulation.facing_table(angle)
        to_map = pose.matrix
        frame = replace(camera.render(room, pose).frame, stamp=next(stamps), pose=to_map)
        cloud, stamp = as_cloud(frame)["points"], Time(sec=int(frame.stamp))
        cloud.header.stamp = stamp
        poses.publish(PoseStamped(header=Header(stamp=stamp, frame_id="map"), pose=pose_message(to_map)))
        clouds.publish(cloud)
        graph.wait_for(lambda: graph.objects.header.stamp == stamp, "objects")
        return offline.observe(frame)

    def places(entries):
        return {entry.label: entry.box.center for entry in entries}

    def reads_reliably():
        readers = graph.node.get_subscriptions_info_by_topic(clouds.topic_name)
        return [one.qos_profile.reliability for one in readers] == [topics.NEWEST.reliability]

    graph.wait_for(
        lambda: reads_reliably() and clouds.get_subscription_count() and poses.get_subscription_count(),
        "views_node",
    )
    empty = as_cloud(Frame(np.zeros((0, 3)), frame_id="map"))["points"]
    empty.header.stamp.sec = 99
    graph.wait_for(
        lambda: graph.objects.header.stamp == empty.header.stamp or clouds.publish(empty),
        "the nodes to find each other, since each later frame is sent once",
    )
    with Perception(graph.folder / "offline", Settings.from_parameters({"models": with_models})) as offline:
        offline._words.publish = lambda receiver: None
        sides = [show(angle).objects for angle in (0, 2, 4)]
        for label, seen in zip("abc", zip(*sides, strict=True), strict=True):
            views = [item.view.thinned() for item in seen]
            online = graph.call("teach", label=label, views=[*map(view_message, views)], seen_as=seen[-1].id)
            taught = offline.teach(label, views, seen_as=seen[-1].id)
            assert (tuple(online.view_ids), online.message) == (taught.view_ids, taught.message)
        assert graph.call("undo", dry_run=True).changes[0].description == "teach 'c' from 3 views"

        context = [show(4).context for _ in range(8)][-1]
        assert (context.state, context.objects) == (Context.STABLE, ("a", "b", "c"))
        graph.wait_for(
            lambda: (graph.context.state, graph.context.id) == (context.state, context.id), "the context"
        )
        online = from_message(list[ContextInfo], graph.call("list_contexts").contexts)
        (own,), (expected,) = online, offline.list_contexts()
        assert sorted(own.name.split(", ")) == sorted(expected.name.split(", ")) == ["a", "b", "c"]
        assert with_models or own == replace(
            expected, objects=own.objects
        )  # Furniture comes a frame later here.
        online = places(from_message(list[MapEntry], graph.call("locate").entries))
        expected = places(offline.locate())
        assert online.keys() == expected.keys() == {*"abc"}
        assert all(
            np.linalg.norm(online[label] - expected[label]) < (0.02 if with_models else 1e-3)
            for label in "abc"
        )

        if with_models:
            view = sides[0][0].view.thinned()
            names = graph.call("suggest", view=[view_message(view)]).suggestions
            assert [name.label for name in names] == [name.label for name in offline.suggest(view)]
            for on_map in (False, True):
                reply = graph.call("search", text="a mug", on_map=on_map)
                found = offline.search("a mug", on_map=on_map)
                assert (
                    [one.label for one in (*reply.objects, *reply.entries)]
                    == [one.label for one in found]
                    != []
                )
