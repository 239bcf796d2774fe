"""Depth and colour images, matched by stamp."""

from __future__ import annotations

from collections import deque

from sensor_msgs.msg import Image

from teachable_ros.conversion.sensors import seconds

_TOLERANCE = 0.02  # Seconds. Some drivers stamp the two images of a frame a few milliseconds apart.
_KEPT = 8


class ImagePairs:
    """Keeps the last few images of each kind until a partner comes."""

    def __init__(self) -> None:
        self.depths: deque[Image] = deque(maxlen=_KEPT)
        self.colors: deque[Image] = deque(maxlen=_KEPT)

    def take(self) -> tuple[Image, Image] | None:
        """Return the newest depth image that has a colour image, and drop all that came before the two."""
        if not self.colors:
            return None
        color_stamps = [seconds(color.header.stamp) for color in self.colors]
        for row in reversed(range(len(self.depths))):
            gaps = [abs(stamp - seconds(self.depths[row].header.stamp)) for stamp in color_stamps]
            if min(gaps) <= _TOLERANCE:
                return _pop_through(self.depths, row), _pop_through(self.colors, gaps.index(min(gaps)))
        return None


def _pop_through(images: deque[Image], position: int) -> Image:
    for _ in range(position):
        images.popleft()
    return images.popleft()
