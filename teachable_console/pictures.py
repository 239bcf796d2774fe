"""Frames and views as a browser is shown them."""

from __future__ import annotations

import itertools
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from object_views import Frame, View
from teachable_core.drawing.projection import Projection, portrait, relief
from teachable_core.errors import ErrorCode, RequestError
from teachable_core.results import RecognizedObject
from teachable_core.seeing.sight import ObjectsInSight

new_id = itertools.count(time.time_ns() // 1000).__next__
"""Of a picture, a choice or a sighting. A page that outlasts the console never holds one of the next run."""

MAX_WIDTH = 960
THUMBNAIL_SIDE = 224
_SURROUNDINGS = 0.6  # How bright a thumbnail is beside its object.
_COMPARED_WIDTH, _SAME_GREY = 160, 12
_NEAR_PIXELS = 12


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Nothing is drawn until a browser wants it.

    Attributes:
        sight: All objects, also those that are ignored.
    """

    frame: Frame
    objects: Sequence[RecognizedObject]
    sight: ObjectsInSight
    id: int = field(default_factory=new_id)

    @cached_property
    def picture(self) -> FramePicture:
        return FramePicture(self.frame)

    @cached_property
    def message(self) -> bytes:
        """Four bytes of length, that much JSON, and a JPEG."""
        height, width, _ = self.picture.image.shape
        objects = [seen for item in self.objects if (seen := self._describe(item))]
        facts = json.dumps({"id": self.id, "width": width, "height": height, "objects": objects}).encode()
        return len(facts).to_bytes(4, "big") + facts + self.picture.jpeg()

    def _describe(self, item: RecognizedObject) -> dict[str, Any] | None:
        if not (outline := self.picture.outline(item.view)):
            return None
        us, vs = zip(*itertools.chain(*outline), strict=True)
        return {
            "id": item.id,
            "label": item.label,
            "guess": item.best_guess,
            "confidence": round(float(item.confidence), 2),
            "bounds": [min(us), min(vs), max(us) + 1, max(vs) + 1],
            "outline": outline,
        }


class FramePicture:
    """A frame as the camera took it, or, for a cloud with no pixel layout, as the sensor saw it."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._projection = None
        if frame.points.ndim == 2:
            self._projection = Projection.of(frame.points)
            self.image = self._projection.render(frame.points, frame.colors, dot=2)[0]
        elif frame.colors is None:
            self.image = relief(np.linalg.norm(frame.points, axis=2))
        else:
            self.image = frame.colors

    def jpeg(self) -> bytes:
        wide = self.image.shape[1] > MAX_WIDTH
        return _encoded(".jpg", _resized(self.image, MAX_WIDTH) if wide else self.image)

    def outline(self, view: View) -> list[list[list[int]]]:
        """Return the corners (u, v) of each part of a view that was cut from this frame."""
        if self._projection is None and view.crop:
            return [part.tolist() for part in view.crop.outline()]
        projection = self._projection or Projection.of(self._frame.points)
        pixels = projection.pixels(view.points) if view.points is not None else np.empty((0, 2))
        return [cv2.convexHull(pixels)[:, 0].tolist()] if len(pixels) else []

    def pointer(self, pixel: Sequence[float] | None, box: Sequence[float] | None) -> dict[str, list[float]]:
        """Return the keyword with which `pick` and `cut_out` point at a pixel or box of this picture."""
        if self._projection is None:
            return {"box": list(box)} if box else {"pixel": list(pixel or ())}
        at = np.reshape(box or pixel or (), (-1, 2)).mean(axis=0)
        across, down, depth = self._projection.matrix @ self._frame.points.T
        with np.errstate(divide="ignore", invalid="ignore"):
            misses = np.hypot(across / depth - at[0], down / depth - at[1])
        near = np.flatnonzero((misses < _NEAR_PIXELS) & (depth > 0))
        if not len(near):
            raise RequestError(ErrorCode.NO_OBJECT, "The cloud has no point there. Point at a thing.")
        near = near[misses[near] < misses[near].min() + 2]
        return {"point": self._frame.points[near[depth[near].argmin()]].tolist()}

    def shows_the_same(self, other: FramePicture) -> bool:
        """Tell whether neither the camera nor anything in front of it has moved."""
        if self.image.shape != other.image.shape:
            return False
        return bool((cv2.absdiff(self._small, other._small) > _SAME_GREY).mean() < 0.002)

    def holds(self, view: View) -> bool:
        """Tell whether a view may have been cut from this picture."""
        if (crop := view.crop) is None or crop.image is None:
            return True
        here = self.image[crop.top :, crop.left :][: crop.mask.shape[0], : crop.mask.shape[1]]
        return here.shape == crop.image.shape and cv2.absdiff(here, crop.image).mean() < _SAME_GREY

    @cached_property
    def _small(self) -> np.ndarray:
        return cv2.cvtColor(_resized(self.image, _COMPARED_WIDTH), cv2.COLOR_RGB2GRAY)


def thumbnail(view: View) -> bytes:
    """Return a square WebP: the camera's crop, darker beside the object, or else the view's points."""
    if view.crop is None or view.crop.image is None:
        margin = ((THUMBNAIL_SIDE // 8,) * 2,) * 2
        return _encoded(".webp", np.pad(portrait(view, THUMBNAIL_SIDE * 3 // 4), (*margin, (0, 0))))
    light = cv2.blur(np.where(view.crop.mask, 1, _SURROUNDINGS), (3, 3))
    image = (view.crop.image * light[..., None]).astype(np.uint8)
    (height, width), side = image.shape[:2], max(image.shape[:2])
    ground = np.median(image[~view.crop.mask], axis=0) if not view.crop.mask.all() else (96, 96, 96)
    square = np.full((side, side, 3), ground, np.uint8)
    square[(side - height) // 2 :, (side - width) // 2 :][:height, :width] = image
    return _encoded(".webp", _resized(square, THUMBNAIL_SIDE))


def _resized(image: np.ndarray, width: int) -> np.ndarray:
    scale = width / image.shape[1]
    size = width, max(round(scale * image.shape[0]), 1)
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)


def _encoded(suffix: str, image: np.ndarray) -> bytes:
    order = cv2.COLOR_RGB2BGR if image.shape[2] == 3 else cv2.COLOR_RGBA2BGRA
    quality = cv2.IMWRITE_JPEG_QUALITY if suffix == ".jpg" else cv2.IMWRITE_WEBP_QUALITY
    return cv2.imencode(suffix, cv2.cvtColor(image, order), [quality, 82])[1].tobytes()
