"""What is in sight, and which of it a request means."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from object_views import Frame, Surface, View
from teachable_core.errors import ErrorCode, RequestError

_NEAR_TIE = math.radians(2)


@dataclass(frozen=True)
class ObjectsInSight:
    """The objects of one frame, by their ids.

    Attributes:
        views: Thinned, as they are sent, matched and stored.
        full_views: The same at the camera's resolution, where the frame itself is at hand.
        why_empty: Tells the cause and the remedy if there are no views. That takes as long as several frames.
        coarse: The frame with a few hundred of its points.
        surfaces: As far as this frame shows them, without ids.
    """

    stamp: float
    views: Mapping[int, View]
    full_views: Mapping[int, View] = field(default_factory=dict)
    coarse: Frame = field(default_factory=lambda: Frame(np.zeros((0, 3))))
    why_empty: Callable[[], str] = lambda: "Put one on a surface in front of the camera, or hold it up."
    surfaces: Sequence[Surface] = ()
    camera: str = ""
    camera_number: int = 0

    def explain_empty(self) -> str:
        """Tell why no object is reported."""
        return "All that is found is to be ignored." if self.views else self.why_empty()

    def resolve_target(self, object_id: int, ignored: Collection[int] = ()) -> int:
        """Return `object_id`, or for 0 the object that is held up, or else the one nearest the centre."""
        if object_id:
            if object_id not in self.views:
                raise RequestError(
                    ErrorCode.UNKNOWN_ID,
                    f"Object {object_id} is not in sight. The ids in sight are {sorted(self.views)}.",
                )
            return object_id
        views = {key: view for key, view in self.views.items() if key not in ignored}
        if not views:
            raise RequestError(ErrorCode.NO_OBJECT, f"No object is in sight. {self.explain_empty()}")
        held = {key: view for key, view in views.items() if not view.supported}
        angles = {key: view.off_axis for key, view in (held or views).items()}
        nearest = sorted(key for key, angle in angles.items() if angle < min(angles.values()) + _NEAR_TIE)
        if len(nearest) > 1:
            raise RequestError(
                ErrorCode.AMBIGUOUS,
                f"Objects {nearest} are equally near the centre. Give an object_id, or hold one up.",
            )
        return nearest[0]
