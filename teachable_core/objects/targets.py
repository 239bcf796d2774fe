"""Which view a request means."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from copy import deepcopy
from typing import NamedTuple

from object_views import View
from object_views.cameras import CameraClock
from teachable_core.config.limits import check_request_points
from teachable_core.config.settings import NodeSettings
from teachable_core.errors import ErrorCode, RequestError
from teachable_core.memory.records import Place
from teachable_core.memory.views import rounded
from teachable_core.seeing.sight import ObjectsInSight

_MOST_ASKED = 2000  # Bounds the memory that a flood of questions takes: 150 MB, and their crops.


class Target(NamedTuple):
    """What a request is about. `object_id` is 0 for a view of no followed object."""

    view: View
    view_id: int
    object_id: int = 0
    place: Place | None = None


class Targets:
    """Keeps what is in sight, what a person has chosen, and what was asked about lately.

    Attributes:
        sight_timeout: Nothing is in sight once no frame has come for this many seconds.
        correct_timeout: For this many, an answer can be corrected.
    """

    def __init__(self, id_of: Callable[[View], int], clock: Callable[[], float]) -> None:
        self.sight_timeout, self.correct_timeout = math.inf, NodeSettings.correct_timeout_s
        self._id_of, self._clock = id_of, clock
        self.cameras = CameraClock()
        self._sights: dict[str, tuple[ObjectsInSight, float]] = {}
        self._choice = 0
        self._asked: dict[int, tuple[float, Target, str]] = {}

    def see(self, sight: ObjectsInSight) -> None:
        self.cameras.tick(sight.camera, sight.stamp)
        self._sights[sight.camera] = sight, self._clock()
        self._sights = {camera: self._sights[camera] for camera in self.cameras.running}

    @property
    def views(self) -> dict[int, View]:
        """Of the last frame of each camera."""
        return {key: view for sight, _ in self._sights.values() for key, view in sight.views.items()}

    def fresh_sights(self) -> list[ObjectsInSight]:
        """Return the last frame of each camera that is running, by their numbers."""
        ages = [(sight, self._clock() - seen_at) for sight, seen_at in self._sights.values()]
        if fresh := [sight for sight, age in ages if age <= self.sight_timeout]:
            return sorted(fresh, key=lambda sight: sight.camera_number)
        since = f"for {min(age for _, age in ages):.0f} s" if ages else "yet"
        raise RequestError(
            ErrorCode.STALE_INPUT, f"No frame has come {since}. Check the camera, or give a cloud."
        )

    def fresh_sight(self, object_id: int = 0, camera: str | None = None) -> ObjectsInSight:
        """Return the last frame of a given camera, or of the one that sees an object, or of the first."""
        if not (sights := [one for one in self.fresh_sights() if camera in (None, one.camera)]):
            raise RequestError(ErrorCode.STALE_INPUT, f"The camera {camera!r} has stopped. Check it.")
        return next((one for one in sights if object_id in one.views), sights[0])

    def choose(self, object_id: int) -> None:
        """Let every request without an id mean this object, until another is chosen. 0 ends the choice."""
        self._choice = object_id

    def given(self, view: View, seen_as: int = 0) -> Target:
        check_request_points(len(view))
        view = view.thinned()
        return Target(view, self._id_of(view), seen_as)

    def in_sight(self, object_id: int, ignored: Collection[int]) -> Target:
        """Return an object of the last frame. 0 means the chosen one, or else the one that is shown."""
        sight = self.fresh_sight(object_id or self._choice)
        if not object_id and self._choice and self._choice not in sight.views:
            raise RequestError(
                ErrorCode.NO_OBJECT,
                "The object that was clicked is not in sight. Click another, give an object_id, or click "
                "where there is nothing to mean what is held up again.",
            )
        object_id = sight.resolve_target(object_id or self._choice, ignored)
        return Target(sight.views[object_id], self._id_of(sight.views[object_id]), object_id)

    def note_answer(self, target: Target, label: str) -> None:
        self._asked.pop(target.view_id, None)
        kept = target._replace(view=deepcopy(rounded(target.view)))  # The caller may refill its arrays.
        self._asked[target.view_id] = self._clock(), kept, label
        self._expire_answers()

    def answered(self, view_id: int) -> tuple[Target, str] | None:
        """Return a view that was asked about lately, and the label that it was given."""
        self._expire_answers()
        return self._asked[view_id][1:] if view_id in self._asked else None

    def _expire_answers(self) -> None:
        for view_id, (asked_at, _, _) in list(self._asked.items()):
            if self._clock() - asked_at <= self.correct_timeout and len(self._asked) <= _MOST_ASKED:
                break
            del self._asked[view_id]
