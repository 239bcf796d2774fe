"""Looks at the first seconds of a recording."""

from __future__ import annotations

import logging
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from object_views import Frame, ViewSettings
from teachable.doctor.finding import Finding
from teachable.doctor.frames import FRAMES, examine_frames, examine_stamps
from teachable.readers import ReadError
from teachable.readers.bag_cameras import choose_camera
from teachable.readers.bag_messages import Bag, is_bag
from teachable.readers.errors import blaming
from teachable.readers.frames import count_frames, find_recordings, read_named_frames


def examine_recording(
    path: Path, options: Mapping[str, Any], settings: ViewSettings, duration: float
) -> Iterator[Finding]:
    """Read for `duration` seconds, with the `options` of `read_frames`."""
    with _readers_warnings() as warnings:
        try:
            yield from _examine(find_recordings(path), options, settings, duration)
        except ReadError as error:
            yield Finding("Recording", str(error), True)
    yield from (Finding("Recording", warning.getMessage(), True) for warning in warnings)


def _examine(
    recordings: list[Path], options: Mapping[str, Any], settings: ViewSettings, duration: float
) -> Iterator[Finding]:
    is_one_bag = len(recordings) == 1 and is_bag(recordings[0])
    if is_one_bag:
        yield from _examine_bag(recordings[0], options.get("topic"))
    frames, stamps = _sample((frame for _, frame in read_named_frames(recordings, **options)), duration)
    yield Finding(
        "Recording", f"Frames read: {len(stamps)} of {count_frames(recordings, options.get('topic'))}."
    )
    if is_one_bag:
        yield from examine_stamps(stamps, "Record fewer topics, and see docs/transport.md.")
    if any(frame.pose is not None for frame in frames):
        yield Finding("Poses", "The frames have poses, so their objects can be put on a map.")
    else:
        yield Finding("Poses", "There are none. Only the object map needs them.")
    yield from examine_frames(frames, settings)


def _examine_bag(path: Path, topic: str | None) -> Iterator[Finding]:
    with blaming(path), closing(Bag(path)) as bag:
        kinds = ("PointCloud2", "Image", "CompressedImage", "CameraInfo", "TFMessage")
        yield from (Finding("Topic", f"{name}: {bag.count(name)} recorded.") for name in bag.topics(*kinds))
        camera = choose_camera(bag, topic)
    color = f", with colour from {camera.color_topic}" if camera.color_topic else ""
    yield Finding("Camera", f"{camera.topic} is read{color}.")


def _sample(frames: Iterator[Frame], duration: float) -> tuple[list[Frame], list[float]]:
    """Return the first frames and the last that is reached in time, and the stamps of all."""
    kept = [next(frames)]
    stamps, end = [kept[0].stamp], time.monotonic() + duration  # The first frame may wait for compiling.
    for frame in frames:
        kept[FRAMES - 1 :] = [frame]
        stamps.append(frame.stamp)
        if len(kept) == FRAMES and time.monotonic() > end:
            break
    return kept, stamps


@contextmanager
def _readers_warnings() -> Iterator[list[logging.LogRecord]]:
    logger, handler = logging.getLogger("teachable.readers"), BufferingHandler(sys.maxsize)
    logger.addHandler(handler)
    logger.propagate = False
    try:
        yield handler.buffer
    finally:
        logger.removeHandler(handler)
        logger.propagate = True
