"""Recordings of whole scenes, in any format."""

from __future__ import annotations

import atexit
import logging
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from object_views import Frame
from object_views.layouts.geometry import GeometryCheck
from teachable.readers.bag_messages import is_bag
from teachable.readers.bags import count_bag_frames, read_bag
from teachable.readers.clouds import is_cloud
from teachable.readers.files import ReadError, ReadOptions, blaming, entries, natural_order
from teachable.readers.images import DEPTH, DEPTH_SUFFIXES, has_role, recording_folder
from teachable.readers.poses import with_measured_up
from teachable.readers.stills import StillFolder, still_folder, still_name
from teachable_core.places.file import RECORDED

logger = logging.getLogger(__name__)

FRAME_FORMATS = (
    ".pcd, .ply, NAME_depth.png, a folder with depth/, .r3d, .bag, .mcap, .db3 or a ROS 2 bag's folder"
)
ARCHIVE_SUFFIXES = (".tar", ".gz", ".tgz", ".xz", ".bz2", ".zip", ".zst", ".zstd")
EVALUATION_FILES = re.compile(r".*_label\.png|objects\.json|places\.json")
"""What `teachable evaluate` reads beside the frames."""

STILL_INTERVAL_S = 1.0
"""Stills that carry no time are stamped this far apart."""
VIDEO_RATE_HZ = 30.0
"""Stills with poses and numbers are taken for frames of a video at this rate."""

STILL_FRAME_ID = "camera"


def read_frames(path: str | Path, *, topic: str | None = None, **options: Any) -> Iterator[Frame]:
    """Read a recording, one frame at a time.

    Args:
        path: A PCD or PLY file; NAME_depth.png with NAME_color.* and camera.json beside it; a ROS 1 or
            ROS 2 bag; a folder of any of these, which is read in natural order; or a folder with depth/ and
            rgb/, as of TUM and BOP.
        topic: The cloud or depth topic of a bag, needed only where it has several equally good ones.
        **options: `rate`, `camera`, `depth_scale`, `fixed_frame`, `sensor_frame`, `viewpoint` and `up`, as
            `ReadOptions` describes them.
    """
    return (frame for _, frame in read_named_frames(find_recordings(Path(path)), topic, **options))


def find_recordings(path: Path) -> list[Path]:
    """The stills and bags that `path` stands for. What else a folder holds is named in a warning."""
    path.stat()  # A missing file is reported as such, whatever its name.
    if is_bag(path) or (not path.is_dir() and (is_cloud(path) or has_role(path, DEPTH))):
        return [path]
    if path.is_dir():
        return _recordings_in(path)
    if path.suffix.lower() == ".r3d":
        return _recordings_in(Path(_unzipped(path.resolve()).name))
    if path.suffix.lower() in DEPTH_SUFFIXES:
        stills = StillFolder(recording_folder(path))
        for depth in stills.depths:
            if any(map(path.samefile, filter(None, (depth, stills.colors.get(depth))))):
                return [depth]
        raise ReadError(path, "not a recording: no depth image, such as NAME_depth.png, goes with this image")
    if path.suffix.lower() in ARCHIVE_SUFFIXES:
        raise ReadError(path, "an archive; unpack it, and give the path of what is inside")
    raise ReadError(path, f"not a recording, which is {FRAME_FORMATS}")


def read_named_frames(
    recordings: list[Path], topic: str | None = None, **options: Any
) -> Iterator[tuple[str, Frame]]:
    """Each frame of some recordings, with a name that tells where it came from."""
    chosen, stamp = ReadOptions(topic, **options), 0.0
    given = {"up": chosen.up, "viewpoint": chosen.viewpoint}
    known: dict[str, Any] = {name: np.array(value) for name, value in given.items() if value is not None}
    for paths in group_recordings(recordings):
        frames = _read_bag(paths[0], chosen) if is_bag(paths[0]) else _read_stills(paths, chosen, stamp)
        source = (paths[0] if is_bag(paths[0]) else still_folder(paths[0])).resolve()
        fixed_frame = f"{RECORDED}{source.as_uri()}#{chosen.fixed_frame or ''}"
        geometry, told = GeometryCheck(), False
        for name, frame in frames:
            stamp, frame = frame.stamp, geometry.corrected(replace(frame, fixed_frame=fixed_frame, **known))
            for fault in () if told else geometry.faults:
                logger.warning("%s: %s", source, fault)
            told = told or bool(geometry.faults)
            yield name, frame


def count_frames(recordings: list[Path], topic: str | None = None) -> int:
    """How many frames there are at most, without reading them all."""
    count = 0
    for path in recordings:
        with blaming(path):
            count += count_bag_frames(path, topic) if is_bag(path) else 1
    return count


def group_recordings(recordings: list[Path]) -> Iterator[list[Path]]:
    """Each bag by itself, and the stills of one folder together."""
    for _, group in groupby(recordings, key=lambda path: object() if is_bag(path) else path.parent):
        yield list(group)


def is_video(recording: Path) -> bool:
    """Whether the frames of a bag, or of a still's folder, have times of their own."""
    return is_bag(recording) or StillFolder(still_folder(recording)).is_video


def _read_bag(path: Path, options: ReadOptions) -> Iterator[tuple[str, Frame]]:
    with blaming(path):
        frames = read_bag(path, options)
        for index, frame in enumerate(frames if options.fixed_frame else with_measured_up(frames)):
            yield f"{path.stem}_{index}", frame


def _read_stills(paths: list[Path], options: ReadOptions, stamp: float) -> Iterator[tuple[str, Frame]]:
    """Read stills of one folder. Those without a time are stamped from `stamp` on."""
    folder, last_number = StillFolder(still_folder(paths[0]), options), None
    folder.warn_of_missing_poses()
    for path in paths:
        name, frame = still_name(path), folder.read(path)
        digits = re.search(r"\d+$", name) if frame.pose is not None else None
        number = int(digits[0]) if digits else None
        if (recorded := folder.stamp(path)) is not None:
            stamp = recorded
        elif options.rate:
            stamp += 1 / options.rate
        elif number is not None and last_number is not None and number > last_number:
            stamp += min((number - last_number) / VIDEO_RATE_HZ, STILL_INTERVAL_S)
        else:
            stamp += STILL_INTERVAL_S
        last_number = number
        yield name, replace(frame, stamp=stamp, frame_id=STILL_FRAME_ID)


def _recordings_in(folder: Path) -> list[Path]:
    stills, inside = StillFolder(folder), entries(folder)
    found = stills.depths + [
        path for path in inside if is_bag(path) or (is_cloud(path) and not path.is_dir())
    ]
    if not found:
        if (outer := recording_folder(folder / "any")) != folder:  # The user named depth/ or rgb/ itself.
            return _recordings_in(outer)
        holds = f". It holds {_listed(inside, folder)}" if inside else ""
        raise ReadError(folder, f"holds no recording, which is {FRAME_FORMATS}{holds}")
    used = {*found, *stills.used_files()}
    opened = {path.parent for path in used} - {folder}
    files = [each for path in inside for each in (entries(path) if path in opened else [path])]
    if unread := [path for path in files if path not in used and not EVALUATION_FILES.fullmatch(path.name)]:
        logger.warning("%s: not read: %s", folder, _listed(unread, folder))
    if stills.colors and (grey := [path for path in stills.depths if path not in stills.colors]):
        logger.warning("%s: no colour image goes with %s", folder, _listed(grey, folder))
    return sorted(found, key=lambda path: (stills.stamp(path) or 0, natural_order(path.name)))


@cache
def _unzipped(path: Path) -> TemporaryDirectory[str]:
    """Record3D's own file. The folder lasts until the program ends."""
    folder = TemporaryDirectory()
    atexit.register(folder.cleanup)
    try:
        with zipfile.ZipFile(path) as archive:
            wanted = [
                each
                for each in archive.infolist()
                if re.fullmatch(r"metadata|rgbd/\d+\.(jpg|depth)", each.filename)
            ]
            if sum(each.file_size for each in wanted) > 10 * path.stat().st_size + 2**26:
                raise ReadError(path, "unpacks to far more than a recording does")
            archive.extractall(folder.name, wanted)
    except zipfile.BadZipFile as error:
        raise ReadError(path, f"not a recording of Record3D, or cut short ({error})") from error
    return folder


def _listed(paths: list[Path], folder: Path, most: int = 5) -> str:
    names = ", ".join(str(path.relative_to(folder)) for path in paths[:most])
    return names + (f" and {len(paths) - most} more" if len(paths) > most else "")
