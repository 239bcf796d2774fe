"""The conventions of the TUM RGB-D benchmark."""

from __future__ import annotations

import logging
import re
from pathlib import Path, PureWindowsPath

from object_views.layouts import Intrinsics
from teachable.readers.camera_files import Calibration
from teachable.readers.errors import blaming
from teachable.readers.text_files import read_rows
from teachable.readers.trajectory import Trajectory

logger = logging.getLogger(__name__)

LISTS, GROUND_TRUTH = ("depth.txt", "rgb.txt"), "groundtruth.txt"
DEPTH_SCALE = 5000.0
_KINECTS = {
    "freiburg1": (517.3, 516.5, 318.6, 255.3),
    "freiburg2": (520.9, 521.0, 325.1, 249.7),
    "freiburg3": (535.4, 539.2, 320.1, 247.6),
}
_ANY_KINECT = (525.0, 525.0, 319.5, 239.5)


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
