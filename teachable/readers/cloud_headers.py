"""The headers of PCD and PLY files.

Open3D reads the points, but it drops a PCD's layout and viewpoint, and it fills in silently for text
that is missing or malformed. The header tells what the file should hold.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import islice
from typing import BinaryIO

import numpy as np

MAX_HEADER_LINES = 1000
MAX_LINE_BYTES = 10_000


@dataclass(frozen=True, eq=False)
class CloudHeader:
    """What a file promises.

    Attributes:
        height: Rows of an organised cloud, else 1.
        width: Points in a row.
        text_columns: Numbers on each line of a text file; None for a binary one.
        position: (3,) of the sensor.
        quaternion: (4,) orientation of the sensor as x, y, z, w.
    """

    height: int
    width: int
    text_columns: int | None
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
    return CloudHeader(height, width, columns if is_text else None, pose[:3], np.roll(pose[3:], -1))


def read_ply_header(file: BinaryIO) -> CloudHeader:
    """Read up to the first vertex of a PLY file."""
    lines = _header_lines(file, "PLY", last="end_header")
    if lines[0] != ["ply"]:
        raise ValueError(f"a PLY file starts with the line 'ply', and this one with {lines[0][0]!r}")
    elements: dict[str, list[str]] = {}
    fields = []
    for keyword, *words in lines:
        if keyword == "element" and words:
            elements[words[0]] = words[1:]
        elif keyword == "property" and list(elements)[-1:] == ["vertex"]:
            fields.extend(words[-1:])
    _require_coordinates(fields)
    [count] = _numbers(elements, "vertex", int, default=[0])
    is_text = any(words[:2] == ["format", "ascii"] for words in lines)
    return CloudHeader(1, count, len(fields) if is_text and next(iter(elements)) == "vertex" else None)


def _header_lines(file: BinaryIO, kind: str, last: str) -> list[list[str]]:
    lines = []
    for line in islice(iter(lambda: file.readline(MAX_LINE_BYTES), b""), MAX_HEADER_LINES):
        if words := line.decode("utf-8", "replace").split():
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
