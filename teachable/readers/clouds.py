"""PCD and PLY files."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from object_views import Frame, View
from object_views.layouts import MAX_CLOUD_POINTS
from object_views.layouts.messages import cloud_unit
from teachable.readers.files import require

MAX_HEADER_BYTES = 100_000
_PLY_COLORS = ("red", "green", "blue"), ("r", "g", "b"), ("diffuse_red", "diffuse_green", "diffuse_blue")
NEAREST_SENSOR_M = 0.03
"""No depth camera sees an object from this close to its bounding box."""


def is_cloud(path: Path) -> bool:
    return path.suffix.lower() in (".pcd", ".ply")


def read_cloud_frame(path: Path, depth_scale: float | None = None) -> Frame:
    """Read a scene, and move it so that the sensor is at the origin.

    A VIEWPOINT at the origin is left alone whatever its orientation: PCL's grabbers write a half turn
    there for points that already are in the camera's optical frame.
    """
    points, colors, position, quaternion = _read_cloud(path, depth_scale)
    if position.any():
        points[~points.any(axis=-1)] = np.nan
        points = (points - position) @ Rotation.from_quat(quaternion).as_matrix()
    return Frame(points.astype(np.float32, copy=False), colors)


def read_cloud_view(path: Path, depth_scale: float | None = None) -> View:
    """Read one object. A cloud centred on the object does not tell where the sensor was."""
    points, colors, position, _ = _read_cloud(path, depth_scale)
    valid = np.isfinite(points).all(axis=-1) & points.any(axis=-1)
    if not valid.any():
        raise ValueError(f"none of its {valid.size} points is valid")
    points, colors = points[valid], None if colors is None else colors[valid]
    nearest = np.clip(position, points.min(axis=0), points.max(axis=0))
    is_outside = np.linalg.norm(nearest - position) > NEAREST_SENSOR_M
    mask = valid[np.ix_(*map(_span, np.nonzero(valid)))] if valid.ndim == 2 else None
    return View(points, colors, mask=mask, viewpoint=position if is_outside else None)


def _span(indices: np.ndarray) -> np.ndarray:
    return np.arange(indices.min(), indices.max() + 1)


class _Cloud(NamedTuple):
    """Points and colours, (H, W, 3) if the file is organised and else (N, 3), and the sensor's pose."""

    points: np.ndarray
    colors: np.ndarray | None
    position: np.ndarray = np.zeros(3)
    quaternion: np.ndarray = np.array([0.0, 0.0, 0.0, 1.0])


def _read_cloud(path: Path, depth_scale: float | None) -> _Cloud:
    """Return float32 metres and uint8 colours."""
    with path.open("rb") as file:
        if not (start := file.read(MAX_HEADER_BYTES)):
            raise ValueError("the file is empty")
        file.seek(0)
        cloud = _read_pcd(file, start) if path.suffix.lower() == ".pcd" else _read_ply(file, start)
    points = cloud.points.astype(np.float32)
    unit = cloud_unit(points, depth_scale)
    return cloud._replace(points=points * np.float32(unit), position=cloud.position * unit)


def _read_pcd(file: BinaryIO, start: bytes) -> _Cloud:
    pypcd4 = require("pypcd4", "Reading PCD files")
    if not (end := re.search(rb"^DATA .*\n?", start, re.MULTILINE)):
        raise ValueError("not a PCD file, or one cut short: it has no ASCII header that ends with 'DATA'")
    # The library knows only version 0.7, and insists on a COUNT, which is optional for PCL.
    text = re.sub("(?m)^VERSION .*", "VERSION 0.7", start[: end.end()].decode("utf-8-sig", "replace"))
    if not re.search("^COUNT ", text, re.MULTILINE):
        text = re.sub("(?m)^SIZE (.*)", lambda size: f"{size[0]}\nCOUNT{' 1' * len(size[1].split())}", text)
    file.seek(end.end())
    with _explained("its header cannot be read"):
        header = pypcd4.MetaData.parse_header(text.splitlines())
    _check(header.width * header.height, header.fields)
    if header.points != header.width * header.height:
        raise ValueError(f"its header gives POINTS {header.points}, which is not WIDTH × HEIGHT")
    with _explained(f"cannot read the {header.points} points that its header promises; is it cut short?"):
        if header.data == "ascii":  # The library takes only single spaces.
            rows = np.loadtxt(file, header.build_dtype(), max_rows=header.points, ndmin=1)
        else:
            rows = pypcd4.PointCloud.from_fileobj(io.BytesIO(text.encode() + file.read())).pc_data
        rows = rows.reshape(
            (header.height, header.width) if min(header.height, header.width) > 1 else header.points
        )
    packed = next((rows[name][..., None].copy() for name in ("rgb", "rgba") if name in header.fields), None)
    colors = None if packed is None else packed.view(np.uint8)[..., 2::-1]
    pose = np.asarray_chkfinite(header.viewpoint)
    return _Cloud(np.stack([rows[axis] for axis in "xyz"], axis=-1), colors, pose[:3], np.roll(pose[3:], -1))


def _read_ply(file: BinaryIO, start: bytes) -> _Cloud:
    ply = require("trimesh.exchange.ply", "Reading PLY files")
    if not (count := re.search(rb"^element vertex +(\d+)", start, re.MULTILINE)):
        raise ValueError("not a PLY file, or one cut short: it has no ASCII header with an 'element vertex'")
    _check(int(count[1]), "xyz")
    with _explained(f"cannot read the {int(count[1])} points that its header promises; is it cut short?"):
        vertices = ply.load_ply(file, fix_texture=False, skip_materials=True)["metadata"]["_ply_raw"][
            "vertex"
        ]
        rgb = next((names for names in _PLY_COLORS if names[0] in vertices["properties"]), ())
        columns = np.column_stack([vertices["data"][name] for name in (*"xyz", *rgb)]).astype(float)
        columns = columns.reshape(int(count[1]), 3 + len(rgb))
    return _Cloud(columns[:, :3], _as_bytes(columns[:, 3:], vertices["properties"][rgb[0]]) if rgb else None)


def _check(count: int, fields: Sequence[str]) -> None:
    if not {"x", "y", "z"} <= set(fields):
        raise ValueError(f"a point cloud needs the fields x, y and z, and its header lists {list(fields)}")
    if count > MAX_CLOUD_POINTS:
        raise ValueError(f"{count} points are over the limit of {MAX_CLOUD_POINTS}; thin it first")
    if not count:
        raise ValueError("the cloud has no points")


@contextmanager
def _explained(problem: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each library and decompressor raises its own types.
        raise ValueError(f"{problem} ({' '.join(str(error).split())[:200]})") from error


def _as_bytes(colors: np.ndarray, kind: str) -> np.ndarray:
    """PLY colours come as bytes, as wider integers, or as floats up to 1 or up to 255."""
    colors, brightest = np.nan_to_num(colors), np.nanmax(colors)
    full = 1 if "f" in kind and brightest <= 1 else 255 if brightest <= 255 else 65535
    return np.clip(np.rint(colors * (255 / full)), 0, 255).astype(np.uint8)
