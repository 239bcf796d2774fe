"""One object in one frame."""

from __future__ import annotations

from typing import NamedTuple

from object_views import Box


class Sighting(NamedTuple):
    """What the map is told of an object in sight.

    Attributes:
        object_id: Stays the same while the object is followed from frame to frame.
        box: In the fixed frame.
        category: What it is taken for; 0 if it is unknown.
        confidence: In `category`. 1 means that a person said so.
        supported: False for something held up.
        truncated: Whether the edge of the image cuts it.
    """

    object_id: int
    box: Box
    category: int = 0
    confidence: float = 0.0
    supported: bool = True
    truncated: bool = False

    @property
    def told(self) -> bool:
        return bool(self.category) and self.confidence >= 1
