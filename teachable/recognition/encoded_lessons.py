"""The stored views under one codebook."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from codebook_learner import ObjectSettings
from codebook_learner.categories import Categories
from codebook_learner.codebook import Codebook
from codebook_learner.encoder import Encoder
from codebook_learner.evidence import Evidence
from object_views import View
from teachable.errors import DamagedError, RequestError
from teachable.memory.encodings import EncodingCache
from teachable.memory.lessons import StoredLessons
from teachable.memory.stored_views import rounded


class EncodedLessons:
    """Follows a store of lessons, one view a step.

    Encodings never leave the instance that made them, so those of two codebooks are never compared.
    """

    def __init__(self, store: StoredLessons, codebook: Codebook, settings: ObjectSettings) -> None:
        self.codebook = codebook
        self._store = store
        self._encoder = Encoder(codebook, settings)
        self._categories = Categories(self._encoder, settings)
        self._cache = EncodingCache(store.database, self._encoder.id)
        self._held: set[int] = set()
        self._waiting = deque(store.view_ids())

    @property
    def backlog(self) -> int:
        return len(self._waiting)

    def prepare(self, view: View, view_id: int) -> None:
        self._cache.put(view_id, self._encoder.encode(rounded(view)))

    def note_changed(self, view_ids: Iterable[int]) -> None:
        self._waiting.extend(view_ids)

    def step(self) -> bool:
        """Do one bounded piece of work, and tell whether more is left."""
        if not self._waiting:
            return not self._categories.settle()
        self._follow(self._waiting.popleft())
        self._cache.flush(only_full_batch=True)
        return True

    def catch_up(self) -> None:
        while self._waiting:
            self.step()

    def save(self) -> None:
        self._cache.flush()

    def match(self, view: View, view_id: int = 0) -> Evidence:
        """Compare a view with the lessons. A stored one counts as it was taught, with its layout."""
        if view_id in self._held:
            with suppress(RequestError):  # It is damaged, or the writer beside this reader has forgotten it.
                return self._categories.match(self._stored_encoding(view_id))
        return self._categories.match(self._encoder.encode(rounded(view)))

    def _follow(self, view_id: int) -> None:
        if view_id in self._held:
            self._categories.remove(view_id)
            self._held.remove(view_id)
        category = self._store.category_of(view_id)
        if category:  # Neither forgotten nor ignored.
            with suppress(DamagedError):  # The store reports it.
                self._categories.add(view_id, category, self._stored_encoding(view_id))
                self._held.add(view_id)

    def _stored_encoding(self, view_id: int) -> np.ndarray:
        encoding = self._cache.get(view_id)
        if encoding is None:
            encoding = self._encoder.encode(self._store.view(view_id))
            self._cache.put(view_id, encoding)
        return encoding
