"""Several cameras: ids that are unique among them, and one time for all."""

from __future__ import annotations

MAX_CAMERAS = 8
IDS_PER_CAMERA = 10**8
"""The object ids of camera number n begin after n times this."""
SILENT_S = 3.0
"""A camera has stopped when the frames of the others have gone on for this long without it."""
LAG_S = 0.5
"""A camera's time is at most so far behind that of the others."""


class CameraClock:
    """Goes by each camera's own stamps, which need not agree with another's.

    Attributes:
        now: Seconds of frames so far.
    """

    def __init__(self) -> None:
        self.now = self._stamp = 0.0
        self._last: dict[str, tuple[float, float]] = {}

    @property
    def running(self) -> list[str]:
        """The cameras that have not stopped, in the order in which they began."""
        return list(self._last)

    def tick(self, camera: str, stamp: float) -> None:
        """Take note of a frame."""
        last_stamp, time = self._last.get(camera, (self._stamp, self.now))
        time = max(time + max(stamp - last_stamp, 0), self.now - LAG_S)
        self._last[camera], self._stamp, self.now = (stamp, time), stamp, max(self.now, time)
        self._last = {name: last for name, last in self._last.items() if last[1] >= self.now - SILENT_S}
