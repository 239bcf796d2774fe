"""From a frame to the objects in sight."""

from __future__ import annotations

from functools import partial

from object_views import Frame, Tracker, ViewSettings, explain_no_objects
from object_views.tracking.video import VideoSegmenter
from teachable.recognition.objects_in_sight import ObjectsInSight


class ViewFinder:
    """Cuts the objects out of each frame, and follows them."""

    def __init__(self, settings: ViewSettings, first_id: int = 1) -> None:
        self.settings = settings
        self._segmenter = VideoSegmenter()
        self._tracker = Tracker(first_id)

    @property
    def next_id(self) -> int:
        return self._tracker.next_id

    def look(self, frame: Frame) -> ObjectsInSight:
        views = self._segmenter.find_views(frame, self.settings)
        thinned = self._tracker.update([view.thinned() for view in views], frame.stamp)
        full_views = dict(zip(thinned, views, strict=True))
        why_empty = partial(explain_no_objects, frame, self.settings)
        return ObjectsInSight(frame.stamp, thinned, full_views, frame.frame_id, why_empty)
