"""Matching views against the lessons on disk."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np

from codebook_learner import ObjectSettings
from codebook_learner.classifier.decision import Evidence
from codebook_learner.classifier.swapping import EncodedLesson, SwappingMatcher
from codebook_learner.codebook.encoder import Encoder, check_cues
from codebook_learner.codebook.mixture import Codebook
from codebook_learner.codebook.online import CodebookLearner
from object_views import Crop, View
from teachable_core.errors import ErrorCode, RequestError, StorageError, refusing
from teachable_core.memory.caches import EncodingCache
from teachable_core.memory.lessons import StoredLessons
from teachable_core.memory.schema import IGNORED
from teachable_core.memory.views import rounded
from teachable_core.objects.watching import SelfTaughtViews
from teachable_core.objects.words import codebook_arrays, codebook_from, load_words
from teachable_core.progress import progress
from teachable_models.models import ASPECTS
from teachable_models.pictures import crop_of

_FOUNDING_LESSONS = 50  # Of a memory that has lessons but no codebook, as after a change of features.
_PROJECTED = 192  # Numbers kept of each aspect. More recognise no better, and slow each lesson down.


class Matcher(SwappingMatcher):
    """Keeps its codebook and encodings beside the lessons.

    Until a codebook is offered, it grows a provisional one from the lessons, so teaching never has to wait.
    """

    def __init__(self, store: StoredLessons, settings: ObjectSettings, seed: int, model_id: str = "") -> None:
        self._store = store
        self.self_taught = SelfTaughtViews(store)
        self.embeddings = LessonEmbeddings(store, self.self_taught)
        self.embeddings.use_models(model_id)
        self._cache = EncodingCache(store.database)
        self._state_name = f"codebook/{settings.method}"
        self._provisional: CodebookLearner | None = None
        self._saved = load_words(
            store.database, self._state_name, lambda a: codebook_from(a, settings.method)
        )
        if not (self._saved and self._saved.size):
            self._provisional = CodebookLearner(settings, seed)
            for lesson in islice(store.lessons(), _FOUNDING_LESSONS):
                self._provisional.observe(lesson.view, taught=True)
        first = self._provisional.codebook if self._provisional else self._saved
        super().__init__(first or Codebook({}), settings)
        for _ in progress(range(len(self._current.waiting)), "Loading the lessons"):
            self._current.encode(self._encoded, 1)
        self.save()

    def match(self, view: View, view_id: int = 0, embedding: np.ndarray | None = None) -> Evidence:
        """Compare a view with the lessons. A stored one counts as it was taught, with its layout."""
        encoder, lesson = self._current.encoder, None
        with suppress(StorageError):  # Recognition goes on with what is in memory.
            self.update()
            lesson = self._encoded(view_id, encoder)
        if lesson:
            return self._finished(self._current.categories.match(lesson.encoding))
        encoding = encoder.encode(rounded(view))
        if isinstance(encoder, EmbeddingEncoder):
            encoding = encoder.completed(encoding, embedding if self._has_newest_models() else None)
        return self._finished(self._match(view, encoding))

    def match_with_others(self, view_id: int) -> Evidence:
        """Compare a stored view with all lessons but itself."""
        return self._finished(self._current.categories.match_with_others(view_id))

    def is_overruled(self, view_id: int, *, or_tied: bool) -> bool:
        return self._current.categories.is_overruled(view_id, or_tied=or_tied)

    def prepare(self, view: View, view_id: int) -> Evidence:
        """Encode and match a lesson before it is stored, so that one which cannot be encoded never is."""
        encoder = self._current.encoder
        encoding = encoder.encode(rounded(view))
        self._cache.put(view_id, encoder.id, encoding)
        if isinstance(encoder, EmbeddingEncoder):
            encoding = encoder.completed(encoding, None)
        return self._finished(self._current.categories.match(encoding))

    def offer(self, codebook: Codebook) -> None:
        with refusing("Give codebook_node the same objects.* settings: "):
            check_cues(codebook, self.settings.method)
        if not codebook.size:
            raise RequestError(
                ErrorCode.INVALID, "A codebook without words was ignored. Check its publisher."
            )
        self._provisional = None
        super().offer(codebook)

    def learn_provisionally(self, view: View) -> None:
        if self._provisional:
            self._provisional.observe(view, taught=True)
            super().offer(self._provisional.codebook or self.codebook)

    def step(self, max_views: int = 1) -> bool:
        before, worked = self.codebook, super().step(max_views)
        if self.codebook is not before:
            self.save()
        return worked

    def idle(self) -> bool:
        """As `step`, but first do ahead of time what the next match would have to."""
        return not self._current.categories.settle() or self.step()

    def finish(self) -> None:
        """As in the base class, with a progress bar."""
        while self.step():
            for _ in progress(range(self.backlog), "Encoding the lessons anew") if self.backlog else ():
                self.step()

    def save(self) -> None:
        self._cache.flush()
        self.embeddings.save()
        if self.codebook.size and self.codebook is not self._saved:
            with suppress(StorageError):  # The next start then takes an older one, or learns one.
                self._store.database.save({self._state_name: codebook_arrays(self.codebook)})
                self._saved = self.codebook

    def _finished(self, evidence: Evidence) -> Evidence:
        """A self-taught view speaks through its lesson."""
        if own := self.self_taught.by_id:
            lessons = {
                category: tuple(dict.fromkeys(own[one].lesson if one in own else one for one in view_ids))
                for category, view_ids in evidence.lessons.items()
            }
            evidence = replace(evidence, lessons=lessons)
        if self.settings.method == "paper":
            return evidence
        return replace(evidence, threshold=self.settings.known_threshold)  # It can be set while running.

    def _encoder(self, codebook: Codebook) -> Encoder:
        if self.embeddings.model_id and self.settings.method == "default":
            return EmbeddingEncoder(codebook, self.settings, self.embeddings.model_id)
        return super()._encoder(codebook)

    def _is_current(self) -> bool:
        return super()._is_current() and self._has_newest_models()

    def _has_newest_models(self) -> bool:
        in_use = getattr(self._current.encoder, "model_id", "")
        return in_use == self.embeddings.model_id or self.settings.method == "paper"

    def _view_ids(self) -> list[int]:
        return self._store.view_ids() + self._store.view_ids(IGNORED) + list(self.self_taught.by_id)

    def _newest_views(self) -> Iterable[View]:
        return filter(None, map(self._store.readable_view, reversed(self._store.view_ids())))

    def _encoded(self, view_id: int, encoder: Encoder) -> EncodedLesson | None:
        category, position, corrected = self._store.lesson_of(view_id)
        if category is None and (category := self.self_taught.category_of(view_id)):
            encoding = encoder.encode(self.self_taught.by_id[view_id].view)
        elif category is None or view_id in self._store.unreadable:
            return None
        elif (cached := self._cache.get(view_id, encoder.id)) is not None:
            encoding = cached
        else:
            if (view := self._store.readable_view(view_id, with_crop=False)) is None:
                return None
            encoding = encoder.encode(view)
            self._cache.flush(only_full_batch=True)
            self._cache.put(view_id, encoder.id, encoding)
        if isinstance(encoder, EmbeddingEncoder):
            encoding = encoder.completed(encoding, self.embeddings.get(view_id, encoder.model_id))
        return EncodedLesson(category, encoding, position, bool(corrected))


class EmbeddingEncoder(Encoder):
    """Has further aspects for an embedding, so the lessons whiten and weigh it as they do every other cue.

    `encode` gives only the codebook's part, which is the same with and without models.
    """

    def __init__(self, codebook: Codebook, settings: ObjectSettings, model_id: str) -> None:
        super().__init__(codebook, settings)
        self.model_id = model_id
        self._own_length = self.length
        for name in ASPECTS:
            self._reserve(name, _PROJECTED)

    def encode(self, view: View) -> np.ndarray:
        return super().encode(view)[: self._own_length]

    def completed(self, encoding: np.ndarray, embedding: np.ndarray | None) -> np.ndarray:
        if embedding is None:
            return np.pad(encoding, (0, self.length - self._own_length), constant_values=np.nan)
        parts = np.split(embedding, np.cumsum(list(ASPECTS.values()))[:-1])
        return np.concatenate([encoding, *(part @ _projection(len(part)) for part in parts)])


@cache
def _projection(length: int) -> np.ndarray:
    """Return (length, _PROJECTED) random orthogonal axes, scaled so that distances stay about the same."""
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(length, _PROJECTED)))[0]
    return np.asarray(axes * np.sqrt(length / _PROJECTED), np.float32)


class LessonEmbeddings:
    """Keeps them in the memory by the weights' hash, and notes which were asked for in vain."""

    def __init__(self, store: StoredLessons, self_taught: SelfTaughtViews) -> None:
        self._store, self._self_taught = store, self_taught
        self._of_self_taught: dict[int, np.ndarray] = {}  # These are made anew at each start.
        self._cache = EncodingCache(store.database, "models")
        self._missing: dict[int, None] = {}
        self.model_id = ""

    @property
    def backlog(self) -> int:
        return len(self._missing)

    def use_models(self, model_id: str) -> None:
        self.model_id, self._missing, self._of_self_taught = model_id, {}, {}

    def get(self, view_id: int, model_id: str) -> np.ndarray | None:
        own = self._of_self_taught if model_id == self.model_id else {}
        embedding = own[view_id] if view_id in own else self._cache.get(view_id, model_id)
        if embedding is None and model_id == self.model_id:
            self._missing[view_id] = None
        return embedding

    def put(self, view_id: int, embedding: np.ndarray) -> None:
        self._missing.pop(view_id, None)
        self._cache.put(view_id, self.model_id, embedding)
        kept = {**self._of_self_taught, view_id: embedding}
        self._of_self_taught = {key: kept[key] for key in kept.keys() & self._self_taught.by_id.keys()}

    def next_missing(self) -> tuple[int, Crop] | None:
        """Return the newest lesson that lacks an embedding and can have one, with its crop."""
        while self._missing:
            view_id = next(reversed(self._missing))
            with suppress(RequestError):  # It has been forgotten, or is damaged.
                own = self._self_taught.by_id.get(view_id)
                if crop := crop_of(own.view if own else self._store.view(view_id)):
                    return view_id, crop
            del self._missing[view_id]
        return None

    def save(self) -> None:
        self._cache.flush()
