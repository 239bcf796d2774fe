"""The headers of PCD and PLY files.

Open3D reads the points, but it drops a PCD's layout and viewpoint, and it fills in silently for data
that is missing or malformed. The header tells what the file should hold.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import islice
from typing import BinaryIO

import numpy as np

MAX_HEADER_LINES = 1000
MAX_LINE_BYTES = 10_000
PLY_KEYWORDS = ("ply", "format", "comment", "obj_info", "element", "property", "end_header")
PLY_TYPE_BYTES = {
    **dict.fromkeys(("short", "ushort", "int16", "uint16"), 2),
    **dict.fromkeys(("int", "uint", "float", "int32", "uint32", "float32"), 4),
    **dict.fromkeys(("double", "float64"), 8),
}


@dataclass(frozen=True, eq=False)
class CloudHeader:
    """What a file promises.

    Attributes:
        height: Rows of an organised cloud, else 1.
        width: Points in a row.
        fields: Names of what is stored for each point.
        text_columns: Numbers on each line of a text file; None for a binary one.
        point_bytes: What a point takes at least.
        position: (3,) of the sensor.
        quaternion: (4,) orientation of the sensor as x, y, z, w.
    """

    height: int
    width: int
    fields: list[str]
    text_columns: int | None
    point_bytes: int = 0
    position: np.ndarray = field(default_factory=lambda: np.zeros(3))
    quaternion: np.ndarray = field(default_factory=lambda: np.array([0.0, 0.0, 0.0, 1.0]))

    @property
    def count(self) -> int:
        return self.height * self.width


def read_pcd_header(file: BinaryIO) -> CloudHeader:
    """Read up to the first point of a PCD file."""
    lines = {words[0]: words[1:] for words in _header_lines(file, "PCD", last="DATA")}
    fields = lines.get("FIELDS", lines.get("COLUMNS", []))
    _require_coordinates(fields)
    [height] = _numbers(lines, "HEIGHT", int, default=[1])
    [width] = _numbers(lines, "WIDTH" if "WIDTH" in lines else "POINTS", int, default=[0])
    [count] = _numbers(lines, "POINTS", int, default=[width * height])
    if count != width * height or min(width, height) < 0:
        raise ValueError(f"its header gives POINTS {count}, which is not WIDTH {width} × HEIGHT {height}")
    columns = sum(_numbers(lines, "COUNT", int, default=[1] * len(fields)))
    pose = np.array(_numbers(lines, "VIEWPOINT", float, default=[0, 0, 0, 1, 0, 0, 0]), float)
    if not np.isfinite(pose).all():
        raise ValueError(f"its VIEWPOINT is not finite: {' '.join(lines['VIEWPOINT'])}")
    is_text = lines["DATA"] not in (["binary"], ["binary_compressed"])
    return CloudHeader(
        height,
        width,
        fields,
        columns if is_text else None,
        position=pose[:3],
        quaternion=np.roll(pose[3:], -1),
    )


def read_ply_header(file: BinaryIO) -> CloudHeader:
    """Read up to the first vertex of a PLY file."""
    lines = _header_lines(file, "PLY", last="end_header")
    if lines[0] != ["ply"]:
        raise ValueError(f"a PLY file starts with the line 'ply', and this one with {lines[0][0]!r}")
    elements: dict[str, list[str]] = {}
    fields, point_bytes = [], 0
    for keyword, *words in lines:
        if keyword not in PLY_KEYWORDS:
            raise ValueError(f"a line of its header starts with {keyword!r}, which is not a PLY keyword")
        if keyword == "element" and words:
            elements[words[0]] = words[1:]
        elif keyword == "property" and words and list(elements)[-1:] == ["vertex"]:
            fields.append(words[-1])
            point_bytes += PLY_TYPE_BYTES.get(words[0], 1)
    _require_coordinates(fields)
    [count] = _numbers(elements, "vertex", int, default=[0])
    if not any(words[:2] == ["format", "ascii"] for words in lines):
        return CloudHeader(1, count, fields, None, point_bytes)
    return CloudHeader(1, count, fields, len(fields) if next(iter(elements)) == "vertex" else None)


def _header_lines(file: BinaryIO, kind: str, last: str) -> list[list[str]]:
    lines = []
    for line in islice(iter(lambda: file.readline(MAX_LINE_BYTES), b""), MAX_HEADER_LINES):
        if words := [word.decode("utf-8", "replace") for word in line.split()]:
            lines.append(words)
            if words[0] == last:
                return lines
    if not lines:
        raise ValueError("the file is empty")
    raise ValueError(f"not a {kind} file, or one cut short: it has no ASCII header that ends with {last!r}")


def _require_coordinates(fields: list[str]) -> None:
    if not {"x", "y", "z"} <= set(fields):
        raise ValueError(f"a point cloud needs the fields x, y and z, and its header lists {fields}")


def _numbers(lines: dict[str, list[str]], keyword: str, kind: type, default: list) -> list:
    """The numbers after `keyword`, as many as in `default`."""
    words = lines.get(keyword, default)
    problem = f"its header should give {len(default)} number(s) for {keyword}, and gives {words}"
    if len(words) != len(default):
        raise ValueError(problem)
    try:
        return [kind(word) for word in words]
    except ValueError:
        raise ValueError(problem) from None
