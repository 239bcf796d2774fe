"""Recognised objects as `vision_msgs`, where that package is installed."""

from __future__ import annotations

from std_msgs.msg import Header
from teachable_perception.msg import RecognizedObject, RecognizedObjectArray

try:
    from vision_msgs import msg as vision
except ImportError:
    vision = None


def detection_type() -> type | None:
    """`vision_msgs/Detection3DArray`, or None where it is not installed."""
    return vision.Detection3DArray if vision else None


def to_detections(message: RecognizedObjectArray) -> vision.Detection3DArray:
    """One detection for each object, with one result. An unknown object has no class and a score of 0."""
    detections = [_detection(found, message.header) for found in message.objects]
    return vision.Detection3DArray(header=message.header, detections=detections)


def _detection(found: RecognizedObject, header: Header) -> vision.Detection3D:
    result = vision.ObjectHypothesisWithPose()
    result.pose.pose = found.pose
    if found.known:
        result.hypothesis = vision.ObjectHypothesis(class_id=found.label, score=found.confidence)
    box = vision.BoundingBox3D(center=found.pose, size=found.size)
    return vision.Detection3D(header=header, id=str(found.id), results=[result], bbox=box)
