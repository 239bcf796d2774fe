"""The layout, the unit and the objects of a few frames, and the timing of a stream."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from object_views import Frame, ViewSettings, explain_no_objects, find_views
from teachable.doctor.finding import Finding

FRAMES = 3
"""So many are searched for objects."""
_TOLERATED_LOSS = 0.1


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
