"""Choosing a thing in a picture that a browser shows, and naming it."""

from __future__ import annotations

import base64
import itertools
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from object_views import View, ViewSettings, cut_out, find_target
from teachable.errors import ErrorCode, RequestError, refusing
from teachable.recognition.view_identity import same_but_for_noise
from teachable.results import LabelProbability
from teachable_console.api.lessons import Lessons
from teachable_console.api.replies import Reply, guesses
from teachable_console.feed import Feed
from teachable_console.pictures import thumbnail
from teachable_console.robot import Robot
from teachable_console.snapshot import Snapshot

_KEPT_PICKS = 64
_ids = itertools.count(1)


@dataclass(eq=False)
class Pick:
    """A thing as the person saw it.

    Attributes:
        object_id: 0 if the robot does not follow it.
        view_id: Of its lesson, once it is taught.
    """

    object_id: int
    view: View
    stamp: float
    view_id: int = 0
    id: int = field(default_factory=lambda: next(_ids))


class Pointing:
    """`shown` finds a snapshot that a browser may be showing, by its id."""

    def __init__(
        self,
        robot: Robot,
        feed: Feed,
        lessons: Lessons,
        shown: Callable[[int], Snapshot | None],
        settings: ViewSettings,
    ) -> None:
        self._robot, self._feed, self._lessons = robot, feed, lessons
        self._shown, self._settings = shown, settings
        self._picks: deque[Pick] = deque(maxlen=_KEPT_PICKS)
        self.calls = self.pick, self.teach

    def pick(
        self,
        picture_id: int,
        object_id: int = 0,
        pixel: tuple[float, float] | None = None,
        box: tuple[float, float, float, float] | None = None,
    ) -> Reply:
        if (snapshot := self._shown(picture_id)) is None:
            raise RequestError(ErrorCode.STALE_INPUT, "That picture is gone. Point again.")
        if sum(map(bool, (object_id, pixel, box))) != 1:
            raise RequestError(ErrorCode.INVALID, "Give one of object_id, pixel and box.")
        if object_id and object_id not in snapshot.views:
            raise RequestError(ErrorCode.UNKNOWN_ID, f"Object {object_id} is not in that picture.")
        if object_id:
            view = snapshot.views[object_id]
        else:
            object_id, view = self._pointed_at(snapshot, snapshot.picture.pointer(pixel, box))
        picked, answer = Pick(object_id, view.thinned(), snapshot.stamp), self._robot.ask(view)
        self._picks.appendleft(picked)
        seen = next((item for item in snapshot.objects if item.id == object_id), None)
        ranked = list(answer.alternatives)
        if seen and seen.best_guess:  # The name in the picture, which also draws on earlier frames, leads.
            others = [other for other in ranked if other.label != seen.best_guess]
            ranked = [LabelProbability(seen.best_guess, seen.confidence), *others]
        return {
            "id": picked.id,
            "outline": snapshot.picture.outline(view),
            "picture": "data:image/webp;base64," + base64.b64encode(thumbnail(view)).decode(),
            "label": (seen or answer).label,
            "guesses": guesses(ranked),
            "truncated": bool(view.truncated),
            "followed": bool(object_id),
        }

    def teach(self, pick_id: int, label: str, ignore: bool = False) -> Reply:
        picked, outcome = self.picked(pick_id), None
        if not ignore and (view_id := self._earlier_lesson(picked)):
            with suppress(RequestError):  # It has been deleted since.
                self._robot.get_view(view_id)
                outcome = self._lessons.move(view_id, label)
        outcome = outcome or self._lessons.teach(label, [picked.view], ignore)
        picked.view_id = outcome["view_id"]
        return outcome

    def picked(self, pick_id: int) -> Pick:
        for picked in list(self._picks):
            if picked.id == pick_id:
                return picked
        raise RequestError(ErrorCode.UNKNOWN_ID, "That choice is too old. Point at the thing again.")

    def _pointed_at(self, snapshot: Snapshot, pointer: dict[str, list[float]]) -> tuple[int, View]:
        """The robot cuts a new thing out, and follows it, unless it has moved on from the snapshot."""
        frame, newest = snapshot.frame, self._feed.newest
        with refusing():
            if object_id := find_target(frame, snapshot.views, **pointer):
                return object_id, snapshot.views[object_id]
        if newest and newest.picture.shows_the_same(snapshot.picture):
            try:
                item = self._robot.pick(**pointer)
            except RequestError as error:
                if error.code is not ErrorCode.STALE_INPUT:
                    raise
            else:
                self._feed.note_lessons()  # A paused player then looks again.
                if snapshot.picture.holds(item.view):  # Another frame may have come meanwhile.
                    return item.id, item.view
        if (view := cut_out(frame, self._settings, **pointer)) is None:
            remedy = "Point at a thing, or draw a box round it."
            raise RequestError(ErrorCode.NO_OBJECT, f"Nothing can be cut out there. {remedy}")
        return 0, view

    def _earlier_lesson(self, picked: Pick) -> int:
        """Find the last lesson on the same thing, if that has not moved: a new name then corrects it."""
        for other in list(self._picks):
            if other.view_id and (other is picked or other.object_id == picked.object_id != 0):
                return other.view_id if same_but_for_noise(picked.view, other.view) else 0
        return 0
