"""The main job, with four processes and real DDS."""

import signal

import numpy as np
import pytest
from teachable_perception.msg import Context

from teachable import Perception
from teachable_ros.camera.output import as_cloud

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
    assert graph.call("list_categories").labels == sorted(places)


def test_three_real_containers(graph, nearest, data):
    pytest.importorskip("open3d")
    graph.spawn("replay", str(data / "frames/pcl/milk_cartoon_all_small_clorox.pcd"), "--rate", "5")
    teach_read_restart_and_read_again(graph, nearest, CONTAINERS)
    assert graph.stop("replay") == [0]


def test_three_simulated_things(graph, nearest, kitchen):
    graph.show(as_cloud(kitchen.frame))
    places = {name: box.center for name, box in zip(kitchen.names, kitchen.boxes, strict=True)}
    teach_read_restart_and_read_again(graph, nearest, places)


def test_the_nodes_and_the_offline_pipeline_give_the_same_answers(graph, nearest, kitchen, simulation):
    """Both start from one memory and are frozen, since when a codebook arrives is otherwise up to timing."""
    with Perception(graph.memory_dir) as perception:
        for item, label in zip(perception.observe(kitchen.frame).objects, "abc", strict=False):
            perception.teach(label, object_id=item.id)
    room = simulation.make_room("kitchen", 1, things=["mug", "kettle", "cereal box", "apple"])
    frame = simulation.SimulatedCamera(320, 240).render(room, simulation.facing_table(15)).frame
    with Perception(graph.memory_dir, read_only=True) as perception:
        offline = perception.observe(frame).objects

    graph.start("all_nodes", learning=False)
    graph.look_at(as_cloud(frame))
    online = graph.call("find_objects").objects
    assert len(online) == len(offline) >= 4
    for expected in offline:
        item = nearest(online, expected.box.center)
        assert (item.label, item.best_guess) == (expected.label, expected.best_guess)
        assert item.confidence == pytest.approx(expected.confidence, abs=1e-4)
        np.testing.assert_allclose([item.size.x, item.size.y, item.size.z], expected.box.size)
