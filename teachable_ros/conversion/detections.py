"""Recognised objects as `vision_msgs`, where that package is installed."""

from __future__ import annotations

from collections.abc import Mapping

from std_msgs.msg import Header
from teachable_perception.msg import RecognizedObject, RecognizedObjectArray

from object_views import Crop

try:
    from vision_msgs import msg as vision
except ImportError:
    vision = None


def detection_type(dimensions: str = "3D") -> type | None:
    """`vision_msgs/Detection3DArray` or its 2D kind; None where it is not installed."""
    return getattr(vision, f"Detection{dimensions}Array") if vision else None


def to_detections(message: RecognizedObjectArray) -> vision.Detection3DArray:
    """One detection for each object, with one result. An unknown object has no class and a score of 0."""
    detections = [_detection(found, message.header) for found in message.objects]
    return vision.Detection3DArray(header=message.header, detections=detections)


def to_detections_2d(
    message: RecognizedObjectArray, crops: Mapping[int, Crop], header: Header
) -> vision.Detection2DArray:
    """As `to_detections`, with each object's bounding box in the picture, whose `header` this is."""
    detections = []
    for found in (found for found in message.objects if found.id in crops):
        left, top, right, bottom = crops[found.id].bounds
        box = vision.BoundingBox2D(size_x=float(right - left), size_y=float(bottom - top))
        box.center.position.x, box.center.position.y = (left + right) / 2, (top + bottom) / 2
        result = vision.ObjectHypothesisWithPose(hypothesis=_hypothesis(found))
        detections.append(vision.Detection2D(header=header, id=str(found.id), results=[result], bbox=box))
    return vision.Detection2DArray(header=header, detections=detections)


def _detection(found: RecognizedObject, header: Header) -> vision.Detection3D:
    result = vision.ObjectHypothesisWithPose(hypothesis=_hypothesis(found))
    result.pose.pose = found.pose
    box = vision.BoundingBox3D(center=found.pose, size=found.size)
    return vision.Detection3D(header=header, id=str(found.id), results=[result], bbox=box)


def _hypothesis(found: RecognizedObject) -> vision.ObjectHypothesis:
    return vision.ObjectHypothesis(class_id=found.label, score=found.confidence if found.known else 0.0)
