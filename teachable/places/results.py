"""What the object map answers. The fields are those of the ROS messages."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from object_views import Box


@dataclass(frozen=True)
class MapEntry:
    """A real thing, where it was last seen.

    Attributes:
        id: Lasting, and never given to another thing. It is not an id of `Scene.objects`.
        label: Empty for an unknown thing.
        confidence: In `label`, pooled over the sightings; 1 if a person said so.
        box: In the fixed frame.
        object_id: Its id in `Scene.objects` while it is `in_sight`, or else 0.
        last_seen: The stamp of the last frame that showed it.
        sightings: Frames that showed it.
        context_id: Of the place where it stands; 0 if that is not known.
    """

    id: int
    label: str
    confidence: float
    box: Box = field(compare=False)
    in_sight: bool
    object_id: int
    last_seen: float
    sightings: int
    context_id: int


@dataclass(frozen=True)
class MisplacedEntry(MapEntry):
    """A thing that is not where it belongs.

    Attributes:
        belongs_in: The id of a context; 0 if none is known.
        home: (3,) position in the fixed frame to take it to, where known.
        new_here: It was taught, but had not been part of any place.
    """

    belongs_in: int
    belongs_in_name: str
    home: np.ndarray | None = field(compare=False)
    new_here: bool


@dataclass(frozen=True)
class Surroundings:
    """What the map adds to a scene.

    Attributes:
        memory_id: Names the memory that the category ids belong to.
        nearby: The categories that are remembered near the camera.
        homes: The context of each category to which a person gave a home.
    """

    memory_id: str = ""
    nearby: frozenset[int] = frozenset()
    homes: Mapping[int, int] = field(default_factory=dict)
