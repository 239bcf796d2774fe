from dataclasses import replace

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import Point, PointStamped
from rclpy.action import ActionClient
from std_msgs.msg import UInt32
from teachable_perception.action import TeachViews
from teachable_perception.msg import ObjectViewArray, OutlineArray

from teachable.evaluation.frames import gestures
from teachable_ros.camera.output import as_cloud
from teachable_ros.runtime import topics


def listen(graph, kind, topic):
    heard = []
    graph.node.create_subscription(kind, topic, heard.append, topics.NEWEST)
    return heard


@pytest.mark.slow
def test_picking_clicking_ignoring_and_the_stored_views(graph, kitchen):
    outlines = listen(graph, OutlineArray, "outlines")
    chosen = listen(graph, UInt32, "internal/chosen_object")
    views = listen(graph, ObjectViewArray, "object_views")
    clicks = graph.node.create_publisher(PointStamped, "clicked_point", topics.EVERY)
    graph.start("recognizer_node", "views_node", **{"views.max_size": 0.17})
    graph.wait_for(lambda: graph.look_at(as_cloud(kitchen.frame)) and outlines and views, "outlines")
    found = {item.id for item in graph.objects.objects}
    assert {outline.id for outline in outlines[-1].outlines} == found

    box = [float(side) for side in gestures(kitchen.labels == 2)["box"]]
    picked = graph.call("pick", box=box)
    assert picked.success and picked.object_id not in found and len(picked.outline.parts[0].u) >= 4
    assert picked.outline.left == pytest.approx(box[0] + 4, abs=4)
    assert graph.call("teach", label="cereal", object_id=picked.object_id).success
    assert graph.call("pick", pixel=[5000.0, 1.0]).error_code == "INVALID"
    assert graph.call("pick").error_code == "INVALID"

    u, v = gestures(kitchen.labels == 0)["pixel"]
    x, y, z = kitchen.frame.points[v, u].tolist()
    mug = graph.call("pick", pixel=[float(u), float(v)]).object_id
    graph.wait_for(clicks.get_subscription_count, "a reader of clicks")
    clicks.publish(PointStamped(point=Point(x=x, y=y, z=z)))
    assert graph.wait_for(lambda: chosen, "a choice")[0].data == mug
    graph.look_at(as_cloud(kitchen.frame))
    assert [graph.call("ask").object_id for _ in range(3)] == [mug] * 3

    view = next(view for view in views[-1].views if view.id == mug)
    assert graph.call("teach", label="mug", views=[view] * 201).error_code == "LIMIT"
    taught = graph.call("teach", label="Cereal", views=[view])
    assert "nearly equals 'cereal'" in taught.warnings[0]
    assert graph.call("ask", view=[view]).label == "Cereal"
    assert graph.call("list_views", view_id=taught.view_ids[0]).view[0].crop[0].mask == view.crop[0].mask
    reviews = graph.call("list_categories", review=["cereal", "Cereal"]).reviews
    assert [review.needs_another_side for review in reviews] == [True, True]

    assert graph.call("ignore", object_id=picked.object_id).success
    assert picked.object_id not in {item.id for item in graph.look_at(as_cloud(kitchen.frame))}
    assert graph.call("list_views").views[-1].label == ""

    without_mug = np.where((kitchen.labels == 0)[..., None], np.nan, kitchen.frame.points)
    graph.wait_for(
        lambda: (
            mug
            not in {item.id for item in graph.look_at(as_cloud(replace(kitchen.frame, points=without_mug)))}
        ),
        "the mug to go",
    )
    for _ in range(2):
        assert "was clicked is not in sight" in graph.call("teach", label="mug").message
    clicks.publish(PointStamped(point=Point(z=9.0)))
    assert graph.wait_for(lambda: graph.call("ask").object_id, "the end of the choice") != mug


@pytest.mark.slow
def test_the_action_gives_progress_stores_one_change_and_can_be_cancelled(graph, simulation):
    camera = simulation.SimulatedCamera(320, 240)
    pose = simulation.facing_table()
    room = simulation.make_room(things=[])
    frames = [
        as_cloud(camera.render(room.holding("kettle", pose, yaw=yaw), pose).frame) for yaw in (0, 45, 90)
    ]
    action, feedback = ActionClient(graph.node, TeachViews, "teach_views"), []
    graph.start("recognizer_node", "views_node")
    graph.wait_for(action.server_is_ready, "the action")

    def send(**fields):
        feedback.clear()
        sent = action.send_goal_async(
            TeachViews.Goal(**fields), lambda message: feedback.append(message.feedback)
        )
        return graph.wait_for(sent.result, "a goal")

    def outcome(goal):
        return graph.wait_for(goal.get_result_async().result, "a result")

    assert outcome(send(label="kettle")).result.error_code == "STALE_INPUT"
    graph.look_at(frames[0])
    assert outcome(send(label=" ")).result.error_code == "INVALID"

    graph.show(*frames)
    goal = send(label="kettle", time_limit=100.0)
    graph.wait_for(lambda: feedback and feedback[-1].views_kept > 1, "a second view")
    assert 0 < feedback[-1].progress < 1
    assert outcome(send(label="other")).result.error_code == "LIMIT"
    goal.cancel_goal_async()
    assert outcome(goal).status == GoalStatus.STATUS_CANCELED
    assert not graph.call("undo", dry_run=True).changes

    ended = outcome(send(label="kettle", time_limit=1.0))
    assert ended.status == GoalStatus.STATUS_SUCCEEDED and ended.result.success
    assert [view.view_id for view in graph.call("list_views").views] == list(ended.result.view_ids)
    assert len(graph.call("undo", dry_run=True).changes) == 1
    action.destroy()
