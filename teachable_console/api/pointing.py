"""Choosing a thing in a picture that a browser shows, and teaching it: from that view, or from all sides."""

from __future__ import annotations

import base64
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from codebook_learner import Alternative
from object_views import View, ViewSettings, cut_out, find_target
from teachable_console.api.history import Reply, outcome
from teachable_console.api.lessons import Lessons, guesses
from teachable_console.feed import Feed
from teachable_console.pictures import FramePicture, Snapshot, new_id, thumbnail
from teachable_console.robot import Robot
from teachable_core.config.limits import clean_label
from teachable_core.errors import ErrorCode, RequestError, refusing
from teachable_core.objects.collector import MAX_VIEWS, ViewCollector
from teachable_core.results import RecognizedObject
from teachable_core.seeing.sight import ObjectsInSight

_KEPT_PICKS = 32
SECONDS = 20.0
_PERIOD = 0.1


@dataclass(eq=False)
class Pick:
    """A thing as the person saw it.

    Attributes:
        object_id: 0 if the robot does not follow it.
        pointed: For a thing that was cut out, where: the robot follows it only once it is taught.
    """

    object_id: int
    view: View
    stamp: float
    pointed: tuple[FramePicture, dict[str, list[float]]] | None = None
    id: int = field(default_factory=new_id)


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
        if object_id and object_id not in snapshot.sight.views:
            raise RequestError(ErrorCode.UNKNOWN_ID, f"Object {object_id} is not in that picture.")
        if object_id:
            picked = Pick(object_id, snapshot.sight.views[object_id].thinned(), snapshot.sight.stamp)
        else:
            picked = self._pointed_at(snapshot, snapshot.picture.pointer(pixel, box))
        answer = self._robot.ask(view := picked.view)
        seen = next((item for item in snapshot.objects if item.id == picked.object_id), None)
        self._picks.appendleft(picked)
        ranked = answer.ranked
        if seen and seen.best_guess:  # The name in the picture, which also draws on earlier frames, leads.
            others = [other for other in ranked if other.label != seen.best_guess]
            ranked = [Alternative(seen.best_guess, seen.confidence), *others]
        return {
            "id": picked.id,
            "outline": snapshot.picture.outline(view),
            "picture": "data:image/webp;base64," + base64.b64encode(thumbnail(view)).decode(),
            "label": (label := (seen or answer).label),
            "lessons": answer.lesson_ids if label == answer.best_guess else [],
            "guesses": guesses(ranked),
            "truncated": bool(view.truncated),
            "followed": bool(picked.object_id or picked.pointed),
        }

    def teach(
        self,
        pick_id: int,
        label: str,
        ignore: bool = False,
        offered: bool = False,
        instead_of: str = "",
        mistake: bool = False,
    ) -> Reply:
        picked = self.followed(pick_id)
        return self._lessons.teach(
            [picked.view], picked.object_id, label, ignore, offered, instead_of, mistake
        )

    def picked(self, pick_id: int) -> Pick:
        for picked in list(self._picks):
            if picked.id == pick_id:
                return picked
        raise RequestError(ErrorCode.STALE_INPUT, "That choice is too old. Point at the thing again.")

    def followed(self, pick_id: int) -> Pick:
        """As `picked`, but have the robot follow a thing that was cut out, unless it has moved on."""
        picked = self.picked(pick_id)
        if picked.pointed and (item := self._robots_pick(*picked.pointed, dry_run=False)):
            picked.object_id, picked.pointed = item.id, None
        return picked

    def _pointed_at(self, snapshot: Snapshot, pointer: dict[str, list[float]]) -> Pick:
        frame, views, stamp = snapshot.frame, snapshot.sight.views, snapshot.sight.stamp
        with refusing():
            if object_id := find_target(frame, views, **pointer):
                return Pick(object_id, views[object_id].thinned(), stamp)
        if item := self._robots_pick(snapshot.picture, pointer, dry_run=True):
            return Pick(item.id, item.view.thinned(), stamp, None if item.id else (snapshot.picture, pointer))
        if (view := cut_out(frame, self._settings, **pointer)) is None:
            remedy = "Point at a thing, or draw a box round it."
            raise RequestError(ErrorCode.NO_OBJECT, f"Nothing can be cut out there. {remedy}")
        return Pick(0, view.thinned(), stamp)

    def _robots_pick(
        self, picture: FramePicture, pointer: dict[str, list[float]], dry_run: bool
    ) -> RecognizedObject | None:
        """The robot may have SAM, but only its newest frame."""
        if not ((newest := self._feed.newest) and newest.picture.shows_the_same(picture)):
            return None
        try:
            item = self._robot.pick(**pointer, dry_run=dry_run)
        except RequestError as error:
            if error.code is ErrorCode.STALE_INPUT or not dry_run:
                return None
            raise
        return item if picture.holds(item.view) else None  # Another frame may have come meanwhile.


class Collecting:
    """One thing at a time. Every browser sees the progress, and any may end it."""

    def __init__(self, feed: Feed, lessons: Lessons, pointing: Pointing) -> None:
        self._feed, self._lessons, self._pointing = feed, lessons, pointing
        self._busy, self._stopped = threading.Lock(), threading.Event()
        self._store = True
        self.calls = self.collect, self.stop_collecting

    def collect(self, pick_id: int, label: str, instead_of: str = "", mistake: bool = False) -> Reply:
        """Reply once the time is up, or `stop_collecting` is called."""
        picked, label = self._pointing.followed(pick_id), clean_label(label)
        if not self._busy.acquire(blocking=False):
            raise RequestError(ErrorCode.LIMIT, "Another thing is being taught. Wait for that to end.")
        try:
            self._store = True
            self._stopped.clear()
            collector = self._follow(picked, label)
        finally:
            self._feed.set("collecting", None)
            self._busy.release()
        if not self._store:
            return outcome("Cancelled. Nothing was stored.")
        return self._lessons.teach(
            collector.result(), collector.object_id, label, instead_of=instead_of, mistake=mistake
        )

    def stop_collecting(self, store: bool) -> Reply:
        self._store = store
        self._stopped.set()
        return {}

    def _follow(self, picked: Pick, label: str) -> ViewCollector:
        collector, start = ViewCollector(picked.object_id), time.monotonic()
        collector.add(ObjectsInSight(picked.stamp, {picked.object_id: picked.view}))
        while (progress := (time.monotonic() - start) / SECONDS) < 1 and len(collector.views) < MAX_VIEWS:
            if newest := self._feed.newest:
                collector.add(newest.sight)
            state = {"label": label, "object_id": collector.object_id, "hint": collector.hint}
            self._feed.set("collecting", {**state, "progress": progress, "kept": len(collector.views)})
            if self._stopped.wait(_PERIOD):
                break
        return collector
