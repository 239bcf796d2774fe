"""Between the pipeline's results and their messages, whose fields have the same names.

A field `T[<=1]` holds a value or None, `name_keys` holds the keys of the mapping `name`, and `pose` with
`size` holds a `box`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from enum import EnumMeta
from functools import cache, partial
from importlib import import_module
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point
from rclpy.publisher import Publisher
from teachable_perception import msg

from context_learner import ContextModel
from object_views import Box
from teachable_core.errors import refusing
from teachable_core.results import MapEntry
from teachable_ros.conversion.objects import (
    array_from,
    codebook_message,
    crop_from,
    crop_message,
    surface_from,
    surface_message,
    view_from,
    view_message,
)
from teachable_ros.conversion.sensors import (
    as_field,
    box_fields,
    box_from,
    point_from,
    point_message,
    seconds,
)

_FIELD_TYPE = re.compile(r"(?P<many>sequence<)?(?P<item>[\w/]+)(?P<optional>, 1>)?")
_SCALARS = {"float": float, "double": float, "boolean": bool, "string": str}
_PACKERS: dict[type, Callable[[Any], Any]] = {
    msg.Array: lambda a: msg.Array(dtype=a.dtype.str, shape=a.shape, data=as_field(a.ravel().view(np.uint8))),
    msg.Codebook: codebook_message,
    msg.ObjectCrop: crop_message,
    msg.ObjectView: view_message,
    msg.LabelProbability: lambda pair: msg.LabelProbability(label=pair[0], probability=float(pair[1])),
    msg.Surface: surface_message,
    Point: point_message,
    Time: lambda time: Time(sec=int(time // 1), nanosec=min(round(time % 1 * 1e9), 10**9 - 1)),
}
_UNPACKERS: dict[type, Callable[[Any], Any]] = {
    msg.Array: array_from,
    msg.Surface: surface_from,
    msg.ContextModel: lambda model: ContextModel(model.labels, _mapping(model, "arrays", np.ndarray)),
    msg.ObjectCrop: crop_from,
    msg.ObjectView: view_from,
    Point: point_from,
    Time: seconds,
}
_hints = cache(get_type_hints)


def to_message(kind: Any, value: Any, **given: Any) -> Any:
    """Return a message whose fields are those `given`, or else the attributes or the items of `value`."""
    if isinstance(value, kind):
        return value
    if kind in _PACKERS:
        return _PACKERS[kind](value)
    lookup, fields = value.get if isinstance(value, Mapping) else lambda name: getattr(value, name, None), {}
    if isinstance(box := lookup("box"), Box):
        given |= box_fields(box) | {"entry": value}  # A `MisplacedEntry` has its entry as a field.
    for name, pack, many in _fields(kind):
        found = given[name] if name in given else lookup(name.removesuffix("_keys"))
        if isinstance(found, Mapping) and many == "sequence" and not name.endswith("_keys"):
            found = found.values()
        if found is not None:
            fields[name] = (
                [pack(one) for one in found] if many == "sequence" else [pack(found)] if many else pack(found)
            )
    return kind(**fields)


@cache
def _fields(kind: Any) -> list[tuple[str, Callable[[Any], Any], str]]:
    """For each field: its name, what packs one item, and "optional" or "sequence" if it is a list."""
    fields: list[tuple[str, Callable[[Any], Any], str]] = []
    for name, text in kind.get_fields_and_field_types().items():
        parts = _FIELD_TYPE.match(text)
        assert parts
        package, _, item = parts["item"].rpartition("/")
        pack = partial(to_message, getattr(import_module(f"{package}.msg"), item)) if package else None
        many = "optional" if parts["optional"] else "sequence" if parts["many"] else ""
        fields.append((name, pack or _SCALARS.get(item, int), many))
    return fields


@refusing("A message is malformed: ")
def from_message(kind: Any, message: Any, **given: Any) -> Any:
    """Return a message, or one of its fields, as the type `kind`. What a message lacks keeps its default."""
    return _unpacked(kind, message, **given)


def arguments_from(function: Callable[..., Any], request: Any) -> dict[str, Any]:
    """Return the fields of a request that are parameters of `function`, as the types that it takes."""
    hints = get_type_hints(function).items()
    return {
        name: from_message(kind, getattr(request, name)) for name, kind in hints if hasattr(request, name)
    }


def _unpacked(kind: Any, message: Any, **given: Any) -> Any:
    origin, parts = get_origin(kind), get_args(kind)
    if type(message) in _UNPACKERS:
        return _UNPACKERS[type(message)](message)
    if type(None) in parts:
        return _unpacked(parts[0], message[0]) if len(message) else None
    if origin:
        return origin(_unpacked(parts[0], item) for item in message)
    if not hasattr(message, "get_fields_and_field_types"):
        return kind(message) if isinstance(kind, EnumMeta) else message
    if hasattr(message, "entry"):
        given |= vars(_unpacked(MapEntry, message.entry))
    for name, hint in _hints(kind).items():
        if name in given:
            continue
        if hint is Box:
            given[name] = box_from(message)
        elif hasattr(message, f"{name}_keys"):
            given[name] = _mapping(message, name, get_args(hint)[1])
        elif hasattr(message, name):
            given[name] = _unpacked(hint, getattr(message, name))
    return kind(**given)


def _mapping(message: Any, name: str, kind: Any) -> dict[Any, Any]:
    values = (_unpacked(kind, item) for item in getattr(message, name))
    return dict(zip(getattr(message, f"{name}_keys"), values, strict=True))


def publish(publisher: Publisher, value: Any, **given: Any) -> Any:
    """Publish `value` as the publisher's type of message, and return that."""
    publisher.publish(message := to_message(publisher.msg_type, value, **given))
    return message
