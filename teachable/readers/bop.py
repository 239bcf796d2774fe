"""A scene of the BOP benchmark, whose scene_camera.json describes each image."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from object_views.arrays import as_pose
from object_views.layouts.units import MILLIMETRE
from teachable.readers.camera_files import Calibration, parse_calibration
from teachable.readers.errors import ReadError, blaming
from teachable.readers.text_files import read_mapping

SCENE_CAMERA_FILE = "scene_camera.json"
_EXAMPLE = '{"0": {"cam_K": [525, 0, 319.5, 0, 525, 239.5, 0, 0, 1], "depth_scale": 0.1}}'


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
