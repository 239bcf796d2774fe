"""What other files say about a folder's images: the ways of TUM, BOP, Record3D and Stray Scanner."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np

from object_views.frame import as_pose
from object_views.layouts import Intrinsics
from object_views.layouts.messages import MILLIMETRE
from teachable.readers.calibration import Calibration, parse_calibration
from teachable.readers.files import read_mapping, read_rows
from teachable.readers.images import capture_name
from teachable.readers.poses import Trajectory, pose_matrix

_POSES_EXAMPLE = '{"NAME": [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]}'
_BOP_EXAMPLE = '{"0": {"cam_K": [525, 0, 319.5, 0, 525, 239.5, 0, 0, 1], "depth_scale": 0.1}}'
_KINECTS = {
    "freiburg1": (517.3, 516.5, 318.6, 255.3),
    "freiburg2": (520.9, 521.0, 325.1, 249.7),
    "freiburg3": (535.4, 539.2, 320.1, 247.6),
}
_Y_UP_TO_Z_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
_OPTICAL_TO_OPENGL = np.diag([1.0, -1, -1, 1])


class Note(NamedTuple):
    """What is known of one capture. `pose` is from the camera to the world."""

    stamp: float | None = None
    pose: np.ndarray | None = None
    calibration: Calibration | None = None


Notes = dict[str, Note]


def note_key(name: object) -> str:
    """Return the same for "000007" and 7."""
    return str(name).lstrip("0") if str(name).isdigit() else str(name)


def read_list(path: Path) -> dict[str, float]:
    """Return the time of each capture in TUM's depth.txt or rgb.txt."""
    rows = read_rows(path, "timestamp filename")
    if len(rows) > 1 and len({stamp for stamp, _ in rows}) == 1:
        raise ValueError("all its times are equal, as when a spreadsheet has rounded them; save all digits")
    return {capture_name(Path(PureWindowsPath(name).name)): stamp for stamp, name in rows}


def tum_kinect(folder: Path) -> Calibration | None:
    """Return the intrinsics that TUM publishes for the camera in a folder's name."""
    known = (numbers for name, numbers in _KINECTS.items() if name in folder.resolve().name)
    return next((Calibration(Intrinsics(640, 480, *numbers)) for numbers in known), None)


def _poses(path: Path, stamps: Mapping[str, float]) -> Notes:
    notes = {}
    for name, numbers in read_mapping(path, _POSES_EXAMPLE).items():
        try:
            notes[name] = Note(pose=as_pose(np.array(numbers, float).reshape(4, 4)))
        except (TypeError, ValueError, OverflowError):
            problem = f"{name!r} should be a rotation and a translation, row by row, as in {_POSES_EXAMPLE}"
            raise ValueError(problem) from None
    return notes


def _tum(path: Path, stamps: Mapping[str, float]) -> Notes:
    rows = read_rows(path, "timestamp tx ty tz qx qy qz qw")
    if len(rows) > 2 * len({row[0] for row in rows}):
        raise ValueError("its times repeat, as when a spreadsheet has rounded them; save all digits")
    trajectory = Trajectory(rows)
    return {name: Note(pose=trajectory.at(stamp)) for name, stamp in stamps.items()}


def _bop(path: Path, stamps: Mapping[str, float]) -> Notes:
    def pose(entry: dict[str, Any]) -> np.ndarray:
        to_camera = np.eye(4)
        to_camera[:3, :3] = np.array(entry["cam_R_w2c"], float).reshape(3, 3)
        to_camera[:3, 3] = np.array(entry["cam_t_w2c"], float).reshape(3) * MILLIMETRE
        return np.linalg.inv(as_pose(to_camera))

    return {
        name: Note(None, pose(entry) if "cam_R_w2c" in entry else None, parse_calibration(entry))
        for name, entry in read_mapping(path, _BOP_EXAMPLE).items()
        if entry
    }


def _stray_scanner(path: Path, stamps: Mapping[str, float]) -> Notes:
    rows = read_rows(path, "timestamp frame x y z qx qy qz qw")
    return {str(int(row[1])): Note(row[0], _Y_UP_TO_Z_UP @ pose_matrix(row[2:])) for row in rows}


def _record3d(path: Path, stamps: Mapping[str, float]) -> Notes:
    about = read_mapping(path, "Record3D's")
    notes: Notes = {}
    if not about.keys() >= {"K", "w", "h", "poses"}:  # Other programs use this name too.
        return notes
    times, lenses = about.get("frameTimestamps"), about.get("perFrameIntrinsicCoeffs")
    for number, pose in enumerate(about["poses"]):
        lens = (
            dict(zip(("fx", "fy", "cx", "cy"), lenses[number], strict=True)) if lenses else {"k": about["K"]}
        )
        notes[str(number)] = Note(
            times[number] if times else number / about.get("fps", 30),
            _Y_UP_TO_Z_UP @ pose_matrix([*pose[4:], *pose[:4]]) @ _OPTICAL_TO_OPENGL,
            parse_calibration({"width": about["w"], "height": about["h"], **lens}),
        )
    return notes


LAYOUTS: dict[str, Callable[[Path, Mapping[str, float]], Notes]] = {
    "poses.json": _poses,
    "groundtruth.txt": _tum,
    "scene_camera.json": _bop,
    "odometry.csv": _stray_scanner,
    "metadata.json": _record3d,
    "metadata": _record3d,
}
"""The reader of each file, which also gets the captures' times. Where two say the same, the first counts."""
