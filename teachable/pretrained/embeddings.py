"""Which crop the models should embed next, and what follows from each embedding."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from object_views import Crop
from teachable.errors import RequestError
from teachable.memory.database import Database
from teachable.memory.map_embeddings import MapEmbeddings
from teachable.pretrained.object_embeddings import Look, ObjectEmbeddings
from teachable.recognition.followed_objects import FollowedObjects
from teachable.recognition.matcher import Matcher
from teachable.recognition.targets import Targets
from teachable_models.rendering import crop_of

_LESSONS_AT_ONCE = 32  # Each change to the lessons costs a new fit of the metric.
_RECENT_OBJECTS = 200  # An object may have left sight before both its embedding and its map entry are known.


class Job(NamedTuple):
    """A crop to embed: of the object `key` if there is a `look`, or else of the stored view `key`."""

    crop: Crop
    key: int
    look: Look | None = None


class Embeddings:
    """The recognizer's side of the models. A caller takes a job, and brings its result whenever it can."""

    def __init__(
        self, matcher: Matcher, followed: FollowedObjects, targets: Targets, database: Database
    ) -> None:
        self._matcher, self._followed, self._targets = matcher, followed, targets
        self.of_lessons = matcher.embeddings
        self.in_sight = ObjectEmbeddings()
        self.on_map = MapEmbeddings(database)
        self._lessons_turn = False
        self._new_lessons: list[int] = []
        self._entry_ids: dict[int, int] = {}
        self._unlinked: dict[int, np.ndarray] = {}

    @property
    def model_id(self) -> str:
        return self.of_lessons.model_id

    def use_models(self, model_id: str) -> None:
        """Begin to use other weights. The recognizer's `work` takes the lessons over to them."""
        if model_id != self.model_id:
            self.of_lessons.use_models(model_id)
            self.in_sight.clear()
            self._unlinked = {}

    def next_job(self) -> Job | None:
        """Objects and lessons take turns, so that neither a moving camera nor a large memory has all."""
        self._lessons_turn = not self._lessons_turn
        job = self._lesson_job() if self._lessons_turn else None
        if job is None and (object_id := self.in_sight.next_due()):
            with suppress(RequestError):  # The frame has gone stale.
                job = self.object_job(object_id)
        return job or self._lesson_job()

    def object_job(self, object_id: int) -> Job | None:
        crop = crop_of(self._targets.in_sight(object_id, ()).view)
        return Job(crop, object_id, self.in_sight.look(object_id)) if crop else None

    def finish(self, job: Job, embedding: np.ndarray) -> None:
        if job.look is None:
            self.of_lessons.put(job.key, embedding)
            self._new_lessons.append(job.key)
            if len(self._new_lessons) >= _LESSONS_AT_ONCE or not self.of_lessons.backlog:
                self._use_new_lessons()
            return
        if self.in_sight.lacks(job.key):
            self._followed.outdate(job.key)
        self.in_sight.put(job.key, job.look, embedding)
        self._unlinked[job.key] = embedding
        self.link({})

    def link(self, entry_ids: Mapping[int, int]) -> None:
        """Take in which entry of the object map each object in sight is."""
        for key, embedding in self.in_sight.all().items():
            if key in entry_ids and entry_ids[key] != self._entry_ids.get(key):
                self._unlinked[key] = embedding
        self._entry_ids.update(entry_ids)
        for key in self._unlinked.keys() & self._entry_ids.keys():
            self.on_map.put(self.model_id, self._entry_ids[key], self._unlinked.pop(key))
        self._entry_ids = dict(list(self._entry_ids.items())[-_RECENT_OBJECTS:])
        self._unlinked = dict(list(self._unlinked.items())[-_RECENT_OBJECTS:])

    def _lesson_job(self) -> Job | None:
        if missing := self.of_lessons.next_missing():
            return Job(missing[1], missing[0])
        self._use_new_lessons()
        return None

    def _use_new_lessons(self) -> None:
        if view_ids := self._new_lessons:
            self._new_lessons = []
            self._matcher.update(view_ids)
            self._followed.note_change(())
            self.of_lessons.save()
