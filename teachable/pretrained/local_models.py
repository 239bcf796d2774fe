"""The pretrained models in the caller's own process, which waits for them."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import TypeVar

import numpy as np

from object_views import Crop, View
from object_views.pointing.masks import Aim
from teachable.config.settings import NodeSettings
from teachable.places.results import MapEntry
from teachable.pretrained.requests import checked_text, colored_crop, size_of
from teachable.recognition.recognizer import Recognizer
from teachable.results import LabelProbability, RecognizedObject
from teachable.terminal.progress import progress
from teachable_models.models import Models
from teachable_models.names import Name, read_names
from teachable_models.rendering import crop_of
from teachable_models.weights import WeightsError

_MANY_LESSONS = 16

Thing = TypeVar("Thing", RecognizedObject, MapEntry)


def load_models(settings: NodeSettings) -> tuple[Models | None, str]:
    """Return the models, or else why they cannot be had. That is logged, and all else works without them."""
    try:
        return required_models(settings), ""
    except (ImportError, WeightsError) as error:
        logging.getLogger(__name__).warning(f"Going on without the pretrained models. {error}")
        return None, str(error)


def required_models(settings: NodeSettings) -> Models:
    """Load the models, once for each process."""
    return _shared_models(settings.models_dir, tuple(read_names(settings.models_names)))


@lru_cache(1)
def _shared_models(models_dir: str, names: tuple[Name, ...]) -> Models:
    return Models(models_dir, names, progress)


def outline(models: Models | None, aim: Aim) -> Sequence[Crop]:
    return models.outline(*prompt) if models and (prompt := aim.in_picture()) else ()


class LocalModels:
    """Does for `Perception` what `recognizer_node` and `models_node` do together."""

    def __init__(self, models: Models, recognizer: Recognizer) -> None:
        self.models, self._recognizer, self._embeddings = models, recognizer, recognizer.embeddings

    def catch_up(self) -> bool:
        """Embed every lesson and object that needs it. False if there was none."""
        jobs, lessons, worked = (
            iter(self._embeddings.next_job, None),
            self._embeddings.of_lessons.backlog,
            False,
        )
        for job in progress(jobs, "Embedding the lessons", lessons) if lessons > _MANY_LESSONS else jobs:
            self._embeddings.finish(job, self.models.embed(job.crop))
            worked = True
        return worked

    def embed(self, view: View) -> np.ndarray | None:
        crop = crop_of(self._recognizer.target(view).view)
        return self.models.embed(crop) if crop else None

    def suggest(self, view: View | None, object_id: int) -> list[LabelProbability]:
        view = self._recognizer.target(view, object_id).view
        embedding = self.models.embed(colored_crop(view))
        return [LabelProbability(*pair) for pair in self.models.suggest(embedding, size_of(view))]

    def search(self, text: str) -> list[RecognizedObject]:
        text, objects = checked_text(text), self._recognizer.objects_in_sight()
        return self._matching(text, objects, self._embeddings.in_sight.all())

    def search_map(self, text: str, entries: Callable[[], list[MapEntry]]) -> list[MapEntry]:
        return self._matching(checked_text(text), entries(), self._embeddings.on_map.all(self.models.id))

    def _matching(self, text: str, things: list[Thing], embeddings: Mapping[int, np.ndarray]) -> list[Thing]:
        things = [thing for thing in things if thing.id in embeddings]
        return [things[row] for row in self.models.match(text, np.array([embeddings[t.id] for t in things]))]
