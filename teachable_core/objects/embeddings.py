"""What the recognizer asks of the pretrained models, and does with their answers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from context_learner.results import LabelProbability
from object_views import Crop, View
from teachable_core.config.limits import checked_text
from teachable_core.errors import ErrorCode, RequestError
from teachable_core.memory.caches import MapEmbeddings
from teachable_core.memory.database import Database
from teachable_core.models import ModelClient
from teachable_core.objects.followed import FollowedObjects
from teachable_core.objects.matcher import Matcher
from teachable_core.objects.targets import Targets
from teachable_core.progress import progress
from teachable_core.seeing.comparing import ViewFingerprint
from teachable_core.seeing.sight import ObjectsInSight
from teachable_models.pictures import crop_of

_LESSONS_AT_ONCE = 32  # Each change to the lessons costs a new fit of the metric.
_RECENT_OBJECTS = 200  # An object may have left sight before both its embedding and its map entry are known.
RENEW_S = 1.0
"""An object that keeps changing is embedded at most this often, by the frames' stamps."""
TRUST_S = 5.0
"""For this long after it was made, an embedding counts for an object that has changed."""


class Embeddings:
    """The recognizer's side of the models. They get one crop at a time, so no request queues behind many."""

    def __init__(
        self,
        models: ModelClient,
        matcher: Matcher,
        followed: FollowedObjects,
        targets: Targets,
        database: Database,
    ) -> None:
        self._models, self._matcher, self._followed, self._targets = models, matcher, followed, targets
        self.of_lessons = matcher.embeddings
        self.in_sight = ObjectEmbeddings()
        self.on_map = MapEmbeddings(database)
        self._new_lessons: list[int] = []
        self._entry_ids: dict[int, int] = {}
        self._unlinked: dict[int, np.ndarray] = {}

    async def catch_up(self) -> bool:
        """Embed every lesson and object that needs it. False if there was none.

        The two take turns, so that neither a moving camera nor a large memory has the models to itself.
        """
        self._follow_models()
        worked, backlog = False, self.of_lessons.backlog
        turns = (
            count() if backlog <= _LESSONS_AT_ONCE else progress(count(), "Embedding the lessons", backlog)
        )
        for _ in turns if self._models.id else ():
            if not (await self._embed_lesson()) | (await self._embed_object(self.in_sight.next_due())):
                break
            worked = True
        return worked

    async def of_view(self, view: View | None) -> np.ndarray | None:
        """None without a view in colour, and if the models are off or do not answer."""
        if view is not None and self._models.id and (crop := crop_of(self._targets.given(view).view)):
            with suppress(RequestError):
                return await self._embed(crop)
        return None

    async def suggest(self, view: View) -> list[LabelProbability]:
        if (crop := crop_of(view)) is None:
            raise RequestError(
                ErrorCode.INVALID, "The models need a picture, and this object has no colours."
            )
        size = float(view.box.size.max()) if view.box and not view.truncated else 0.0
        names = await self._models.call("suggest", embedding=await self._embed(crop), size=size)
        return [LabelProbability(*pair) for pair in names]

    async def search(self, text: str, things: Callable[[], Sequence[Any]], on_map: bool) -> list[Any]:
        """Return those that fit a description, of the objects in sight or of the map's entries."""
        self._models.check()
        self._follow_models()
        text = checked_text(text)
        for key in () if on_map else [key for sight in self._targets.fresh_sights() for key in sight.views]:
            await self._embed_object(key if self.in_sight.lacks(key) else None)
        known = self.on_map.all(self.of_lessons.model_id) if on_map else self.in_sight.all()
        found = [thing for thing in things() if thing.id in known]
        rows = await self._models.call("match", text=text, embeddings=np.array([known[t.id] for t in found]))
        return [found[row] for row in rows]

    def link(self, entry_ids: Mapping[int, int]) -> None:
        """Take in which entry of the object map each object in sight is."""
        for key, embedding in self.in_sight.all().items():
            if key in entry_ids and entry_ids[key] != self._entry_ids.get(key):
                self._unlinked[key] = embedding
        self._entry_ids.update(entry_ids)
        for key in self._unlinked.keys() & self._entry_ids.keys():
            self.on_map.put(self.of_lessons.model_id, self._entry_ids[key], self._unlinked.pop(key))
        self._entry_ids = dict(list(self._entry_ids.items())[-_RECENT_OBJECTS:])
        self._unlinked = dict(list(self._unlinked.items())[-_RECENT_OBJECTS:])

    def _follow_models(self) -> None:
        """Take up new weights. The recognizer's `work` takes the lessons over to them."""
        if self._models.id not in ("", self.of_lessons.model_id):
            self.of_lessons.use_models(self._models.id)
            self.in_sight.clear()
            self._unlinked = {}

    async def _embed(self, crop: Crop) -> np.ndarray:
        self._follow_models()
        model_id, embedding = self._models.id, await self._models.call("embed", crop=crop)
        if model_id != self.of_lessons.model_id:
            raise RequestError(ErrorCode.INACTIVE, "The models have just changed their weights. Ask again.")
        return embedding

    async def _embed_object(self, object_id: int | None) -> bool:
        crop = None
        with suppress(RequestError):  # The frame has gone stale.
            crop = crop_of(self._targets.in_sight(object_id, ()).view) if object_id else None
        if not (object_id and crop):
            return False
        look, embedding = self.in_sight.look(object_id), await self._embed(crop)
        if self.in_sight.lacks(object_id):
            self._followed.outdate(object_id)
        self.in_sight.put(object_id, look, embedding)
        self._unlinked[object_id] = embedding
        self.link({})
        return True

    async def _embed_lesson(self) -> bool:
        if missing := self.of_lessons.next_missing():
            self.of_lessons.put(missing[0], await self._embed(missing[1]))
            self._new_lessons.append(missing[0])
        if self._new_lessons and (len(self._new_lessons) >= _LESSONS_AT_ONCE or not self.of_lessons.backlog):
            view_ids, self._new_lessons = self._new_lessons, []
            self._matcher.update(view_ids)
            self._followed.note_change(())
            self.of_lessons.save()
        return bool(missing)


class Look(NamedTuple):
    """How an object looked when its crop was taken."""

    fingerprint: ViewFingerprint
    stamp: float


class ObjectEmbeddings:
    """Keeps each object's last embedding, and knows which objects need a new one."""

    def __init__(self) -> None:
        self._sight = ObjectsInSight(0.0, {})
        self._embedded: dict[int, tuple[Look, np.ndarray]] = {}

    def see(self, sight: ObjectsInSight) -> None:
        self._sight = sight
        self._embedded = {key: item for key, item in self._embedded.items() if key in sight.views}

    def clear(self) -> None:
        self._embedded = {}

    def look(self, object_id: int) -> Look:
        return Look(ViewFingerprint.of(self._sight.views[object_id]), self._sight.stamp)

    def put(self, object_id: int, look: Look, embedding: np.ndarray) -> None:
        if object_id in self._sight.views:
            self._embedded.pop(object_id, None)
            self._embedded[object_id] = look, embedding

    def current(self, object_id: int) -> np.ndarray | None:
        """Return an object's embedding, unless the object has changed and that is old."""
        if object_id not in self._embedded or self._is_outdated(object_id, TRUST_S):
            return None
        return self._embedded[object_id][1]

    def lacks(self, object_id: int) -> bool:
        """Tell whether an object is in sight without an embedding that counts."""
        return object_id in self._sight.views and self.current(object_id) is None

    def all(self) -> dict[int, np.ndarray]:
        return {key: embedding for key, (_, embedding) in self._embedded.items()}

    def next_due(self) -> int | None:
        """Return a new object if there is one, and else the changed one that has waited longest."""
        views = self._sight.views
        for key in [*(key for key in views if key not in self._embedded), *self._embedded]:
            if views[key].colors is not None and (
                key not in self._embedded or self._is_outdated(key, RENEW_S)
            ):
                return key
        return None

    def _is_outdated(self, object_id: int, patience: float) -> bool:
        look = self._embedded[object_id][0]
        recent = 0 < self._sight.stamp - look.stamp < patience
        return not recent and self.look(object_id).fingerprint.differs_from(look.fingerprint)
