"""Recognised objects as RViz draws them."""

from __future__ import annotations

from collections.abc import Iterator

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Vector3
from std_msgs.msg import ColorRGBA, Header
from teachable_perception.msg import RecognizedObject, RecognizedObjectArray
from visualization_msgs.msg import Marker, MarkerArray

_KNOWN = ColorRGBA(r=0.1, g=0.8, b=0.3, a=0.35)
_UNKNOWN = ColorRGBA(r=0.6, g=0.6, b=0.6, a=0.35)
_TEXT = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)


def caption_of(item: RecognizedObject) -> str:
    return f"{item.id}: {item.label} {item.confidence:.0%}" if item.known else f"{item.id}: ?"


def markers_message(objects: RecognizedObjectArray) -> MarkerArray:
    markers = [marker for item in objects.objects for marker in _markers(item, objects.header)]
    return MarkerArray(markers=[Marker(header=objects.header, action=Marker.DELETEALL), *markers])


def _markers(item: RecognizedObject, header: Header) -> Iterator[Marker]:
    lifetime = Duration(sec=3)
    common = {"header": header, "id": item.id % 2**31, "pose": item.pose, "lifetime": lifetime}
    yield Marker(
        ns="boxes", type=Marker.CUBE, scale=item.size, color=_KNOWN if item.known else _UNKNOWN, **common
    )
    yield Marker(
        ns="labels",
        type=Marker.TEXT_VIEW_FACING,
        text=caption_of(item),
        scale=Vector3(x=0.01, z=0.025),  # x is the width of a space, which RViz does not scale by itself.
        color=_TEXT,
        **common,
    )
