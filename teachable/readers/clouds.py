"""PCD and PLY files."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import BinaryIO

import numpy as np
from scipy.spatial.transform import Rotation

from object_views import Frame, View
from object_views.layouts import MAX_CLOUD_POINTS
from object_views.layouts.units import cloud_unit
from teachable.readers.cloud_headers import CloudHeader, read_pcd_header, read_ply_header
from teachable.readers.libraries import require

logger = logging.getLogger(__name__)

HEADER_READERS = {".pcd": read_pcd_header, ".ply": read_ply_header}
COLOR_FIELDS = {"rgb", "rgba", "red", "r", "diffuse_red"}

NEAREST_SENSOR_M = 0.03
"""No depth camera sees an object from this close to its bounding box."""


def is_cloud(path: Path) -> bool:
    return path.suffix.lower() in HEADER_READERS


def read_cloud_frame(path: Path, depth_scale: float | None = None) -> Frame:
    """Read a scene, and move it so that the sensor is at the origin.

    A VIEWPOINT at the origin is left alone whatever its orientation: PCL's grabbers write a half turn
    there for points that already are in the camera's optical frame.
    """
    points, colors, header = _read_cloud(path, depth_scale)
    if header.position.any():
        points[~points.any(axis=-1)] = np.nan
        points = (points - header.position) @ Rotation.from_quat(header.quaternion).as_matrix()
    return Frame(points.astype(np.float32, copy=False), colors)


def read_cloud_view(path: Path, depth_scale: float | None = None) -> View:
    """Read one object. A cloud centred on the object does not tell where the sensor was."""
    points, colors, header = _read_cloud(path, depth_scale)
    valid = np.isfinite(points).all(axis=-1) & points.any(axis=-1)
    if not valid.any():
        raise ValueError(f"none of its {header.count} points is valid")
    points, colors = points[valid], None if colors is None else colors[valid]
    nearest = np.clip(header.position, points.min(axis=0), points.max(axis=0))
    is_outside = np.linalg.norm(nearest - header.position) > NEAREST_SENSOR_M
    mask = valid[np.ix_(*map(_span, np.nonzero(valid)))] if valid.ndim == 2 else None
    return View(points, colors, mask=mask, viewpoint=header.position if is_outside else None)


def _span(indices: np.ndarray) -> np.ndarray:
    return np.arange(indices.min(), indices.max() + 1)


def _read_cloud(path: Path, depth_scale: float | None) -> tuple[np.ndarray, np.ndarray | None, CloudHeader]:
    """Return float32 metres and uint8 colours, (H, W, 3) if the file is organised and else (N, 3)."""
    header = _checked_header(path)
    open3d = require("open3d", "Reading PCD and PLY files")
    quiet = open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error)
    with quiet, _with_final_newline(path, header) as whole:
        try:
            fields = open3d.t.io.read_point_cloud(str(whole), format=path.suffix.lower()[1:]).point
        except RuntimeError:
            fields = {}
    if "positions" not in fields or len(fields["positions"]) != header.count:
        raise ValueError(f"cannot read the {header.count} points that its header promises; is it cut short?")
    shape = (header.height, header.width, 3) if min(header.height, header.width) > 1 else (-1, 3)
    points = fields["positions"].numpy().astype(np.float32).reshape(shape)
    colors = _as_bytes(fields["colors"].numpy()).reshape(shape) if "colors" in fields else None
    if colors is None and COLOR_FIELDS.intersection(header.fields):
        logger.warning("%s: read without its colours; store them as uchar red, green and blue, or rgb", path)
    if (unit := cloud_unit(points, depth_scale)) != 1:
        points, header = points * np.float32(unit), replace(header, position=header.position * unit)
    return points, colors, header


@contextmanager
def _with_final_newline(path: Path, header: CloudHeader) -> Iterator[Path]:
    """Open3D loses the last value of a text file that ends without one."""
    if header.text_columns is None or (content := path.read_bytes()).endswith(b"\n"):
        yield path
        return
    with NamedTemporaryFile(buffering=0) as copy:
        copy.write(content + b"\n")
        yield Path(copy.name)


def _checked_header(path: Path) -> CloudHeader:
    with path.open("rb") as file:
        header = HEADER_READERS[path.suffix.lower()](file)
        if header.count <= 0:
            raise ValueError("the cloud has no points")
        if header.count > MAX_CLOUD_POINTS:
            raise ValueError(f"{header.count} points are over the limit of {MAX_CLOUD_POINTS}; thin it first")
        if path.stat().st_size - file.tell() < header.count * header.point_bytes:
            raise ValueError(f"cut short: it cannot hold the {header.count} points that its header promises")
        if header.text_columns is not None:
            _check_text(file, header)
    return header


def _check_text(file: BinaryIO, header: CloudHeader) -> None:
    """Refuse the lines that Open3D would read as zeros."""
    expected = f"its header promises {header.count} lines of {header.text_columns} numbers between spaces"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About empty lines and empty files.
            rows = np.loadtxt(file, max_rows=header.count, ndmin=2, comments=None)
    except ValueError as error:
        raise ValueError(f"{expected}, but: {str(error).partition(';')[0]}") from error
    if rows.shape != (header.count, header.text_columns):
        raise ValueError(f"{expected}, but it has {len(rows)} lines of {rows.shape[1]}")


def _as_bytes(colors: np.ndarray) -> np.ndarray:
    """PLY colours come as bytes, as wider integers, or as floats up to 1 or up to 255."""
    if colors.dtype == np.uint8:
        return colors.copy()
    colors, brightest = np.nan_to_num(colors), np.nanmax(colors)
    full = 1 if colors.dtype.kind == "f" and brightest <= 1 else 255 if brightest <= 255 else 65535
    return np.clip(np.rint(colors * (255 / full)), 0, 255).astype(np.uint8)
