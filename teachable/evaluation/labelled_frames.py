"""Frames with the truth about their objects, and how well segments (indices into a frame) agree with it."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from object_views import Frame
from object_views.layouts.pictures import decode_picture
from teachable.readers.files import ReadError, blaming
from teachable.readers.frames import find_recordings
from teachable.readers.images import image_beside, image_name
from teachable.readers.stills import StillFolder, is_depth_image

OBJECTS_FILE = "objects.json"
OBJECTS_FORM = '{"NAME": {"1": "mug"}} or {"NAME": {"mug": [u, v]}}'
MATCHED_F, ROUGH_F = 0.75, 0.5
"""An object is cut out by a segment with an F above the first, and roughly above the second."""
WINDOW = 7
"""A listed object's segment is the one with the most pixels this near its point: 15 × 15 in all."""


@dataclass(frozen=True, eq=False)
class LabelledFrame:
    """A frame with (H, W) `labels` that number its objects from 1, or else with a pixel (u, v) on each.

    Attributes:
        names: Of the numbers in `labels`, where given.
    """

    name: str
    frame: Frame
    labels: np.ndarray | None
    pixels: dict[str, list[int]]
    names: dict[int, str]


class _Listed(NamedTuple):
    pixels: dict[str, list[int]]
    names: dict[int, str]


class LabelledFrames:
    """The frames in `folder` whose names start with `prefix`, read one at a time."""

    def __init__(self, folder: Path, prefix: str = "", every: int = 1) -> None:
        self._stills = StillFolder(folder)
        self.objects_path = folder / OBJECTS_FILE
        self._listed = _read_objects(self.objects_path) if self.objects_path.exists() else {}
        self._paths = [
            path
            for path in find_recordings(folder)
            if is_depth_image(path)
            and path.name.startswith(prefix)
            and (image_name(path) in self._listed or image_beside(path, "label"))
        ][::every]
        if not self._paths:
            raise ReadError(
                folder, f"holds no {prefix}*_depth.png with a NAME_label.png or an entry in {OBJECTS_FILE}"
            )

    @property
    def names(self) -> list[str]:
        """Of all numbered objects, sorted."""
        return sorted({name for listed in self._listed.values() for name in listed.names.values()})

    def __len__(self) -> int:
        return len(self._paths)

    def __iter__(self) -> Iterator[LabelledFrame]:
        return (self[number] for number in range(len(self)))

    def __getitem__(self, number: int) -> LabelledFrame:
        path = self._paths[number]
        with blaming(path):
            frame = self._stills.read(path)
        height, width = frame.points.shape[:2]
        pixels, names = self._listed.get(image_name(path), _Listed({}, {}))
        for name, (u, v) in pixels.items():
            if not (0 <= u < width and 0 <= v < height):
                raise ReadError(
                    self.objects_path, f"{name!r} at {[u, v]} is outside the {width} × {height} image"
                )
        label_path = image_beside(path, "label")
        if names and label_path is None:
            raise ReadError(path, f"{OBJECTS_FILE} numbers its objects, but it has no NAME_label.png")
        labels = None if label_path is None else _read_labels(label_path, (height, width))
        return LabelledFrame(image_name(path), frame, labels, pixels, names)


def _read_labels(path: Path, shape: tuple[int, int]) -> np.ndarray:
    with blaming(path):
        labels = decode_picture(path.read_bytes(), cv2.IMREAD_UNCHANGED)
    if labels.shape != shape or labels.dtype.kind != "u":
        raise ReadError(path, f"labels must be one grey channel of {shape[1]} × {shape[0]} whole numbers")
    return labels


def _read_objects(path: Path) -> dict[str, _Listed]:
    try:
        return {frame: _listed(objects) for frame, objects in json.loads(path.read_bytes()).items()}
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise ReadError(path, f"{error}; it should look like {OBJECTS_FORM}") from error


def _listed(objects: dict[str, object]) -> _Listed:
    listed = _Listed({}, {})
    for key, value in objects.items():
        if isinstance(value, str):
            listed.names[int(key)] = value
        else:
            listed.pixels[key] = np.rint(np.array(value, float).reshape(2)).astype(int).tolist()
    return listed


def overlaps(segments: Sequence[np.ndarray], labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the (m,) numbers of the true objects, and (n, m) the F of each segment with each.

    Args:
        segments: What was found.
        labels: (H, W) number of the true object in each pixel; 0 is none.
    """
    numbers, shared, sizes = _pixel_counts(segments, labels)
    return numbers, 2 * shared / sizes


def overlap_scores(segments: Sequence[np.ndarray], labels: np.ndarray) -> tuple[float, float]:
    """Match segments and true objects one to one by F. Return the scene's F, and the share matched."""
    numbers, shared, sizes = _pixel_counts(segments, labels)
    if not shared.size:
        agree = float(len(segments) == len(numbers))
        return agree, agree
    f = 2 * shared / sizes
    pairs = linear_sum_assignment(-f)
    scene_f = 2 * shared[pairs].sum() / (sum(map(len, segments)) + np.count_nonzero(labels))
    return float(scene_f), np.count_nonzero(f[pairs] > MATCHED_F) / len(numbers)


def cut_out_counts(segments: Sequence[np.ndarray], labels: np.ndarray) -> dict[str, int]:
    """Count the true objects, those cut out well or roughly, and the segments that fit none even roughly."""
    numbers, f = overlaps(segments, labels)
    best = f.max(axis=0, initial=0)
    return {
        "objects": len(numbers),
        "cut_out": int((best > MATCHED_F).sum()),
        "roughly": int((best > ROUGH_F).sum()),
        "spurious": int((f.max(axis=1, initial=0) <= ROUGH_F).sum()),
    }


def _pixel_counts(segments: Sequence[np.ndarray], labels: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the objects' numbers, and (n, m) the pixels that each pair has in common and in all."""
    labels = labels.ravel()
    true_sizes = np.bincount(labels)
    numbers = np.flatnonzero(true_sizes[1:]) + 1
    shared = [np.bincount(labels[segment], minlength=len(true_sizes))[numbers] for segment in segments]
    sizes = np.add.outer([len(segment) for segment in segments], true_sizes[numbers])
    return numbers, np.reshape(shared, sizes.shape), sizes


def objects_alone(
    segments: Sequence[np.ndarray], shape: tuple[int, ...], pixels: Mapping[str, Sequence[int]]
) -> list[str]:
    """Return the listed objects whose segment is that of no other. `pixels` gives a point (u, v) on each."""
    image = np.zeros(shape, int)
    for number, segment in enumerate(segments, 1):
        image.ravel()[segment] = number
    owners = {}
    for name, (u, v) in pixels.items():
        window = image[max(v - WINDOW, 0) : v + WINDOW + 1, max(u - WINDOW, 0) : u + WINDOW + 1]
        if window.any():
            owners[name] = np.bincount(window[window > 0]).argmax()
    shares = Counter(owners.values())
    return [name for name, owner in owners.items() if shares[owner] == 1]
