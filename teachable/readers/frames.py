"""Recordings of whole scenes, in any format."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from object_views import Frame
from teachable.readers.bags import count_bag_frames, is_bag, read_bag
from teachable.readers.clouds import is_cloud, read_cloud_frame
from teachable.readers.depth_images import is_depth_image, read_depth_frame
from teachable.readers.errors import ReadError, blaming
from teachable.readers.folders import entries
from teachable.readers.images import image_beside, image_name, image_role

FRAME_FORMATS = ".pcd, .ply, NAME_depth.png, .bag, .mcap, .db3 or a ROS 2 bag's folder"
ARCHIVE_SUFFIXES = (".tar", ".gz", ".tgz", ".xz", ".bz2", ".zip", ".zst", ".zstd")

STILL_INTERVAL_S = 1.0
"""Stills carry no time, so they are stamped this far apart."""

STILL_FRAME_ID = "camera"


def read_frames(path: str | Path, *, topic: str | None = None) -> Iterator[Frame]:
    """Read a recording, one frame at a time.

    Args:
        path: A PCD or PLY file; NAME_depth.png with NAME_color.* and camera.json beside it; a ROS 1 or
            ROS 2 bag; or a folder of any of these, which is read in natural order.
        topic: The cloud or depth topic of a bag, needed only where it has several equally good ones.
    """
    return (frame for _, frame in read_named_frames(find_recordings(Path(path)), topic))


def find_recordings(path: Path) -> list[Path]:
    """The stills and bags that `path` stands for."""
    path.stat()  # A missing file is reported as such, whatever its name.
    if _is_recording(path):
        return [path]
    if path.is_dir():
        if found := list(filter(_is_recording, entries(path))):
            return found
        raise ReadError(path, f"holds no recording, which is {FRAME_FORMATS}")
    if image_role(path) == "color" and (depth := image_beside(path, "depth")):
        return [depth]
    if path.suffix.lower() in ARCHIVE_SUFFIXES:
        raise ReadError(path, "an archive; unpack it, and give the path of what is inside")
    raise ReadError(path, f"not a recording, which is {FRAME_FORMATS}")


def read_named_frames(recordings: list[Path], topic: str | None = None) -> Iterator[tuple[str, Frame]]:
    """Each frame of some recordings, with a name that tells where it came from."""
    stamp = 0.0
    for path in recordings:
        with blaming(path):
            if is_bag(path):
                for index, frame in enumerate(read_bag(path, topic)):
                    stamp = frame.stamp
                    yield f"{path.stem}_{index}", frame
            else:
                stamp += STILL_INTERVAL_S
                frame = read_cloud_frame(path) if is_cloud(path) else read_depth_frame(path)
                name = path.stem if is_cloud(path) else image_name(path)
                yield name, replace(frame, stamp=stamp, frame_id=STILL_FRAME_ID)


def count_frames(recordings: list[Path], topic: str | None = None) -> int:
    """How many frames there are at most, without reading them all."""
    count = 0
    for path in recordings:
        with blaming(path):
            count += count_bag_frames(path, topic) if is_bag(path) else 1
    return count


def _is_recording(path: Path) -> bool:
    return is_bag(path) or (not path.is_dir() and (is_cloud(path) or is_depth_image(path)))
