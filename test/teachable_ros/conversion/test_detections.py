import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Header
from teachable_perception.msg import RecognizedObject, RecognizedObjectArray

from object_views import Crop
from teachable_ros.conversion.displays import to_detections, to_detections_2d

vision = pytest.importorskip("vision_msgs.msg", reason="vision_msgs is not installed")


def test_detections_carry_box_id_and_class_and_no_class_for_the_unknown():
    mug = RecognizedObject(id=7, label="mug", known=True, best_guess="mug", confidence=0.75)
    mug.pose.position.z, mug.size.x = 0.8, 0.1
    stranger = RecognizedObject(id=8, best_guess="mug", confidence=0.25)
    objects = RecognizedObjectArray(objects=[mug, stranger])
    objects.header.frame_id, objects.header.stamp.sec = "camera", 12

    sent = deserialize_message(serialize_message(to_detections(objects)), vision.Detection3DArray)

    assert sent.header == objects.header == sent.detections[0].header
    assert [detection.id for detection in sent.detections] == ["7", "8"]
    assert [detection.results[0].hypothesis for detection in sent.detections] == [
        vision.ObjectHypothesis(class_id="mug", score=0.75),
        vision.ObjectHypothesis(class_id="", score=0.0),
    ]
    assert sent.detections[0].bbox == vision.BoundingBox3D(center=mug.pose, size=mug.size)
    assert sent.detections[0].results[0].pose.pose == mug.pose


def test_2d_detections_carry_the_box_in_the_picture_of_each_object_that_has_one():
    mug = RecognizedObject(id=7, label="mug", known=True, confidence=0.75)
    objects, header = RecognizedObjectArray(objects=[mug, RecognizedObject(id=8)]), Header(frame_id="lens")
    message = to_detections_2d(objects, {7: Crop(10, 20, np.ones((4, 6), bool))}, header)

    (found,) = deserialize_message(serialize_message(message), vision.Detection2DArray).detections

    assert (found.header, found.id, found.results[0].hypothesis.class_id) == (header, "7", "mug")
    center = found.bbox.center.position
    assert (center.x, center.y, found.bbox.size_x, found.bbox.size_y) == (13, 22, 6, 4)
