"""Intrinsics in files: camera.json, Open3D's JSON, the YAML of ROS and of OpenCV, and a bare matrix."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from object_views.layouts import Intrinsics
from object_views.layouts.messages import metres_per_unit
from teachable.readers.files import YAML_SUFFIXES, ReadError, blaming, read_mapping, read_rows, read_text

CAMERA_FILE = "camera.json"
CAMERA_EXAMPLE = json.dumps({"width": 640, "height": 480, "fx": 525.0, "fy": 525.0, "cx": 319.5, "cy": 239.5})
_SYNONYMS = {"image_width": "width", "image_height": "height", "ppx": "cx", "ppy": "cy"}
_MATRIX_KEYS = ("projection_matrix", "p", "camera_matrix", "cameramatrix", "intrinsic_matrix", "cam_k", "k")
_NAME_HINT = re.compile("camera|intrinsic|calib", re.IGNORECASE)
_CONTENT_HINT = re.compile(r'camera_?matrix|intrinsic_matrix|"fx"', re.IGNORECASE)
_MATRIX_FILE = re.compile(
    r"((cam(era)?[_-]?)?(k|matrix|intrinsics?)|intrinsic_depth)\.(txt|csv)", re.IGNORECASE
)
_LENS_KEYS = ("distortion_coefficients", "dist_coeffs", "distcoeffs", "distortion", "coeffs", "d")


@dataclass(frozen=True)
class Calibration:
    """Intrinsics, and the unit of depth if it is stated."""

    intrinsics: Intrinsics
    depth_scale: float | None = None


def find_camera_files(files: Sequence[Path]) -> list[Path]:
    """Return those of a folder's files that hold intrinsics. Of several, camera.json is meant."""
    texts = [path for path in files if path.suffix.lower() in (".json", *YAML_SUFFIXES) and path.is_file()]
    return (
        [path for path in texts if path.name.lower() == CAMERA_FILE]
        or [path for path in texts if _has_intrinsics(path)]
        or [path for path in files if _MATRIX_FILE.fullmatch(path.name)]
        or [path for path in texts if _NAME_HINT.search(path.name)]
    )


def read_calibration(path: Path) -> Calibration:
    with blaming(path):
        if path.suffix.lower() not in (".txt", ".csv"):
            return parse_calibration(read_mapping(path, CAMERA_EXAMPLE))
        with suppress(ReadError):  # As 4 × 4.
            return parse_calibration({"k": read_rows(path, "fx skew cx tx")[:3]})
        return parse_calibration({"k": read_rows(path, "fx skew cx")})


def parse_calibration(content: dict[Any, Any]) -> Calibration:
    lowered = {str(key).strip().lower(): value for key, value in content.items()}
    camera = {_SYNONYMS.get(key, key): value for key, value in lowered.items()}
    if "fx" not in camera:
        camera.update(_from_matrix(camera))
    size = [int(_number(camera, key)) if key in camera else 0 for key in ("width", "height")]
    fx, fy, cx, cy = (_number(camera, key) for key in ("fx", "fy", "cx", "cy"))
    intrinsics = Intrinsics(size[0], size[1], fx, fy, cx, cy)
    # A file with a projection matrix is ROS's, and its depth images are taken to be rectified.
    if (key := next(filter(camera.get, _LENS_KEYS), None)) and not camera.keys() & _MATRIX_KEYS[:2]:
        model = str(camera.get("distortion_model", "fisheye" if camera.get("fisheye") is True else ""))
        intrinsics = intrinsics.with_lens(model, _numbers(camera, key).ravel().tolist())
    if camera.get("depth_scale") is None:
        return Calibration(intrinsics)
    return Calibration(intrinsics, metres_per_unit(_number(camera, "depth_scale"), is_integer=True))


def _has_intrinsics(path: Path) -> bool:
    return path.stat().st_size < 2**20 and bool(_CONTENT_HINT.search(read_text(path, "replace")[:4096]))


def _numbers(camera: dict[str, Any], key: str) -> np.ndarray:
    numbers = camera[key].get("data") if isinstance(camera[key], dict) else camera[key]
    try:
        return np.asarray_chkfinite(np.array(numbers, float))
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{key!r} is {numbers!r}; it should be a list of numbers") from None


def _from_matrix(camera: dict[str, Any]) -> dict[str, float]:
    """Return fx, fy, cx and cy of the first matrix that is neither zero nor the identity."""
    for key in filter(camera.__contains__, _MATRIX_KEYS):
        if (numbers := _numbers(camera, key)).size not in (9, 12):
            raise ValueError(f"{key!r} is {numbers.tolist()}; it should be the 9 or 12 numbers of a matrix")
        matrix = numbers.reshape(3, -1)[:, :3]
        if matrix[2, :2].any():  # Open3D writes it column by column.
            matrix = matrix.T
        if matrix[0, 0] > 1:
            return {"fx": matrix[0, 0], "fy": matrix[1, 1], "cx": matrix[0, 2], "cy": matrix[1, 2]}
    if camera.keys() & _MATRIX_KEYS:
        raise ValueError("the camera is not calibrated: its matrices are zero or the identity")
    return {}


def _number(camera: dict[str, Any], key: str) -> float:
    try:
        if math.isfinite(number := float(camera[key])):
            return number
    except (KeyError, TypeError, ValueError, OverflowError):
        pass
    found = repr(camera[key]) if key in camera else "missing"
    raise ValueError(f"{key!r} is {found}; it should be a number, as in {CAMERA_EXAMPLE}")


def missing_camera(folder: Path) -> ReadError:
    return ReadError(
        folder / CAMERA_FILE,
        f"missing; depth images need the camera's intrinsics, such as {CAMERA_EXAMPLE}. Open3D's JSON, "
        "a calibration YAML or cam_K.txt will do too, and --camera names a file elsewhere",
    )
