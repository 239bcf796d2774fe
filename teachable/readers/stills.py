"""A folder of depth images or clouds, with its colour images, intrinsics, times and poses."""

from __future__ import annotations

import logging
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from object_views import Frame
from object_views.frame import as_pose
from object_views.layouts import Intrinsics, frame_from_depth
from object_views.layouts.messages import MILLIMETRE
from teachable.readers.calibration import (
    DEPTH_SCALE,
    GROUND_TRUTH,
    LISTS,
    SCENE_CAMERA_FILE,
    Calibration,
    SceneCameras,
    default_calibration,
    find_camera_files,
    is_tum,
    missing_camera,
    read_calibration,
    read_stamps,
    read_trajectory,
)
from teachable.readers.clouds import is_cloud, read_cloud_frame
from teachable.readers.files import ReadError, ReadOptions, blaming, entries, read_mapping
from teachable.readers.images import (
    COLOR,
    DEPTH,
    capture_name,
    find_images,
    image_role,
    read_color,
    read_depth,
    recording_folder,
)
from teachable.readers.poses import Trajectory, find_world_up

logger = logging.getLogger(__name__)
POSES_FILE = "poses.json"
POSES_EXAMPLE = '{"NAME": [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]}'
MAX_COLOR_OFFSET_S = 0.05
"""Depth and colour further apart than this are not one capture."""
FRAMES_FOR_UP = 6


def still_name(path: Path) -> str:
    return path.stem if is_cloud(path) else capture_name(path) or path.stem


def still_folder(path: Path) -> Path:
    return path.parent if is_cloud(path) else recording_folder(path)


class StillFolder:
    """Reads each of the files beside the stills once, when it is first needed."""

    def __init__(self, folder: Path, options: ReadOptions | None = None) -> None:
        self._folder, self._options = folder, options or ReadOptions()

    @cached_property
    def depths(self) -> list[Path]:
        return find_images(self._folder, DEPTH)

    @cached_property
    def colors(self) -> dict[Path, Path]:
        """The colour image of each depth image that has one: that of its name, or the nearest in time."""
        images = find_images(self._folder, COLOR)
        by_name = {capture_name(path): path for path in reversed(images)}
        timed = read_stamps(self._folder / LISTS[1], images)
        paths, times = list(timed), np.array(list(timed.values()))
        colors = {}
        for depth in self.depths:
            if timed and depth in self.stamps:
                offsets = np.abs(times - self.stamps[depth])
                if offsets.min() <= MAX_COLOR_OFFSET_S:
                    colors[depth] = paths[offsets.argmin()]
            elif capture_name(depth) in by_name:
                colors[depth] = by_name[capture_name(depth)]
        return colors

    @cached_property
    def stamps(self) -> dict[Path, float]:
        """The times of the depth images that have one."""
        return read_stamps(self._folder / LISTS[0], self.depths)

    @property
    def is_video(self) -> bool:
        return bool(self.stamps) or any(self._pose(path) is not None for path in self._stills)

    def used_files(self) -> set[Path]:
        """Return the files that are read with the stills."""
        names = (POSES_FILE, SCENE_CAMERA_FILE, GROUND_TRUTH, *LISTS)
        cameras = find_camera_files(entries(self._folder)) if self.depths else []
        return {*self.colors.values(), *cameras, *(self._folder / name for name in names)}

    def read(self, path: Path) -> Frame:
        """Return the frame of a depth image or cloud, with its pose if it has one."""
        frame = self._read_posed(path)
        if frame.pose is None or self._options.up is not None:
            return frame
        return replace(frame, up=self._world_up @ frame.pose[:3, :3])

    def _read_posed(self, path: Path) -> Frame:
        with blaming(path):
            frame = (
                read_cloud_frame(path, self._options.depth_scale)
                if is_cloud(path)
                else self._read_images(path)
            )
            return replace(frame, pose=self._pose(path))

    def _read_images(self, path: Path) -> Frame:
        depth = read_depth(path)
        color_path = self.colors.get(self._as_listed(path))
        color = read_color(color_path) if color_path else None
        bop = None if self._options.camera else self._bop
        calibration = bop.calibration(still_name(path)) if bop else self._calibration
        stated = calibration.depth_scale or (DEPTH_SCALE if self._is_tum else None)
        if depth.dtype.kind == "f" and (self._is_tum or np.isclose(stated or 0, MILLIMETRE)):
            # That is the unit of the camera's integers. Floats show by themselves if they keep it.
            stated = None
        depth_scale = self._options.depth_scale or stated
        return frame_from_depth(depth, color, calibration.intrinsics, depth_scale=depth_scale)

    def _as_listed(self, path: Path) -> Path:
        return self.depths[0].with_name(path.name) if self.depths else path

    def stamp(self, path: Path) -> float | None:
        return None if is_cloud(path) else self.stamps.get(self._as_listed(path))

    def _pose(self, path: Path) -> np.ndarray | None:
        if self._poses is not None:
            return self._poses.get(still_name(path))
        if self._trajectory and (stamp := self.stamp(path)) is not None:
            return self._trajectory.at(stamp)
        return self._bop.pose(still_name(path)) if self._bop and not is_cloud(path) else None

    @cached_property
    def _stills(self) -> list[Path]:
        return self.depths + list(filter(is_cloud, entries(self._folder)))

    @cached_property
    def _world_up(self) -> np.ndarray:
        posed = [path for path in self._stills if self._pose(path) is not None]
        return find_world_up(map(self._read_posed, posed[:: len(posed) // FRAMES_FOR_UP + 1]))

    @cached_property
    def _is_tum(self) -> bool:
        return bool(self.depths) and self.depths[0].parent != self._folder and is_tum(self._folder)

    @cached_property
    def _calibration(self) -> Calibration:
        if self._options.camera:
            return read_calibration(Path(self._options.camera))
        files = find_camera_files(entries(self._folder))
        if not files and self.depths:
            files = find_camera_files(entries(self.depths[0].parent))
        if len(files) > 1:
            names = ", ".join(path.name for path in files)
            raise ReadError(self._folder, f"has several camera files; choose one with --camera: {names}")
        if not (files or self._is_tum):
            raise missing_camera(self._folder)
        return read_calibration(files[0]) if files else default_calibration(self._folder)

    @cached_property
    def _bop(self) -> SceneCameras | None:
        path = self._folder / SCENE_CAMERA_FILE
        return SceneCameras(path) if path.exists() else None

    @cached_property
    def _trajectory(self) -> Trajectory | None:
        path = self._folder / GROUND_TRUTH
        if not path.exists():
            return None
        trajectory = read_trajectory(path)
        stamps = map(self.stamps.get, self.depths)
        if missing := sum(stamp is None or trajectory.at(stamp) is None for stamp in stamps):
            logger.warning("%s: has no pose for the time of %d of the frames", path, missing)
        return trajectory

    @cached_property
    def _poses(self) -> dict[str, np.ndarray] | None:
        path, poses = self._folder / POSES_FILE, {}
        if not path.exists():
            return None
        for name, numbers in read_mapping(path, POSES_EXAMPLE).items():
            try:
                poses[name] = as_pose(np.array(numbers, float).reshape(4, 4))
            except (TypeError, ValueError, OverflowError):
                problem = (
                    f"{name!r} should be a rotation and a translation, row by row, as in {POSES_EXAMPLE}"
                )
                raise ReadError(path, problem) from None
        if missing := [name for name in map(still_name, self._stills) if name not in poses]:
            logger.warning(
                "%s: has no pose for %d of the frames, the first being %r", path, len(missing), missing[0]
            )
        return poses


def is_depth_image(path: Path) -> bool:
    return image_role(path) == "depth"


def read_depth_frame(path: Path) -> Frame:
    return StillFolder(path.parent).read(path)


def read_camera(path: Path) -> Intrinsics:
    """Return the intrinsics in a camera file. If it gives no size, their centre is the image's."""
    camera = read_calibration(path).intrinsics
    return camera.with_size([(round(2 * camera.cy) + 1, round(2 * camera.cx) + 1)])
