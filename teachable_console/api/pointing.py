"""Choosing a thing in a picture that a browser shows, and teaching it: from that view, or from all sides."""

from __future__ import annotations

import base64
import itertools
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from codebook_learner import Alternative
from object_views import View, ViewSettings, cut_out, find_target
from teachable_console.api.lessons import Lessons, Reply, guesses, outcome
from teachable_console.feed import Feed
from teachable_console.pictures import Snapshot, thumbnail
from teachable_console.robot import Robot
from teachable_core.config.limits import clean_label
from teachable_core.errors import ErrorCode, RequestError, refusing
from teachable_core.objects.collector import MAX_VIEWS, ViewCollector
from teachable_core.seeing.sight import ObjectsInSight

_KEPT_PICKS = 64
_ids = itertools.count(1)
SECONDS = 20.0
_PERIOD = 0.1


@dataclass(eq=False)
class Pick:
    """A thing as the person saw it.

    Attributes:
        object_id: 0 if the robot does not follow it.
        label: What the robot called it, or what it has been taught as since.
    """

    object_id: int
    view: View
    stamp: float
    label: str = ""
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
        if object_id and object_id not in snapshot.sight.views:
            raise RequestError(ErrorCode.UNKNOWN_ID, f"Object {object_id} is not in that picture.")
        if object_id:
            view = snapshot.sight.views[object_id]
        else:
            object_id, view = self._pointed_at(snapshot, snapshot.picture.pointer(pixel, box))
        answer = self._robot.ask(view := view.thinned())
        seen = next((item for item in snapshot.objects if item.id == object_id), None)
        picked = Pick(object_id, view, snapshot.sight.stamp, (seen or answer).label)
        self._picks.appendleft(picked)
        ranked = answer.ranked
        if seen and seen.best_guess:  # The name in the picture, which also draws on earlier frames, leads.
            others = [other for other in ranked if other.label != seen.best_guess]
            ranked = [Alternative(seen.best_guess, seen.confidence), *others]
        return {
            "id": picked.id,
            "outline": snapshot.picture.outline(view),
            "picture": "data:image/webp;base64," + base64.b64encode(thumbnail(view)).decode(),
            "label": picked.label,
            "guesses": guesses(ranked),
            "truncated": bool(view.truncated),
            "followed": bool(object_id),
        }

    def teach(self, pick_id: int, label: str, ignore: bool = False) -> Reply:
        """Another name than the one that it had is a correction."""
        picked = self.picked(pick_id)
        if ignore or picked.label in ("", label):
            reply = self._lessons.teach(label, [picked.view], ignore, picked.object_id)
        else:
            reply = self._lessons.store(
                lambda: self._robot.correct(label, picked.view, seen_as=picked.object_id)
            )
        picked.label = label
        return reply

    def picked(self, pick_id: int) -> Pick:
        for picked in list(self._picks):
            if picked.id == pick_id:
                return picked
        raise RequestError(ErrorCode.UNKNOWN_ID, "That choice is too old. Point at the thing again.")

    def _pointed_at(self, snapshot: Snapshot, pointer: dict[str, list[float]]) -> tuple[int, View]:
        """The robot cuts a new thing out, and follows it, unless it has moved on from the snapshot."""
        frame, newest = snapshot.frame, self._feed.newest
        with refusing():
            if object_id := find_target(frame, snapshot.sight.views, **pointer):
                return object_id, snapshot.sight.views[object_id]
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


class Collecting:
    """One thing at a time. Every browser sees the progress, and any may end it."""

    def __init__(self, feed: Feed, lessons: Lessons, pointing: Pointing) -> None:
        self._feed, self._lessons, self._pointing = feed, lessons, pointing
        self._busy, self._stopped = threading.Lock(), threading.Event()
        self._store = True
        self.calls = self.collect, self.stop_collecting

    def collect(self, pick_id: int, label: str) -> Reply:
        """Reply once the time is up, or `stop_collecting` is called."""
        picked, label = self._pointing.picked(pick_id), clean_label(label)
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
        return self._lessons.teach(label, collector.result(), seen_as=collector.object_id)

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
