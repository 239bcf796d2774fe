"""The object map, its markers, and what it exchanges with `context_node`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from std_msgs.msg import ColorRGBA, Header
from teachable_perception import msg
from visualization_msgs.msg import Marker, MarkerArray

from object_views import Box
from teachable.errors import refusing
from teachable.places.context_table import ContextTable
from teachable.places.results import MapEntry, MisplacedEntry, Surroundings
from teachable.results import Context, ContextInfo, ContextState, LabelProbability
from teachable_ros.conversion.frames import point_message
from teachable_ros.conversion.results import context_info_message
from teachable_ros.conversion.sensors import seconds

_NAMED = ColorRGBA(r=0.2, g=0.5, b=1.0, a=0.45)
_UNKNOWN = ColorRGBA(r=0.6, g=0.6, b=0.6, a=0.2)
_TEXT = ColorRGBA(r=0.7, g=0.85, b=1.0, a=1.0)


class SeenObject(NamedTuple):
    id: int
    box: Box
    appearance_category_id: int
    appearance_confidence: float
    supported: bool
    truncated: bool


@refusing("An object is malformed: ")
def seen_objects(message: msg.RecognizedObjectArray, pose: np.ndarray) -> list[SeenObject]:
    """Unpack objects whose boxes are in the fixed frame, into the axes of the camera at `pose`."""
    rotation, translation = pose[:3, :3].T, -pose[:3, 3] @ pose[:3, :3]
    return [
        SeenObject(
            item.id,
            _box_from(item.pose, item.size).transformed(rotation, translation),
            item.appearance_category_id,
            item.appearance_confidence,
            item.supported,
            item.truncated,
        )
        for item in message.objects
    ]


def entry_message(entry: MapEntry) -> msg.MapEntry:
    x, y, z, w = entry.box.quaternion.tolist()
    length, width, height = entry.box.size.tolist()
    sec, nanosec = divmod(round(entry.last_seen * 1e9), 10**9)
    return msg.MapEntry(
        id=entry.id,
        label=entry.label,
        confidence=float(entry.confidence),
        pose=Pose(position=point_message(entry.box.center), orientation=Quaternion(x=x, y=y, z=z, w=w)),
        size=Vector3(x=length, y=width, z=height),
        in_sight=entry.in_sight,
        object_id=entry.object_id,
        last_seen=Time(sec=sec, nanosec=nanosec),
        sightings=entry.sightings,
        context_id=entry.context_id,
    )


def entry_from(message: msg.MapEntry) -> MapEntry:
    return MapEntry(
        id=message.id,
        label=message.label,
        confidence=message.confidence,
        box=_box_from(message.pose, message.size),
        in_sight=message.in_sight,
        object_id=message.object_id,
        last_seen=seconds(message.last_seen),
        sightings=message.sightings,
        context_id=message.context_id,
    )


def misplaced_message(entry: MisplacedEntry) -> msg.MisplacedEntry:
    return msg.MisplacedEntry(
        entry=entry_message(entry),
        belongs_in=entry.belongs_in,
        belongs_in_name=entry.belongs_in_name,
        home=[] if entry.home is None else [point_message(entry.home)],
        new_here=entry.new_here,
    )


def misplaced_from(message: msg.MisplacedEntry) -> MisplacedEntry:
    return MisplacedEntry(
        **vars(entry_from(message.entry)),
        belongs_in=message.belongs_in,
        belongs_in_name=message.belongs_in_name,
        home=position_from(message.home),
        new_here=message.new_here,
    )


def position_from(optional: Sequence[Point]) -> np.ndarray | None:
    return np.array([optional[0].x, optional[0].y, optional[0].z]) if optional else None


def map_markers(message: msg.ObjectMap) -> MarkerArray:
    markers = [marker for entry in message.entries for marker in _markers(entry, message.header.frame_id)]
    return MarkerArray(markers=[Marker(header=message.header, action=Marker.DELETEALL), *markers])


def surroundings_message(surroundings: Surroundings, header: Header) -> msg.Surroundings:
    return msg.Surroundings(
        header=header,
        memory_id=surroundings.memory_id,
        nearby_ids=sorted(surroundings.nearby),
        home_category_ids=list(surroundings.homes),
        home_context_ids=list(surroundings.homes.values()),
    )


@refusing("The surroundings are malformed: ")
def surroundings_from(message: msg.Surroundings) -> Surroundings:
    homes = dict(zip(message.home_category_ids, message.home_context_ids, strict=True))
    return Surroundings(message.memory_id, frozenset(message.nearby_ids), homes)


def context_table_message(table: ContextTable) -> msg.ContextTable:
    return msg.ContextTable(
        contexts=[context_info_message(info) for info in table.contexts.values()],
        merged_ids=list(table.successors),
        successor_ids=list(table.successors.values()),
    )


@refusing("The table of contexts is malformed: ")
def context_table_from(message: msg.ContextTable) -> ContextTable:
    contexts = {
        c.id: ContextInfo(c.id, c.name, c.named, c.layer, c.parent_id, c.scenes, _pairs(c.objects))
        for c in message.contexts
    }
    return ContextTable(contexts, dict(zip(message.merged_ids, message.successor_ids, strict=True)))


@refusing("The context is malformed: ")
def context_gist(message: msg.Context) -> Context:
    """Unpack what the map reads: the state, the id, and what is out of place."""
    return Context(ContextState(message.state), message.id, out_of_place=_pairs(message.out_of_place))


def _pairs(messages: Sequence[msg.LabelProbability]) -> tuple[LabelProbability, ...]:
    return tuple(LabelProbability(item.label, item.probability) for item in messages)


def _box_from(pose: Pose, size: Vector3) -> Box:
    at, turn = pose.position, pose.orientation
    return Box.from_pose((at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w), (size.x, size.y, size.z))


def _markers(entry: msg.MapEntry, frame_id: str) -> Iterator[Marker]:
    """They have no stamp, so that RViz can place them however old the map is."""
    common = {"header": Header(frame_id=frame_id), "id": entry.id % 2**31, "pose": entry.pose}
    color = _NAMED if entry.label else _UNKNOWN
    yield Marker(ns="boxes", type=Marker.CUBE, scale=entry.size, color=color, **common)
    if entry.label and not entry.in_sight:  # One in sight has the recognizer's label.
        text = {"text": entry.label, "scale": Vector3(z=0.04), "color": _TEXT}
        yield Marker(ns="labels", type=Marker.TEXT_VIEW_FACING, **text, **common)
