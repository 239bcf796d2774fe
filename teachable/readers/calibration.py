"""Intrinsics and poses in files: camera.json, Open3D's JSON, ROS's YAML, and the ways of BOP and TUM."""

from __future__ import annotations

import json
import logging
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from object_views.frame import as_pose
from object_views.layouts import Intrinsics
from object_views.layouts.messages import MILLIMETRE, metres_per_unit
from teachable.readers.files import YAML_SUFFIXES, ReadError, blaming, read_mapping, read_rows
from teachable.readers.poses import Trajectory

CAMERA_FILE = "camera.json"
CAMERA_EXAMPLE = json.dumps({"width": 640, "height": 480, "fx": 525.0, "fy": 525.0, "cx": 319.5, "cy": 239.5})
_SYNONYMS = {"image_width": "width", "image_height": "height", "ppx": "cx", "ppy": "cy"}
_MATRIX_KEYS = ("projection_matrix", "p", "camera_matrix", "intrinsic_matrix", "cam_k", "k")
_NAME_HINT = re.compile("camera|intrinsic|calib", re.IGNORECASE)
_CONTENT_HINT = re.compile(rb'camera_matrix|intrinsic_matrix|"fx"')
SCENE_CAMERA_FILE = "scene_camera.json"
_EXAMPLE = '{"0": {"cam_K": [525, 0, 319.5, 0, 525, 239.5, 0, 0, 1], "depth_scale": 0.1}}'
logger = logging.getLogger(__name__)
LISTS, GROUND_TRUTH = ("depth.txt", "rgb.txt"), "groundtruth.txt"
DEPTH_SCALE = 5000.0
_KINECTS = {
    "freiburg1": (517.3, 516.5, 318.6, 255.3),
    "freiburg2": (520.9, 521.0, 325.1, 249.7),
    "freiburg3": (535.4, 539.2, 320.1, 247.6),
}
_ANY_KINECT = (525.0, 525.0, 319.5, 239.5)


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
        or [path for path in texts if _NAME_HINT.search(path.name)]
    )


def read_calibration(path: Path) -> Calibration:
    with blaming(path):
        return parse_calibration(read_mapping(path, CAMERA_EXAMPLE))


def parse_calibration(content: dict[Any, Any]) -> Calibration:
    lowered = {str(key).strip().lower(): value for key, value in content.items()}
    camera = {_SYNONYMS.get(key, key): value for key, value in lowered.items()}
    if "fx" not in camera:
        camera.update(_from_matrix(camera))
    size = [int(_number(camera, key)) if key in camera else 0 for key in ("width", "height")]
    intrinsics = Intrinsics(size[0], size[1], *(_number(camera, key) for key in ("fx", "fy", "cx", "cy")))
    if camera.get("depth_scale") is None:
        return Calibration(intrinsics)
    return Calibration(intrinsics, metres_per_unit(_number(camera, "depth_scale"), is_integer=True))


def _has_intrinsics(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_CONTENT_HINT.search(file.read(4096)))


def _from_matrix(camera: dict[str, Any]) -> dict[str, float]:
    """Return fx, fy, cx and cy of the first matrix that is neither zero nor the identity."""
    for key in filter(camera.__contains__, _MATRIX_KEYS):
        numbers = camera[key].get("data") if isinstance(camera[key], dict) else camera[key]
        try:
            matrix = np.asarray_chkfinite(np.array(numbers, float)).reshape(3, -1)[:, (0, 1, 2)]
        except (TypeError, ValueError, IndexError, OverflowError):
            problem = f"{key!r} is {numbers!r}; it should be the 9 or 12 numbers of a matrix"
            raise ValueError(problem) from None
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
        f"missing; depth images need the camera's intrinsics, such as {CAMERA_EXAMPLE}. Open3D's JSON or "
        "ROS's calibration YAML will do too, and --camera names a file elsewhere",
    )


class SceneCameras:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._entries = {key.lstrip("0"): entry for key, entry in read_mapping(path, _EXAMPLE).items()}

    def calibration(self, name: str) -> Calibration:
        with blaming(self._path):
            return parse_calibration(self._entry(name))

    def pose(self, name: str) -> np.ndarray | None:
        """Return the matrix from the camera to the world. The file has its inverse, in millimetres."""
        entry, to_camera = self._entry(name), np.eye(4)
        if "cam_R_w2c" not in entry:
            return None
        try:
            to_camera[:3, :3] = np.array(entry["cam_R_w2c"], float).reshape(3, 3)
            to_camera[:3, 3] = np.array(entry["cam_t_w2c"], float).reshape(3) * MILLIMETRE
            return np.linalg.inv(as_pose(to_camera))
        except (KeyError, TypeError, ValueError):
            problem = f"image {name} needs a rotation as cam_R_w2c, and 3 numbers as cam_t_w2c"
            raise ReadError(self._path, problem) from None

    def _entry(self, name: str) -> dict[str, Any]:
        entry = self._entries.get(name.lstrip("0"))
        if not isinstance(entry, dict):
            raise ReadError(self._path, f"has no entry for image {name}; it should look like {_EXAMPLE}")
        return entry


def is_tum(folder: Path) -> bool:
    return (folder / LISTS[0]).is_file() or (folder / GROUND_TRUTH).is_file() or bool(_kinect(folder))


def default_calibration(folder: Path) -> Calibration:
    """Return the intrinsics that the benchmark publishes, as its folders hold none."""
    if not (numbers := _kinect(folder)):
        logger.warning("%s: has no camera.json, so TUM's usual Kinect is assumed, with fx 525", folder)
    return Calibration(Intrinsics(640, 480, *(numbers or _ANY_KINECT)))


def read_stamps(list_path: Path, images: list[Path]) -> dict[Path, float]:
    """Return the times of images: those in their list, or else those that they are named after."""
    rows = read_rows(list_path, "timestamp filename") if list_path.is_file() else []
    listed = {PureWindowsPath(name).name: stamp for stamp, (name,) in rows}
    named = {path.name: float(path.stem) for path in images if re.fullmatch(r"\d+\.\d+", path.stem)}
    stamps = named | listed
    return {path: stamps[path.name] for path in images if path.name in stamps}


def read_trajectory(path: Path) -> Trajectory:
    rows = read_rows(path, "timestamp tx ty tz qx qy qz qw")
    with blaming(path):
        return Trajectory([[stamp, *map(float, words)] for stamp, words in rows])


def _kinect(folder: Path) -> tuple[float, float, float, float] | None:
    return next((numbers for name, numbers in _KINECTS.items() if name in folder.resolve().name), None)
