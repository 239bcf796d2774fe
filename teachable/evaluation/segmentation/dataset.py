"""A folder of frames with the truth about their objects."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from object_views import Frame
from teachable.readers.depth_images import is_depth_image, read_depth_frame
from teachable.readers.errors import ReadError, blaming
from teachable.readers.frames import find_recordings
from teachable.readers.images import image_beside, image_name

OBJECTS_FILE = "objects.json"
OBJECTS_FORM = '{"NAME": {"mug": [u, v]}}'


@dataclass(frozen=True, eq=False)
class LabelledFrame:
    """A frame with (H, W) `labels` that number its objects from 1, or else with a pixel (u, v) on each."""

    name: str
    frame: Frame
    labels: np.ndarray | None
    pixels: dict[str, list[int]]


class LabelledFrames:
    """The frames in `folder` whose names start with `prefix`, read one at a time."""

    def __init__(self, folder: Path, prefix: str = "") -> None:
        self._objects_path = folder / OBJECTS_FILE
        self._pixels = _read_objects(self._objects_path) if self._objects_path.exists() else {}
        self._paths = [
            path
            for path in find_recordings(folder)
            if is_depth_image(path)
            and path.name.startswith(prefix)
            and (image_name(path) in self._pixels or image_beside(path, "label"))
        ]
        if not self._paths:
            raise ReadError(
                folder, f"holds no {prefix}*_depth.png with a NAME_label.png or an entry in {OBJECTS_FILE}"
            )

    def __len__(self) -> int:
        return len(self._paths)

    def __iter__(self) -> Iterator[LabelledFrame]:
        for path in self._paths:
            with blaming(path):
                frame = read_depth_frame(path)
            height, width = frame.points.shape[:2]
            pixels, label_path = self._pixels.get(image_name(path), {}), image_beside(path, "label")
            for name, (u, v) in pixels.items():
                if not (0 <= u < width and 0 <= v < height):
                    raise ReadError(
                        self._objects_path, f"{name!r} at {[u, v]} is outside the {width} × {height} image"
                    )
            labels = None if label_path is None else _read_labels(label_path, (height, width))
            yield LabelledFrame(image_name(path), frame, labels, pixels)


def _read_labels(path: Path, shape: tuple[int, int]) -> np.ndarray:
    content = np.fromfile(path, np.uint8)
    labels = cv2.imdecode(content, cv2.IMREAD_UNCHANGED) if content.size else None
    if labels is None or labels.shape != shape or labels.dtype.kind != "u":
        raise ReadError(path, f"labels must be one grey channel of {shape[1]} × {shape[0]} whole numbers")
    return labels


def _read_objects(path: Path) -> dict[str, dict[str, list[int]]]:
    try:
        return {
            frame: {name: [round(float(u)), round(float(v))] for name, (u, v) in objects.items()}
            for frame, objects in json.loads(path.read_bytes()).items()
        }
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise ReadError(path, f"{error}; it should look like {OBJECTS_FORM}") from error
