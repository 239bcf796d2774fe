"""From a frame to the objects in sight."""

from __future__ import annotations

from object_views import Frame, Tracker, ViewSettings, find_views
from teachable.recognition.objects_in_sight import ObjectsInSight


class ViewFinder:
    """Cuts the objects out of each frame, and follows them."""

    def __init__(self, settings: ViewSettings, first_id: int = 1) -> None:
        self.settings = settings
        self._tracker = Tracker(first_id)

    @property
    def next_id(self) -> int:
        return self._tracker.next_id

    def look(self, frame: Frame) -> ObjectsInSight:
        views = find_views(frame, self.settings)
        thinned = self._tracker.update([view.thinned() for view in views], frame.stamp)
        return ObjectsInSight(frame.stamp, thinned, dict(zip(thinned, views, strict=True)), frame.frame_id)
