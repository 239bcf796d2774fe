"""Recognised objects as RViz draws them, and as `vision_msgs` where that package is installed."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Vector3
from std_msgs.msg import ColorRGBA, Header
from teachable_perception.msg import ObjectMap, RecognizedObject, RecognizedObjectArray
from visualization_msgs.msg import Marker, MarkerArray

from object_views import Crop

_KNOWN = ColorRGBA(r=0.1, g=0.8, b=0.3, a=0.35)
_UNKNOWN = ColorRGBA(r=0.6, g=0.6, b=0.6, a=0.35)
_MAPPED = ColorRGBA(r=0.2, g=0.5, b=1.0, a=0.45)
_TEXT = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
try:
    from vision_msgs import msg as vision
except ImportError:
    vision = None


def caption_of(item: RecognizedObject) -> str:
    return f"{item.id}: {item.label} {item.confidence:.0%}" if item.known else f"{item.id}: ?"


def object_markers(*messages: RecognizedObjectArray) -> MarkerArray:
    """Of the last message of each camera."""
    markers: list[Marker] = []
    for message in messages:
        things = [(item, _KNOWN if item.known else _UNKNOWN, caption_of(item)) for item in message.objects]
        markers += _markers(things, message.header, 0.025, Duration(sec=3)).markers[bool(markers) :]
    return MarkerArray(markers=markers)


def map_markers(message: ObjectMap) -> MarkerArray:
    """They have no stamp, so that RViz places them however old the map is."""
    things = [(e, _MAPPED if e.label else _UNKNOWN, "" if e.in_sight else e.label) for e in message.entries]
    return _markers(things, Header(frame_id=message.header.frame_id), 0.04, Duration())


def _markers(
    things: list[tuple[Any, ColorRGBA, str]], header: Header, height: float, life: Duration
) -> MarkerArray:
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    letters = Vector3(x=0.4 * height, z=height)  # x is the width of a space, which RViz does not scale.
    for item, color, text in things:
        at = partial(Marker, header=header, id=item.id % 2**31, pose=item.pose, lifetime=life)
        kind = Marker.CYLINDER if item.shape == "cylinder" else Marker.CUBE
        markers.append(at(ns="boxes", type=kind, scale=item.size, color=color))
        if text:
            markers.append(
                at(ns="labels", type=Marker.TEXT_VIEW_FACING, text=text, scale=letters, color=_TEXT)
            )
    return MarkerArray(markers=markers)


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


def detected_labels(message: Any) -> list[str]:
    """Return the likeliest class of each of another detector's objects, as `vision_msgs` or `yolo_msgs`."""
    labels = [
        one.class_name
        if hasattr(one, "class_name")
        else max(
            ((each.hypothesis.score, each.hypothesis.class_id) for each in one.results), default=(0, "")
        )[1]
        for one in message.detections
    ]
    return [label for label in labels if label.strip()]


def _detection(found: RecognizedObject, header: Header) -> vision.Detection3D:
    result = vision.ObjectHypothesisWithPose(hypothesis=_hypothesis(found))
    result.pose.pose = found.pose
    box = vision.BoundingBox3D(center=found.pose, size=found.size)
    return vision.Detection3D(header=header, id=str(found.id), results=[result], bbox=box)


def _hypothesis(found: RecognizedObject) -> vision.ObjectHypothesis:
    return vision.ObjectHypothesis(class_id=found.label, score=found.confidence if found.known else 0.0)
