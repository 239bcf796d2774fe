"""From a frame to the objects in sight."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, partial

from object_views import Crop, Frame, Segmenter, Tracker, View, ViewSettings, explain_no_objects
from object_views.pointing.masks import Aim, choose_with_masks
from object_views.pointing.picked import PickedThings, is_covered
from object_views.pointing.pointer import Pointer
from object_views.segmentation.masks import Masks
from object_views.tracking.video import VideoSegmenter
from teachable.errors import ErrorCode, RequestError, refusing
from teachable.recognition.objects_in_sight import ObjectsInSight

_NO_MASKS = "The masks that were given cover nothing within the range and size limits of `views`."


class ViewFinder:
    """Cuts the objects out of each frame, and follows them.

    Args:
        slow: A segmenter that is asked on key frames, and waited for.
    """

    def __init__(self, settings: ViewSettings, first_id: int = 1, slow: Segmenter | None = None) -> None:
        self.settings = settings
        self.video = VideoSegmenter(slow)
        self._tracker = Tracker(first_id)
        self._picked = PickedThings(self._tracker.new_id)
        self._has_masks = False
        self._last: tuple[Frame, ObjectsInSight] | None = None

    @property
    def next_id(self) -> int:
        return self._tracker.next_id

    def look(self, frame: Frame, masks: Masks | None = None) -> ObjectsInSight:
        """Return the objects of the next frame. `masks` take the default segmenter's place."""
        views, self._has_masks = self.video.find_views(frame, self.settings, masks), masks is not None
        picked = self._picked.follow(self.video.last) if self.video.last else {}
        views = [view for view in views if not is_covered(view, picked.values())]
        thinned = self._tracker.update([view.thinned() for view in views], frame.stamp)
        return self._sight(frame, {**dict(zip(thinned, views, strict=True)), **picked}, thinned)

    def pick(
        self,
        pixel: Sequence[float] | None = None,
        box: Sequence[float] | None = None,
        point: Sequence[float] | None = None,
    ) -> tuple[int, ObjectsInSight]:
        """Return the id of what is pointed at in the last frame, and the objects with it among them."""
        return self.pick_at(self.aim(pixel, box, point))

    def aim(
        self,
        pixel: Sequence[float] | None = None,
        box: Sequence[float] | None = None,
        point: Sequence[float] | None = None,
    ) -> Aim:
        """Point into the last frame, and keep that frame for `pick_at`."""
        if self._last is None:
            raise RequestError(ErrorCode.STALE_INPUT, "No frame has come yet. Check the camera.")
        frame, sight = self._last
        with refusing():
            pointer = Pointer.into(frame, pixel, box, point)
        return Aim(pointer, frame, sight.full_views, self.video.last.grid if self.video.last else None)

    def pick_at(self, aim: Aim, masks: Sequence[Crop] = ()) -> tuple[int, ObjectsInSight]:
        """As `pick`, with a model's `masks` of what the aim could mean. Frames may have come since."""
        assert self._last is not None
        (frame, sight), segmented, pointer = self._last, self.video.last, aim.pointer
        key, mask = choose_with_masks(pointer, aim.views, masks)
        if key is not None and key in sight.views:
            return key, sight
        picked = (
            segmented
            and aim.grid
            and mask
            and self._picked.pick_mask(mask, aim.grid, segmented, self.settings.max_size)
        )
        if not picked and (key := pointer.choose(sight.full_views)):
            return key, sight
        if not (picked := picked or (segmented and self._picked.pick(pointer, segmented, self.settings))):
            remedy = (
                "Point at a thing, or draw a box round it."
                if pointer.box is None
                else "Move it, or the camera."
            )
            raise RequestError(ErrorCode.NO_OBJECT, f"Nothing can be cut out there. {remedy}")
        kept = {key: view for key, view in sight.full_views.items() if not is_covered(view, picked.values())}
        self._picked.drop(sight.views.keys() - kept.keys())
        return next(iter(picked)), self._sight(frame, {**kept, **picked}, sight.views)

    def _sight(self, frame: Frame, views: Mapping[int, View], thinned: Mapping[int, View]) -> ObjectsInSight:
        thinned = {key: thinned.get(key) or view.thinned() for key, view in views.items()}
        why_empty = cache(partial(explain_no_objects, frame, self.settings))
        if self._has_masks:
            why_empty = cache(lambda: _NO_MASKS)
        self._last = frame, ObjectsInSight(frame.stamp, thinned, views, frame.frame_id, why_empty)
        return self._last[1]
