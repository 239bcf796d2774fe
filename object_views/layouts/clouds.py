"""`PointCloud2` messages as frames."""

from __future__ import annotations

from typing import Any

import numpy as np

from object_views.frame import Frame
from object_views.kernel import kernel
from object_views.layouts.messages import (
    CloudMessage,
    LayoutError,
    check_point_count,
    cloud_unit,
    rows_of_bytes,
    stamp_seconds,
)

_UINT8, _INT32, _UINT32, _FLOAT32, _FLOAT64 = 2, 5, 6, 7, 8  # PointField.datatype
_COORDINATE_TYPES = {_FLOAT32: "f4", _FLOAT64: "f8"}
# Packed colour is read as an integer whatever its declared type, since as a float it may be a NaN.
_PACKED_COLOR_TYPES = dict.fromkeys((_INT32, _UINT32, _FLOAT32), "u4")


def decode_cloud(message: CloudMessage, *, depth_scale: float | None = None) -> Frame:
    """Return the frame in a `PointCloud2`: (H, W, 3) if organised, else (N, 3). Holes stay as they came.

    The points are converted to metres from the unit `depth_scale`, or from what can only be millimetres.

    Raises:
        LayoutError: If the fields or the length are wrong, or there are more than `MAX_CLOUD_POINTS` points.
    """
    width, height = int(message.width), int(message.height)
    check_point_count(width, height)
    points, colors = np.empty((0, 3), np.float32), None
    if width * height:
        points, colors = _read_points(message, width, height)
    if (unit := cloud_unit(points, depth_scale)) != 1:
        with np.errstate(invalid="ignore"):
            points *= np.float32(unit)
    shape = (height, width, 3) if min(width, height) > 1 else (-1, 3)
    return Frame(
        points.reshape(shape),
        None if colors is None else colors.reshape(shape),
        stamp=stamp_seconds(message.header),
        frame_id=message.header.frame_id,
    )


def _read_points(message: CloudMessage, width: int, height: int) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the (N, 3) points and colours."""
    step = int(message.point_step)
    layout = _point_layout(message)
    rows = rows_of_bytes(message.data, height, width * step, int(message.row_step))
    records = np.ascontiguousarray(rows).reshape(-1).view(_record_type(layout, step))
    usual = step % 4 == 0 and all(kind in ("<f4", "<u4") and at % 4 == 0 for kind, at in layout.values())
    if not (usual and records.flags.aligned):
        records = _repacked(records)
    words = records.view("<u4").reshape(len(records), -1)
    words.flags.writeable = False  # Numba would compile once more for a writable buffer.
    fields: Any = records.dtype.fields
    x, y, z, rgb = (fields[name][1] // 4 if name in fields else -1 for name in ("x", "y", "z", "rgb"))
    points, colors = _unpack(np.require(words, requirements="A"), x, y, z, rgb)
    return points.view(np.float32), colors if rgb >= 0 else None


def _point_layout(message: CloudMessage) -> dict[str, tuple[str, int]]:
    """Return the NumPy type and the offset of x, y, z and of the colour fields, if there are any."""
    fields = {field.name: field for field in message.fields}
    if not fields.keys() >= set("xyz"):
        raise LayoutError(f"the cloud needs the fields x, y and z, but has {sorted(fields)}")
    wanted = {axis: (fields[axis], _COORDINATE_TYPES) for axis in "xyz"}
    packed = fields.get("rgb", fields.get("rgba"))
    if packed is not None:
        wanted["rgb"] = (packed, _PACKED_COLOR_TYPES)
    elif all(name in fields and fields[name].datatype == _UINT8 for name in "rgb"):
        wanted.update({name: (fields[name], {_UINT8: "u1"}) for name in "rgb"})
    layout = {}
    for name, (field, types) in wanted.items():
        if field.datatype not in types:
            raise LayoutError(
                f"the cloud's field {field.name} has datatype {field.datatype}; send FLOAT32 (7)"
            )
        kind = (">" if message.is_bigendian else "<") + types[field.datatype]
        if int(field.offset) + np.dtype(kind).itemsize > message.point_step:
            raise LayoutError(
                f"the cloud's field {field.name} at offset {field.offset} does not fit in a point_step of "
                f"{message.point_step}; check the driver that sends it"
            )
        layout[name] = (kind, int(field.offset))
    return layout


def _record_type(layout: dict[str, tuple[str, int]], step: int) -> np.dtype:
    kinds, offsets = zip(*layout.values(), strict=True)
    return np.dtype(
        {"names": list(layout), "formats": list(kinds), "offsets": list(offsets), "itemsize": step}
    )


def _repacked(records: np.ndarray) -> np.ndarray:
    """Return points of an unusual layout as little-endian 32-bit words."""
    names = records.dtype.names or ()
    color = [("rgb", "<u4")] if len(names) > 3 else []
    packed = np.empty(len(records), [(axis, "<f4") for axis in "xyz"] + color)
    with np.errstate(over="ignore", invalid="ignore"):  # What float32 cannot hold becomes a hole.
        for name in {"x", "y", "z", "rgb"}.intersection(names):
            packed[name] = records[name]
    if "r" in names:
        red, green, blue = (records[name].astype(np.uint32) for name in "rgb")
        packed["rgb"] = red << 16 | green << 8 | blue
    return packed


@kernel
def _unpack(words: np.ndarray, x: int, y: int, z: int, rgb: int) -> tuple[np.ndarray, np.ndarray]:
    """Copy the columns x, y, z of `words`, and split the column `rgb` (-1: none) into bytes, in one pass."""
    points = np.empty((len(words), 3), np.uint32)
    colors = np.empty((len(words) if rgb >= 0 else 0, 3), np.uint8)
    for i in range(len(words)):
        points[i, 0], points[i, 1], points[i, 2] = words[i, x], words[i, y], words[i, z]
        if rgb >= 0:
            packed = words[i, rgb]
            colors[i, 0], colors[i, 1], colors[i, 2] = packed >> 16 & 255, packed >> 8 & 255, packed & 255
    return points, colors
