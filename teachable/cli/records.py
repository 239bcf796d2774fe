"""Results as JSON, under the field names of the ROS messages."""

from __future__ import annotations

from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any

import numpy as np

from object_views import Box
from teachable.places.results import MapEntry
from teachable.results import RecognizedObject

DECIMALS = 5


def record(result: Any) -> Any:
    """A result of the pipeline as plain dictionaries, lists, text and numbers."""
    if isinstance(result, RecognizedObject):
        return record(_object_fields(result))
    if isinstance(result, MapEntry):
        return record(
            {name: value for name, value in vars(result).items() if name != "box"} | _box_fields(result.box)
        )
    if isinstance(result, np.ndarray):
        return record(_vector(result))
    if is_dataclass(result):
        names = [field.name for field in fields(result) if not field.name.startswith("_")]
        return {name: record(getattr(result, name)) for name in names}
    if hasattr(result, "_asdict"):
        return record(result._asdict())
    if isinstance(result, dict):
        return {name: record(value) for name, value in result.items()}
    if isinstance(result, list | tuple):
        return [record(item) for item in result]
    if isinstance(result, Enum):
        return result.name
    value = result.item() if hasattr(result, "item") else result
    return round(value, DECIMALS) if isinstance(value, float) else value


def _object_fields(item: RecognizedObject) -> dict[str, Any]:
    return {
        **{field.name: getattr(item, field.name) for field in fields(item) if field.name != "view"},
        **_box_fields(item.box),
        "supported": item.supported,
        "truncated": item.truncated,
    }


def _box_fields(box: Box) -> dict[str, Any]:
    return {"pose": {"position": box.center, "orientation": box.quaternion}, "size": box.size}


def _vector(values: np.ndarray) -> dict[str, float]:
    return dict(zip("xyzw", values, strict=False))
