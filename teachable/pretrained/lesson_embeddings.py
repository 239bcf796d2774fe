"""The pretrained models' embeddings of the stored views."""

from __future__ import annotations

from contextlib import suppress
from functools import cache

import numpy as np

from codebook_learner import ObjectSettings
from codebook_learner.codebook import Codebook
from codebook_learner.codebook.encoder import Encoder
from object_views import Crop, View
from teachable.errors import RequestError
from teachable.memory.encodings import EncodingCache
from teachable.memory.lessons import StoredLessons
from teachable_models.interface import ASPECTS
from teachable_models.rendering import crop_of

_PROJECTED = 192  # Numbers kept of each aspect. More recognise no better, and slow each lesson down.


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

    def __init__(self, store: StoredLessons) -> None:
        self._store = store
        self._cache = EncodingCache(store.database, "models")
        self._missing: dict[int, None] = {}
        self.model_id = ""

    @property
    def backlog(self) -> int:
        return len(self._missing)

    def use_models(self, model_id: str) -> None:
        self.model_id, self._missing = model_id, {}

    def get(self, view_id: int, model_id: str) -> np.ndarray | None:
        embedding = self._cache.get(view_id, model_id)
        if embedding is None and model_id == self.model_id:
            self._missing[view_id] = None
        return embedding

    def put(self, view_id: int, embedding: np.ndarray) -> None:
        self._missing.pop(view_id, None)
        self._cache.put(view_id, self.model_id, embedding)

    def next_missing(self) -> tuple[int, Crop] | None:
        """Return the newest lesson that lacks an embedding and can have one, with its crop."""
        while self._missing:
            view_id = next(reversed(self._missing))
            with suppress(RequestError):  # It has been forgotten, or is damaged.
                if crop := crop_of(self._store.view(view_id)):
                    return view_id, crop
            del self._missing[view_id]
        return None

    def save(self) -> None:
        self._cache.flush()
