"""Teaching a chosen thing from all sides."""

from __future__ import annotations

import threading
import time

from teachable.errors import ErrorCode, RequestError
from teachable.memory.labels import clean_label
from teachable.recognition.view_collector import MAX_VIEWS, ViewCollector
from teachable_console.api.lessons import Lessons
from teachable_console.api.pointing import Pick, Pointing
from teachable_console.api.replies import Reply, outcome
from teachable_console.feed import Feed

SECONDS = 20.0
_PERIOD = 0.1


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
        return self._lessons.teach(label, collector.result())

    def stop_collecting(self, store: bool) -> Reply:
        self._store = store
        self._stopped.set()
        return {}

    def _follow(self, picked: Pick, label: str) -> ViewCollector:
        collector, start, last = ViewCollector(picked.object_id), time.monotonic(), None
        collector.add({picked.object_id: picked.view}, picked.stamp)
        while (progress := (time.monotonic() - start) / SECONDS) < 1 and len(collector.views) < MAX_VIEWS:
            if (newest := self._feed.newest) and newest is not last:
                collector.add({key: view.thinned() for key, view in newest.views.items()}, newest.stamp)
                last = newest
            state = {"label": label, "object_id": collector.object_id, "hint": collector.hint}
            self._feed.set("collecting", {**state, "progress": progress, "kept": len(collector.views)})
            if self._stopped.wait(_PERIOD):
                break
        return collector
