"""What `teachable doctor` finds in frames and recordings."""

from __future__ import annotations

import logging
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from object_views import Frame, ViewSettings, explain_no_objects, find_views
from teachable.readers import ReadError
from teachable.readers.bag_cameras import choose_camera
from teachable.readers.bag_messages import Bag, is_bag
from teachable.readers.files import blaming
from teachable.readers.frames import count_frames, find_recordings, read_named_frames

FRAMES = 3
"""So many are searched for objects."""
_TOLERATED_LOSS = 0.1


class Finding(NamedTuple):
    """What was found about a `subject`. The `text` of a problem also says what to change."""

    subject: str
    text: str
    is_problem: bool = False


def examine_frames(frames: Sequence[Frame], settings: ViewSettings) -> Iterator[Finding]:
    """Describe the last frame, and look for objects in all."""
    frame = frames[-1]
    points = frame.points.reshape(-1, 3)
    sensed = points[np.isfinite(points).all(axis=1) & points.any(axis=1)]
    size = "{1} x {0} pixels" if frame.points.ndim == 3 else "{0:,} points"
    share = len(sensed) / max(1, len(points))
    yield Finding(
        "Frames", f"{size.format(*frame.points.shape)} in '{frame.frame_id}', {share:.0%} with depth."
    )
    if not frame.frame_id:
        yield Finding("Frames", "The frame_id is empty. Set it in the driver.", True)
    if frame.colors is None:
        remedy = "Objects are recognised by shape alone. Use the coloured cloud, or a colour image too."
        yield Finding("Colour", f"There is none. {remedy}", True)
    if len(sensed):
        offsets = sensed - (np.zeros(3) if frame.viewpoint is None else frame.viewpoint)
        near, middle, far = np.quantile(np.linalg.norm(offsets, axis=1), (0.02, 0.5, 0.98))
        yield Finding("Units", f"Points lie {near:.2f} to {far:.2f} m away, and half within {middle:.2f} m.")
    counts = [len(find_views(each, settings)) for each in frames]
    if any(counts):
        where = f" in {len(counts)} frames" if len(counts) > 1 else ""
        yield Finding("Objects", f"Found{where}: {', '.join(map(str, counts))}.")
    else:
        yield Finding("Objects", f"None. {explain_no_objects(frame, settings)}", True)


def examine_stamps(stamps: Sequence[float], remedy: str) -> Iterator[Finding]:
    """Tell the rate of frames, and with `remedy` the share that is missing between their stamps."""
    gaps = np.diff(stamps)
    if len(gaps) and not (gaps > 0).any():
        yield Finding("Rate", "The stamps stand still, so no scene settles. Have the driver set them.", True)
    elif len(gaps := gaps[gaps > 0]):
        yield Finding("Rate", f"{1 / gaps.mean():.1f} frames a second, by their stamps.")
        period = np.quantile(gaps, 0.25)
        missing = np.maximum(np.round(gaps / period) - 1, 0).sum()
        if missing > max(2, _TOLERATED_LOSS * (missing + len(gaps))):
            share = missing / (missing + len(gaps))
            text = f"{share:.0%} are missing, if the camera runs at {1 / period:.0f} Hz. {remedy}"
            yield Finding("Lost frames", text, True)
        else:
            yield Finding("Lost frames", f"{missing:.0f} missing among {len(stamps)}.")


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
        yield from examine_stamps(stamps, "Record fewer topics, and see docs/cameras.md.")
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
