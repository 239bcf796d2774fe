from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from rclpy.serialization import serialize_message
from std_msgs.msg import Header
from teachable_perception.msg import ObjectCropArray, ObjectViewArray

from object_views import Crop
from teachable.memory import LESSONS_FILE
from teachable.memory.lessons import StoredLessons
from teachable_ros.camera.output import as_cloud
from teachable_ros.conversion.crops import crop_from, crops_message
from teachable_ros.conversion.recent_crops import RecentCrops
from teachable_ros.conversion.views import view_message
from teachable_ros.runtime import qos

CROP = Crop(4, 5, np.eye(3, 7), np.arange(63).reshape(3, 7, 3))


def at(milliseconds, views):
    return crops_message(views, Header(stamp=Time(nanosec=milliseconds * 10**6)), 640, 480)


@pytest.mark.parametrize("crop", [CROP, replace(CROP, image=None)], ids=["colour", "no colour"])
def test_a_crop_arrives_as_it_was(dome, crop):
    recent = RecentCrops()
    recent.add(serialize_message(at(0, {1: dome(1), 2: dome(2, crop=crop)})))
    assert list(recent.near(0.0)) == [2]
    np.testing.assert_equal(vars(recent.near(0.0)[2]), vars(crop))


def test_the_crop_of_the_nearest_frame_is_taken_unless_it_is_far_or_malformed(dome):
    recent = RecentCrops()
    for milliseconds in (100, 200, 300):
        message = at(milliseconds, {1: dome(1, crop=replace(CROP, left=milliseconds))})
        message.crops[0].height += milliseconds == 300
        recent.add(serialize_message(message))
    assert [recent.near(stamp)[1].left for stamp in (0.1, 0.18, 0.3)] == [100, 200, 200]
    assert recent.near(0.9) == {}


def test_a_lesson_taught_through_the_nodes_keeps_its_picture_and_place(graph, kitchen, dome):
    heard = []
    graph.node.create_subscription(ObjectCropArray, "object_crops", heard.append, qos.NEWEST)
    graph.start("recognizer_node", "views_node")
    graph.wait_for(lambda: graph.look_at(as_cloud(kitchen.frame)) and len(heard) > 2, "crops")
    first, second = graph.objects.objects[:2]
    view_ids = {
        first.id: graph.call("teach", label="mug", object_id=first.id).view_id,
        second.id: graph.call(
            "correct", label="can", view_id=graph.call("ask", object_id=second.id).view_id
        ).view_id,
    }
    assert (heard[-1].frame_width, heard[-1].frame_height) == (320, 240)
    crops = {crop.id: crop_from(crop) for crop in heard[-1].crops}

    graph.stop("views_node")  # Another program's views come without crops, also under an id that had one.
    views = graph.node.create_publisher(ObjectViewArray, "object_views", qos.NEWEST)
    foreign = ObjectViewArray(views=[view_message(first.id, dome(1), Header())])
    graph.wait_for(lambda: views.publish(foreign) or len(graph.objects.objects) == 1, "the foreign view")
    foreign_id = graph.call("teach", label="dome", object_id=first.id).view_id

    with closing(StoredLessons(graph.memory_dir / LESSONS_FILE, read_only=True)) as store:
        assert store.view(foreign_id).crop is None
        for item in (first, second):
            stored, place = store.view(view_ids[item.id]).crop, store.origin(view_ids[item.id]).place
            seen = kitchen.color[stored.top :, stored.left :][: len(stored.mask), : stored.mask.shape[1]]
            assert np.abs(stored.image.astype(int) - seen).mean() < 8
            assert stored.bounds == pytest.approx(crops[item.id].bounds, abs=3)
            position = item.pose.position
            assert place.frame == kitchen.frame.frame_id
            assert place.position == pytest.approx((position.x, position.y, position.z), abs=0.01)
