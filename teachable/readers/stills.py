"""A folder of depth images or clouds, with its colour images, intrinsics, times and poses."""

from __future__ import annotations

import logging
import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from object_views import Frame
from object_views.layouts import Intrinsics, frame_from_depth
from object_views.layouts.geometry import fitted_to_image, tum_unit
from object_views.layouts.messages import MILLIMETRE
from teachable.readers.calibration import Calibration, find_camera_files, missing_camera, read_calibration
from teachable.readers.clouds import is_cloud, read_cloud_frame
from teachable.readers.files import ReadError, ReadOptions, blaming, entries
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
from teachable.readers.layouts import LAYOUTS, Note, Notes, note_key, read_list, tum_kinect
from teachable.readers.poses import find_world_up

logger = logging.getLogger(__name__)
_LISTS, _VIDEO = ("depth.txt", "rgb.txt"), "rgb.mp4"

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
        self._video, self._next_in_video = cv2.VideoCapture(), 0

    @cached_property
    def depths(self) -> list[Path]:
        return find_images(self._folder, DEPTH)

    @cached_property
    def colors(self) -> dict[Path, Path]:
        """The colour of each depth image that has some: that of its name, the nearest in time, or a video."""
        images, colors = find_images(self._folder, COLOR), {}
        if not images and _VIDEO in self._files:
            return {depth: self._files[_VIDEO] for depth in self.depths if still_name(depth).isdigit()}
        by_name = {capture_name(path): path for path in reversed(images)}
        timed, depth_times = self._times(_LISTS[1], images), self._depth_times
        names, times = list(timed), np.array(list(timed.values()))
        for depth in self.depths:
            if (name := capture_name(depth)) in depth_times and timed:
                offsets = np.abs(times - depth_times[name])
                if offsets.min() <= MAX_COLOR_OFFSET_S:
                    colors[depth] = by_name[names[offsets.argmin()]]
            elif name in by_name:
                colors[depth] = by_name[name]
        return colors

    @property
    def is_video(self) -> bool:
        return any(self.stamp(path) is not None or self._note(path).pose is not None for path in self._stills)

    def used_files(self) -> set[Path]:
        """Return the files that are read with the stills."""
        cameras = find_camera_files(entries(self._folder)) if self.depths else []
        named = (path for name, path in self._files.items() if name in (*LAYOUTS, *_LISTS))
        return {*self.colors.values(), *cameras, *named}

    def stamp(self, path: Path) -> float | None:
        return None if is_cloud(path) else self._depth_times.get(capture_name(path), self._note(path).stamp)

    def warn_of_missing_poses(self) -> None:
        missing = [still_name(path) for path in self._stills if self._note(path).pose is None]
        if missing and any(note.calibration is None for note in self._notes.values()):  # BOP may give none.
            logger.warning(
                "%s: has no pose for %d frames, the first being %r", self._folder, len(missing), missing[0]
            )

    def read(self, path: Path) -> Frame:
        """Return the frame of a depth image or cloud, with its pose if it has one."""
        frame = self._read_posed(path)
        if frame.pose is None or self._options.up is not None:
            return frame
        return replace(frame, up=self._world_up @ frame.pose[:3, :3])

    def _read_posed(self, path: Path) -> Frame:
        with blaming(path):
            scale = self._options.depth_scale
            frame = read_cloud_frame(path, scale) if is_cloud(path) else self._read_images(path)
            return replace(frame, pose=self._note(path).pose)

    def _read_images(self, path: Path) -> Frame:
        depth, color = read_depth(path), None
        if source := self.colors.get(self.depths[0].with_name(path.name) if self.depths else path):
            is_video = source.name.lower() == _VIDEO
            color = self._video_frame(int(still_name(path))) if is_video else read_color(source, depth)
        calibration = (not self._options.camera and self._note(path).calibration) or self._calibration
        stated = calibration.depth_scale
        if depth.dtype.kind == "f" and (self._is_tum or np.isclose(stated or 0, MILLIMETRE)):
            stated = (
                None  # That is the unit of the camera's integers. Floats show by themselves if they keep it.
            )
        elif self._is_tum and not stated:
            stated = self._tum_unit
        camera = fitted_to_image(
            calibration.intrinsics, [each.shape for each in (depth, color) if each is not None]
        )
        return frame_from_depth(depth, color, camera, depth_scale=self._options.depth_scale or stated)

    def _video_frame(self, number: int) -> np.ndarray:
        """It never seeks, since that goes by time, and a phone's rate varies."""
        if not self._video.isOpened() or number < self._next_in_video:
            self._video, self._next_in_video = cv2.VideoCapture(str(self._files[_VIDEO].resolve())), 0
            self._video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)
        while self._next_in_video <= number and self._video.grab():
            self._next_in_video += 1
        if self._next_in_video <= number:
            raise ReadError(self._files[_VIDEO], f"has no frame {number} that can be decoded")
        return cv2.cvtColor(self._video.retrieve()[1], cv2.COLOR_BGR2RGB)

    def _times(self, list_name: str, images: list[Path]) -> dict[str, float]:
        """Return the times of captures: those in their list, or else those that they are named after."""
        with blaming(path := self._files.get(list_name, self._folder)):
            listed = read_list(path) if list_name in self._files else {}
        names = list(map(capture_name, images))
        times = {name: float(name) for name in names if re.fullmatch(r"\d+\.\d+", name)} | listed
        return {name: times[name] for name in names if name in times}

    def _note(self, path: Path) -> Note:
        return self._notes.get(note_key(still_name(path)), Note())

    @cached_property
    def _notes(self) -> Notes:
        notes: Notes = {}
        for path in (self._files[name] for name in reversed(LAYOUTS) if name in self._files):
            with blaming(path):
                try:
                    found = LAYOUTS[path.name.lower()](path, self._depth_times)
                except (KeyError, IndexError, TypeError, AttributeError) as error:
                    raise ValueError(f"is incomplete, or another program's ({error!r})") from error
            for name, note in found.items():
                given = {field: value for field, value in note._asdict().items() if value is not None}
                notes[note_key(name)] = notes.get(note_key(name), note)._replace(**given)
        return notes

    @cached_property
    def _files(self) -> dict[str, Path]:
        return {path.name.lower(): path for path in entries(self._folder) if path.is_file()}

    @cached_property
    def _depth_times(self) -> dict[str, float]:
        return self._times(_LISTS[0], self.depths)

    @cached_property
    def _stills(self) -> list[Path]:
        return self.depths + list(filter(is_cloud, entries(self._folder)))

    @cached_property
    def _world_up(self) -> np.ndarray:
        posed = [path for path in self._stills if self._note(path).pose is not None]
        return find_world_up(map(self._read_posed, posed[:: len(posed) // FRAMES_FOR_UP + 1]))

    @cached_property
    def _is_tum(self) -> bool:
        has_files = self._files.keys() & {_LISTS[0], "groundtruth.txt"}
        return bool(
            self.depths and self.depths[0].parent != self._folder and (has_files or tum_kinect(self._folder))
        )

    @cached_property
    def _tum_unit(self) -> float:
        unit = tum_unit(
            np.hstack([read_depth(path).ravel() for path in self.depths[:: len(self.depths) // 5 + 1]])
        )
        if unit == MILLIMETRE:
            logger.warning("%s: depth is too near for TUM's unit, so it is read as millimetres", self._folder)
        return unit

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
        if "scene_camera.json" in self._files:
            raise ValueError("scene_camera.json has no entry for this image")
        if files:
            return read_calibration(files[0])
        if not self._is_tum:
            raise missing_camera(self._folder)
        if not (known := tum_kinect(self._folder)):
            logger.warning(
                "%s: has no camera.json, so TUM's usual Kinect is assumed, with fx 525", self._folder
            )
        return known or Calibration(Intrinsics(640, 480, 525.0, 525.0, 319.5, 239.5))


def is_depth_image(path: Path) -> bool:
    return image_role(path) == "depth"


def read_camera(path: Path) -> Intrinsics:
    """Return the intrinsics in a camera file. If it gives no size, their centre is the image's."""
    camera = read_calibration(path).intrinsics
    return camera.with_size([(round(2 * camera.cy) + 1, round(2 * camera.cx) + 1)])
