from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message
from teachable_perception import msg
from teachable_perception.msg import ObjectViewArray

from object_views import Crop
from teachable_core.memory.folder import LESSONS_FILE
from teachable_core.memory.lessons import StoredLessons
from teachable_ros.camera.output import as_cloud
from teachable_ros.conversion.objects import crop_from, view_from, view_message
from teachable_ros.runtime import topics

pytestmark = pytest.mark.slow

CROP = Crop(4, 5, np.eye(3, 7), np.arange(63).reshape(3, 7, 3))


@pytest.mark.parametrize("crop", [CROP, replace(CROP, image=None)], ids=["colour", "no colour"])
def test_a_crop_arrives_as_it_was(dome, crop):
    sent = deserialize_message(serialize_message(view_message(dome(2, crop=crop))), msg.ObjectView)
    np.testing.assert_equal(vars(view_from(sent).crop), vars(crop))


def test_a_lesson_taught_through_the_nodes_keeps_its_picture_and_place(graph, kitchen, dome):
    heard = []
    graph.node.create_subscription(ObjectViewArray, "object_views", heard.append, topics.NEWEST)
    graph.start("recognizer_node", "views_node")
    graph.wait_for(lambda: graph.look_at(as_cloud(kitchen.frame)) and len(heard) > 2, "crops")
    first, second = graph.objects.objects[:2]
    view_ids = {
        first.id: graph.call("teach", label="mug", object_id=first.id).view_id,
        second.id: graph.call(
            "correct", label="can", view_id=graph.call("ask", object_id=second.id).view_id
        ).view_id,
    }
    crops = {view.id: crop_from(view.crop[0]) for view in heard[-1].views}

    graph.stop("views_node")  # Another program's views come without crops, also under an id that had one.
    views = graph.node.create_publisher(ObjectViewArray, "object_views", topics.NEWEST)
    foreign = ObjectViewArray(views=[view_message(dome(1), first.id)])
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
