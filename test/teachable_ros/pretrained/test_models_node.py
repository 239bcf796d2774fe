import signal

import pytest
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from teachable_perception import msg, srv

from teachable.evaluation.frames import gestures
from teachable_ros.camera.output import as_cloud
from teachable_ros.runtime import topics

SHORT_TIMEOUT = Parameter("models_timeout_s", value=0.5).to_parameter_msg()


@pytest.mark.slow
def test_the_nodes_use_the_models_while_they_answer_and_go_on_when_they_do_not(graph, models, kitchen):
    def embedded():
        return int(graph.facts("models_node").get("crops embedded", 0))

    def look():
        objects = graph.look_at(as_cloud(kitchen.frame))
        graph.show()  # A stream of frames would leave models_node little of a busy computer.
        return objects

    graph.start("recognizer_node", "views_node", models_timeout_s=120.0, input_timeout_s=600.0)
    look()
    tap = [float(side) for side in gestures(kitchen.labels == 0)["pixel"]]
    mug = graph.call("pick", pixel=tap).object_id
    assert graph.call("teach", label="mine", object_id=mug).success
    assert "models:=true" in graph.call("search", text="a mug").message

    graph.start("models_node")
    graph.wait_for(lambda: embedded() >= 4, "three objects and a lesson to be embedded")
    graph.wait_for(lambda: look() and int(graph.facts("models_node")["key frames"]), "a key frame")
    assert [(item.id, item.label) for item in graph.call("search", text="a mug").objects] == [(mug, "mine")]
    nothing = graph.call("search", text="a hair dryer")
    assert nothing.success and not nothing.objects
    assert graph.call("search", text="").error_code == "INVALID"
    assert "mug" in [name.label for name in graph.call("suggest", object_id=mug).suggestions]
    assert graph.call("pick", pixel=tap).object_id == mug
    assert "models_node did not answer" not in graph.log_of("views_node").read_text()

    assert graph.call("search", text="a mug", on_map=True).error_code == "INACTIVE"
    maps = graph.node.create_publisher(msg.ObjectMap, "object_map", topics.LATCHED)
    maps.publish(
        msg.ObjectMap(entries=[msg.MapEntry(id=40, in_sight=True, object_id=mug), msg.MapEntry(id=41)])
    )
    found = graph.wait_for(
        lambda: graph.call("search", text="a mug", on_map=True).entries, "the mug on the map"
    )
    assert [entry.id for entry in found] == [40]

    assert graph.call("internal/match_text", model_id="other", text="a mug").error_code == "INACTIVE"

    graph.processes["models_node"].send_signal(signal.SIGSTOP)
    search = graph.node.create_client(srv.Search, "search")
    pick = graph.node.create_client(srv.Pick, "pick")
    graph.wait_for(lambda: search.service_is_ready() and pick.service_is_ready(), "the services")
    waiting = (
        search.call_async(srv.Search.Request(text="a mug")),
        pick.call_async(srv.Pick.Request(pixel=tap)),
    )
    for _ in range(10):
        assert "mine" in [item.label for item in look()]
    assert graph.call("ask", object_id=mug).label == "mine" and not any(w.done() for w in waiting)

    graph.stop("models_node", how=signal.SIGKILL)
    for node in ("recognizer_node", "views_node"):
        graph.call(f"{node}/set_parameters", SetParameters, parameters=[SHORT_TIMEOUT])
    assert graph.call("search", text="a mug").error_code == "INACTIVE"
    assert graph.call("pick", pixel=tap).success
    assert graph.call("teach", label="also mine", object_id=mug).success


@pytest.mark.slow
def test_models_node_says_why_it_cannot_start(graph):
    process = graph.spawn("models_node", models_dir=str(graph.folder))
    assert process.wait(120) != 0
    log = graph.log_of("models_node").read_text()
    assert "teachable models download" in log or "Install the extra" in log
