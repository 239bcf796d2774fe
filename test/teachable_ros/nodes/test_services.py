"""Every service and side topic, on one running `all_nodes`."""

import re
from contextlib import closing
from dataclasses import replace
from functools import partial

import pytest
from builtin_interfaces.msg import Time
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Header
from teachable_perception.msg import CategoryTable, Codebook, Context, ErrorCode
from teachable_perception.srv import Teach
from visualization_msgs.msg import MarkerArray

import teachable
from teachable.cli import main
from teachable_ros.camera.output import as_cloud
from teachable_ros.conversion.sensors import cloud_message
from teachable_ros.runtime import topics
from teachable_ros.runtime.local_graph import LocalGraph

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def running(ros, tmp_path_factory):
    with closing(LocalGraph(tmp_path_factory.mktemp("services"), "services")) as graph:
        graph.start("all_nodes", **{"views.max_range": 2})
        yield graph
    assert "Traceback" not in graph.log_of("all_nodes").read_text()


@pytest.fixture
def robot(running):
    yield running
    running.show()
    for label in running.call("list_categories").labels:
        running.call("forget", label=label)


@pytest.fixture
def cloud(dome):
    return lambda *arguments: cloud_message(dome(*arguments).points, dome(*arguments).colors, Header())


def first_message(robot, kind, topic, profile=topics.NEWEST):
    messages = []
    subscription = robot.node.create_subscription(kind, topic, messages.append, profile)
    robot.wait_for(lambda: messages, topic)
    robot.node.destroy_subscription(subscription)
    return messages[0]


def set_on(robot, node, name, value):
    parameters = [Parameter(name, value=value).to_parameter_msg()]
    return robot.call(f"{node}/set_parameters", SetParameters, parameters=parameters).results[0].successful


def complains(robot, node, text):
    return robot.wait_for(lambda: node in robot.diagnostics and text in robot.diagnostics[node].message, text)


def test_the_error_codes_of_ros_and_python_agree():
    assert all(getattr(ErrorCode, code.name) == code.value for code in teachable.ErrorCode)


def test_lessons_by_cloud(robot, cloud):
    nothing = robot.call("ask", cloud=cloud(1))
    assert (nothing.success, nothing.known, nothing.error_code) == (True, False, "")
    assert "Nothing has been taught" in nothing.message
    assert robot.call("correct", label="Tasse für Tee", view_id=nothing.view_id).view_count == 1
    assert robot.call("teach", label="can", cloud=cloud(2)).view_count == 1
    assert robot.call("ask", cloud=cloud(1, 1)).label == "Tasse für Tee"
    assert robot.call("correct", label="tin", cloud=cloud(2)).previous_label == "can"
    assert robot.call("rename", label="Tasse für Tee", new_label="tin", merge=True).success
    assert list(robot.call("list_categories").view_counts) == [2]
    assert robot.call("undo").undone == "rename 'Tasse für Tee' to 'tin'"
    assert robot.call("forget", view_id=nothing.view_id).view_count == 1
    assert robot.call("list_categories").labels == ["tin"]
    assert first_message(robot, Codebook, "codebook", topics.LATCHED).mixtures


def test_bad_requests_get_a_code_and_a_remedy(robot, cloud):
    short = cloud(1)
    short.data = short.data[:100]
    for service, request, code in [
        ("teach", {"label": "", "cloud": cloud(1)}, ErrorCode.INVALID),
        ("teach", {"label": "mug", "cloud": short}, ErrorCode.INVALID),
        ("teach", {"label": "mug", "cloud": PointCloud2(width=10**6, height=9)}, ErrorCode.LIMIT),
        ("correct", {"label": "mug", "view_id": 2**64 - 1}, ErrorCode.UNKNOWN_ID),
        ("find_objects", {"label": "mug"}, ErrorCode.UNKNOWN_LABEL),
        ("internal/get_lesson", {"after": 2**64 - 1}, ErrorCode.UNKNOWN_ID),
        ("name_context", {"name": "kitchen", "id": 4000}, ErrorCode.UNKNOWN_ID),
    ]:
        reply = robot.call(service, **request)
        assert (reply.success, reply.error_code, bool(reply.message)) == (False, code, True), service
    assert robot.call("list_categories").labels == []


def test_a_live_camera_and_then_a_dead_one(robot, kitchen):
    item = robot.look_at(as_cloud(kitchen.frame))[0]
    assert robot.call("teach", label="<b>mug</b>", object_id=item.id).object_id == item.id
    (found,) = robot.call("find_objects", label="<b>mug</b>", include_cloud=True).objects
    assert (found.id, found.cloud.width > 100) == (item.id, True)
    assert robot.call("ask", cloud=found.cloud).label == "<b>mug</b>"
    assert robot.call("ask", object_id=99999).error_code == ErrorCode.UNKNOWN_ID
    assert robot.call("find_objects", not_before=Time(sec=2**31 - 1)).error_code == ErrorCode.STALE_INPUT
    (text,) = (each for each in first_message(robot, MarkerArray, "markers").markers if "<b>mug" in each.text)
    assert 0 < text.scale.x < text.scale.z
    assert first_message(robot, Image, "debug_image").encoding == "rgb8"
    robot.wait_for(lambda: robot.context.objects == ["<b>mug</b>"], "the label in the context")
    assert robot.call("reset_scene").success
    robot.look_at(as_cloud(kitchen.frame))
    robot.diagnostics.clear()  # The last report may be older than the frames.
    robot.wait_for(lambda: robot.facts("recognizer_node").get("categories") == "1", "diagnostics")
    robot.wait_for(lambda: robot.facts("context_node"), "diagnostics")
    assert float(robot.facts("recognizer_node")["input rate (Hz)"]) > 0
    assert robot.facts("context_node")["memory file"] == str(robot.memory_dir / "context.sqlite")

    robot.show()
    robot.wait_for(lambda: robot.context.state == Context.NO_INPUT, "NO_INPUT")
    assert robot.call("teach", label="mug").error_code == ErrorCode.STALE_INPUT


def test_an_inactive_node_refuses_politely_and_comes_back(robot, cloud):
    def change(*labels):
        requests = [
            {"transition": Transition(id=getattr(Transition, f"TRANSITION_{label}"))} for label in labels
        ]
        return [
            robot.call("recognizer_node/change_state", ChangeState, **request).success for request in requests
        ]

    robot.call("teach", label="mug", cloud=cloud(1))
    assert change("ACTIVATE", "DEACTIVATE") == [False, True]
    assert robot.call("ask", cloud=cloud(1)).error_code == ErrorCode.INACTIVE
    assert change("CLEANUP", "CONFIGURE", "ACTIVATE") == [True, True, True]
    assert robot.call("ask", cloud=cloud(1)).label == "mug"


def test_learning_can_be_frozen_and_catches_up_afterwards(robot, cloud):
    set_parameter = partial(set_on, robot, "codebook_node")

    def views_learned():
        robot.diagnostics.clear()
        return int(robot.wait_for(lambda: robot.facts("codebook_node"), "diagnostics")["views learned from"])

    assert not set_parameter("objects.max_words", 16)
    assert set_parameter("learning", False)
    robot.wait_for(lambda: robot.facts("codebook_node")["learning"] == "False", "the freeze")
    before = views_learned()
    assert robot.call("teach", label="mug", cloud=cloud(7)).success
    assert views_learned() == before
    assert set_parameter("learning", True)
    robot.wait_for(lambda: views_learned() > before, "the lesson")


@pytest.mark.parametrize("refused", [0, pytest.param(topics.REQUESTS.depth - 50, marks=pytest.mark.slow)])
def test_every_request_of_a_burst_is_answered(robot, dome, refused):
    """The lessons go first, so that the cheap requests behind them fill the queue."""
    count = 50
    views = [dome(3, noise).thinned(200) for noise in range(count)]
    requests = [Teach.Request(label="mug", cloud=cloud_message(v.points, v.colors, Header())) for v in views]
    requests += [Teach.Request()] * refused
    client = robot.node.create_client(Teach, "teach", qos_profile=topics.REQUESTS)
    robot.wait_for(client.service_is_ready, "the service")
    robot.wait_for(client.call_async(Teach.Request()).done, "a first reply")
    futures = [client.call_async(request) for request in requests]
    robot.wait_for(lambda: all(future.done() for future in reversed(futures)), "all replies", 300)
    robot.node.destroy_client(client)
    assert sorted(future.result().view_count for future in futures) == [0] * refused + [*range(1, count + 1)]


def test_changes_are_listed_and_only_the_one_meant_is_undone(robot, cloud):
    robot.call("teach", label="mug", cloud=cloud(1))
    robot.call("rename", label="mug", new_label="cup")
    last, earlier = robot.call("undo", dry_run=True).changes[:2]
    assert (earlier.description, earlier.time <= last.time) == ("teach 'mug'", True)
    assert robot.call("undo", id=earlier.id).error_code == ErrorCode.INVALID
    assert robot.call("undo", id=last.id).undone == "rename 'mug' to 'cup'"
    (undone,) = robot.call("undo", dry_run=True).undone_changes
    assert robot.call("redo", id=undone.id).redone == "rename 'mug' to 'cup'"
    assert not robot.call("redo").success


def test_a_mistake_moves_the_lesson_that_gave_the_name(robot, cloud):
    lesson = robot.call("teach", label="shoe", cloud=cloud(1)).view_id
    assert list(robot.call("ask", cloud=cloud(2)).lesson_ids) == [lesson]
    reply = robot.call("correct", label="notebook", cloud=cloud(2), mistake=True, instead_of="shoe")
    assert (list(reply.lesson_ids), reply.view_count) == ([lesson], 2)


def test_a_group_is_set_listed_and_told(robot, cloud):
    robot.call("teach", label="cola", cloud=cloud(1))
    assert robot.call("set_group", name="drink", members=["cola", "milk"]).success
    assert [(group.name, group.members) for group in robot.call("list_categories").groups] == [
        ("drink", ["cola", "milk"])
    ]
    assert robot.call("ask", cloud=cloud(1)).groups == ["drink"]
    assert robot.call("set_group", name="drink").success and not robot.call("list_categories").groups


def test_export_import_and_backup_work_while_the_nodes_run(robot, cloud, dome, tmp_path, capsys):
    robot.call("teach", label="mug", cloud=cloud(1))
    assert robot.call("export_lessons", path=str(tmp_path / "export")).view_count == 1
    assert len(robot.call("backup", path=str(tmp_path / "other")).files) == 4
    with teachable.Perception(tmp_path / "other") as other:
        other.rename("mug", "cup")
        other.teach("can", dome(12))
    reply = robot.call("import_lessons", path=str(tmp_path / "other"))
    assert (reply.added, reply.relabelled) == (1, 1)
    command = ["memory", "--memory-dir", str(robot.memory_dir), "import", "--sync"]
    assert [main([*command, str(tmp_path / name)]) for name in ("other", "missing")] == [0, 1]
    assert "There are no lessons at" in capsys.readouterr().err
    table = first_message(robot, CategoryTable, "internal/categories", topics.LATCHED)
    assert sorted(table.labels) == ["can", "cup"]
    for service in ("export_lessons", "import_lessons", "backup"):
        for path in ("", str(tmp_path)):
            assert robot.call(service, path=path).error_code == ErrorCode.INVALID


def test_limits_and_timeouts_are_set_while_running(robot, cloud, kitchen):
    robot.call("teach", label="mug", cloud=cloud(1))
    assert not set_on(robot, "recognizer_node", "objects.known_threshold", 1.5)
    assert not set_on(robot, "codebook_node", "objects.known_threshold", 0.0)
    for threshold in (0.0, 0.5):
        assert set_on(robot, "recognizer_node", "objects.known_threshold", threshold)
        assert robot.call("ask", cloud=cloud(2)).known == (not threshold)
    assert not set_on(robot, "views_node", "views.max_range", 0.05)
    for reach, count in ((0.2, 0), (2.0, 3)):
        assert set_on(robot, "views_node", "views.max_range", reach)
        assert len(robot.look_at(as_cloud(kitchen.frame))) == count
    for timeout, code in ((1e-9, ErrorCode.STALE_INPUT), (3.0, ErrorCode.NONE)):
        assert set_on(robot, "recognizer_node", "input_timeout_s", timeout)
        assert robot.call("find_objects").error_code == code


def test_lost_colour_is_reported_and_teaches_nothing(robot, kitchen):
    item = robot.look_at(as_cloud(kitchen.frame))[0]
    assert robot.call("teach", label="mug", object_id=item.id).success
    grey = robot.look_at(as_cloud(replace(kitchen.frame, colors=None)))
    assert [found.id for found in grey if found.label] == [item.id]
    assert robot.call("teach", label="can", object_id=item.id).error_code == ErrorCode.STALE_INPUT
    assert complains(robot, "recognizer_node", "sends no colour")
    assert "mug" in [found.label for found in robot.look_at(as_cloud(kitchen.frame))]


def test_an_empty_codebook_is_ignored(robot, cloud):
    robot.call("teach", label="mug", cloud=cloud(1))
    publisher = robot.node.create_publisher(Codebook, "codebook", topics.LATCHED)
    said = lambda: "without words" in robot.diagnostics["recognizer_node"].message  # noqa: E731
    robot.wait_for(lambda: publisher.publish(Codebook()) or said(), "a complaint")
    robot.node.destroy_publisher(publisher)
    assert robot.call("ask", cloud=cloud(1, 1)).label == "mug"


def test_users_have_24_services_beside_those_of_later_features(robot):
    names = dict(robot.node.get_service_names_and_types())
    ours = {found[1] for name in names if (found := re.fullmatch(r"/services/(\w+)", name))}
    optional = {"locate", "misplaced", "set_home", "clear_map"}
    later = "redo", "set_group", "name_surface", "correct_context", "merge_contexts", "where_to_look"
    assert len(ours.union(optional).difference(later)) == 24
