"""From a frame to the objects in sight."""

from __future__ import annotations

import math
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from object_views import Frame, Tracker, View, ViewSettings, explain_no_objects
from object_views.cameras import IDS_PER_CAMERA
from object_views.frame import sample_of
from object_views.grid.grid import turned, usual_turns
from object_views.photographs import split_alpha, view_of
from object_views.pointing.picked import PickedThings, is_covered
from object_views.pointing.pointer import Aim, Pointer, choose_with_masks
from object_views.segmentation.masks import Masks, as_labels
from object_views.tracking.video import VideoSegmenter
from teachable_core.errors import ErrorCode, RequestError, StorageError, refusing
from teachable_core.memory.database import Database
from teachable_core.memory.folder import LAYOUTS
from teachable_core.models import ModelClient
from teachable_core.seeing.sight import ObjectsInSight

_NO_MASKS = "The masks that were given cover nothing within the range and size limits of `views`."
_BLOCK = 1000
_COARSE_POINTS = 400
_FURNITURE_PERIOD = 1.0  # Seconds.


class ViewFinder:
    """Cuts the objects out of each frame, and follows them.

    Args:
        first_id: It also tells the camera's number.
        models: SAM helps `pick`. If it runs in this process, key frames wait for it too.
    """

    def __init__(
        self, settings: ViewSettings, first_id: int = 1, models: ModelClient | None = None, camera: str = ""
    ) -> None:
        self.camera, self.camera_number = camera, first_id // IDS_PER_CAMERA
        self.settings, self._models = settings, models or ModelClient()
        self.video = VideoSegmenter(self._models.models)
        self._tracker = Tracker(first_id)
        self._picked = PickedThings(self._tracker.new_id)
        self._has_masks = False
        self.furniture: list[str] = []
        self._furnished_at = -math.inf
        self._last: tuple[Frame, ObjectsInSight] | None = None

    @property
    def next_id(self) -> int:
        return self._tracker.next_id

    def look(self, frame: Frame, masks: Masks | None = None) -> ObjectsInSight:
        """Return the objects of the next frame. `masks` take the default segmenter's place."""
        with refusing():
            labels = None if masks is None else as_labels(masks, frame.points.shape[:-1])
        views, self._has_masks = self.video.find_views(frame, self.settings, labels), masks is not None
        picked = self._picked.follow(self.video.last) if self.video.last else {}
        views = [view for view in views if not is_covered(view, picked.values())]
        thinned = self._tracker.update([view.thinned() for view in views], frame.stamp)
        return self._sight(frame, {**dict(zip(thinned, views, strict=True)), **picked}, thinned)

    async def look_at_the_room(self) -> None:
        """Bring `furniture` up to date with the last frame, if that is due."""
        last, stamp = self.video.last, self._last[0].stamp if self._last else 0.0
        if not (self._models.id and last and last.grid.frame.colors is not None):
            self.furniture = []
        elif not 0 <= stamp - self._furnished_at < _FURNITURE_PERIOD:
            self._furnished_at, picture = stamp, turned(last.grid.picture, usual_turns(last.grid.cells))
            with suppress(RequestError):
                self.furniture = await self._models.call("furniture", picture=picture)

    async def pick(
        self,
        pixel: Sequence[float] | None = None,
        box: Sequence[float] | None = None,
        point: Sequence[float] | None = None,
        dry_run: bool = False,
    ) -> tuple[int, ObjectsInSight]:
        """Return the id of what is pointed at in the last frame, and the objects with it among them.

        In a `dry_run`, a thing that has to be cut out comes alone under the id 0, and is not followed.
        """
        if self._last is None:
            raise RequestError(ErrorCode.STALE_INPUT, "No frame has come yet. Check the camera.")
        (frame, sight), masks = self._last, []
        with refusing():
            pointer = Pointer.into(frame, pixel, box, point)
        aim = Aim(pointer, frame, sight.full_views, self.video.last.grid if self.video.last else None)
        if self._models.id and (prompt := aim.in_picture()):
            with suppress(RequestError):
                masks = await self._models.call("outline", picture=prompt[0], pixel=prompt[1], box=prompt[2])
        (frame, sight), segmented = self._last, self.video.last  # Frames may have come meanwhile.
        key, mask = choose_with_masks(pointer, aim.views, masks)
        if key is not None and key in sight.views:
            return key, sight
        picked, things = {}, PickedThings(lambda: 0) if dry_run else self._picked
        if segmented and aim.grid and mask:
            picked = things.pick_mask(mask, aim.grid, segmented, self.settings.max_size)
        if not picked and (key := pointer.choose(sight.full_views)):
            return key, sight
        if not (picked := picked or (things.pick(pointer, segmented, self.settings) if segmented else {})):
            remedy = (
                "Move it, or the camera." if box is not None else "Point at a thing, or draw a box round it."
            )
            raise RequestError(ErrorCode.NO_OBJECT, f"Nothing can be cut out there. {remedy}")
        if dry_run:
            return 0, ObjectsInSight(frame.stamp, {0: picked[0].thinned()}, picked)
        kept = {key: view for key, view in sight.full_views.items() if not is_covered(view, picked.values())}
        self._picked.drop(sight.views.keys() - kept.keys())
        return next(iter(picked)), self._sight(frame, {**kept, **picked}, sight.views)

    def _sight(self, frame: Frame, views: Mapping[int, View], thinned: Mapping[int, View]) -> ObjectsInSight:
        thinned = {key: thinned.get(key) or view.thinned() for key, view in views.items()}
        why_empty = cache(partial(explain_no_objects, frame, self.settings))
        if self._has_masks:
            why_empty = cache(lambda: _NO_MASKS)
        coarse = replace(frame, points=sample_of(frame.points, _COARSE_POINTS).reshape(-1, 3), colors=None)
        surfaces = self.video.last.surfaces if self.video.last else ()
        self._last = (
            frame,
            ObjectsInSight(
                frame.stamp, thinned, views, coarse, why_empty, surfaces, self.camera, self.camera_number
            ),
        )
        return self._last[1]


async def cut_out(picture: np.ndarray, models: ModelClient) -> View:
    """Return the main thing of an RGB or RGBA photograph: by its alpha channel, by SAM, or by saliency."""
    with refusing():
        colors, mask = split_alpha(picture)
    masks = []
    if mask is None and models.id:
        with suppress(RequestError):
            masks = await models.call("outline", picture=colors)
    with refusing():
        return view_of(colors, masks[0].mask if masks else mask, has_background=mask is None)


class ObjectIdReserve:
    """Notes ids as used before they are given out, a block at a time, so that a kill cannot reuse one."""

    def __init__(self, path: Path, camera_number: int = 0) -> None:
        self.database = Database(
            Path(f"{path}.{camera_number}") if camera_number else path, LAYOUTS[path.name]
        )
        stored, start = self.database.load("object_ids"), camera_number * IDS_PER_CAMERA
        self.first_id = self._free = start + (
            int(stored["free"]) % (IDS_PER_CAMERA // 2) or 1 if stored else 1
        )
        try:
            self._reserve_from(self.first_id)
        except StorageError:  # With no record, ids that start anywhere are the next best thing.
            self.first_id = self._free = start + IDS_PER_CAMERA // 2 + secrets.randbelow(IDS_PER_CAMERA // 4)

    def close(self) -> None:
        self.database.close()

    def cover(self, next_id: int) -> None:
        if next_id > self._free - _BLOCK // 2:
            with suppress(StorageError):
                self._reserve_from(next_id)

    def _reserve_from(self, next_id: int) -> None:
        self._free = next_id + _BLOCK
        self.database.save({"object_ids": {"free": self._free}})
