"""A folder of frames with the truth about their objects."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from object_views import Frame
from teachable.readers.depth_images import is_depth_image
from teachable.readers.errors import ReadError, blaming
from teachable.readers.frames import find_recordings
from teachable.readers.images import image_beside, image_name
from teachable.readers.stills import StillFolder

OBJECTS_FILE = "objects.json"
OBJECTS_FORM = '{"NAME": {"1": "mug"}} or {"NAME": {"mug": [u, v]}}'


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

    def __init__(self, folder: Path, prefix: str = "") -> None:
        self._stills = StillFolder(folder)
        self.objects_path = folder / OBJECTS_FILE
        self._listed = _read_objects(self.objects_path) if self.objects_path.exists() else {}
        self._paths = [
            path
            for path in find_recordings(folder)
            if is_depth_image(path)
            and path.name.startswith(prefix)
            and (image_name(path) in self._listed or image_beside(path, "label"))
        ]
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
    content = np.fromfile(path, np.uint8)
    labels = cv2.imdecode(content, cv2.IMREAD_UNCHANGED) if content.size else None
    if labels is None or labels.shape != shape or labels.dtype.kind != "u":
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
