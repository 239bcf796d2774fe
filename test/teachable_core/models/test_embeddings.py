"""The recognizer's side of the models, with embeddings that the tests make up."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from codebook_learner import ObjectSettings
from object_views import View
from teachable_core.models import ModelClient, wait
from teachable_core.objects.recognizer import Recognizer
from teachable_core.seeing.sight import ObjectsInSight
from teachable_models.models import ASPECTS


def embedding(seed):
    parts = (np.random.default_rng(seed).normal(size=length) for length in ASPECTS.values())
    return np.concatenate([part / np.linalg.norm(part) for part in parts]).astype(np.float32)


class MadeUpModels(ModelClient):
    """Gives each crop the next of `seeds`, after doing what happens `meanwhile`."""

    id = ""

    def __init__(self):
        super().__init__()
        self.seeds, self.meanwhile = [], bool

    async def call(self, name, crop):
        self.meanwhile()
        return embedding(self.seeds.pop(0))


@pytest.fixture
def models():
    return MadeUpModels()


@pytest.fixture
def opened(tmp_path, models):
    def open_with(model_id=""):
        models.id = model_id
        return closing(Recognizer(tmp_path, ObjectSettings(), models=models))

    return open_with


@pytest.fixture
def embeds(models):
    """Tells whether catching up takes exactly these embeddings."""

    def catch_up(recognizer, *seeds):
        models.seeds = list(seeds)
        wait(recognizer.embeddings.catch_up())
        return not models.seeds

    return catch_up


def test_an_answer_improves_when_its_embedding_arrives(opened, models, embeds, dome):
    with opened() as recognizer:
        for kind in range(1, 5):
            recognizer.teach(f"thing {kind}", dome(kind))
        before = recognizer.see(ObjectsInSight(0.0, {7: dome(1, noise=1)}))[0]
        models.id = "weights"
        assert embeds(recognizer, 99)
        recognizer.finish_swap()
        assert recognizer.ask(object_id=7).label == before.label == "thing 1"
        assert embeds(recognizer, 4, 3, 2, 1)  # The newest lesson goes first.
        unlike = recognizer.objects_in_sight()[0].confidence
        recognizer.see(ObjectsInSight(1.0, {8: dome(1, noise=1)}))
        assert embeds(recognizer, 1)
        assert recognizer.objects_in_sight()[0].confidence > unlike < before.confidence


def test_lessons_are_embedded_once_for_each_set_of_weights_and_none_is_lost(opened, embeds, dome):
    with opened("one") as recognizer:
        recognizer.teach("mug", dome(1))
        recognizer.teach("shape", View(dome(2).points))
        assert embeds(recognizer, 0)
    for model_id, seeds in (("", []), ("two", [0]), ("one", [])):
        with opened(model_id) as recognizer:
            assert embeds(recognizer, *seeds)
            assert recognizer.ask(dome(1, noise=1)).label == "mug"


def test_a_correction_holds_before_it_is_embedded(opened, embeds, copy_of):
    with opened("weights") as recognizer:
        recognizer.teach("cup", copy_of(1, 1))
        assert embeds(recognizer, 0)
        recognizer.correct("mug", copy_of(1, 2))
        assert recognizer.ask(copy_of(1, 3), embedding=embedding(0)).label == "mug"


def test_only_new_and_changed_objects_are_embedded(opened, embeds, dome):
    with opened("weights") as recognizer:
        for stamp, x, seeds in ((0, 0, [0]), (0.5, 0.1, []), (2, 0, []), (3, 0.1, [0])):
            recognizer.see(ObjectsInSight(stamp, {1: dome(1, x=x), 2: replace(dome(2), colors=None)}))
            assert embeds(recognizer, *seeds)
        recognizer.see(ObjectsInSight(9.0, {1: dome(2, x=0.3)}))
        assert recognizer.embeddings.in_sight.current(1) is None


def test_a_map_entry_keeps_an_embedding_that_came_after_it_left_sight(opened, models, embeds, dome):
    with opened("weights") as recognizer:
        recognizer.see(ObjectsInSight(0.0, {1: dome(1)}))
        models.meanwhile = lambda: (
            recognizer.embeddings.link({1: 40}),
            recognizer.see(ObjectsInSight(1.0, {})),
        )
        assert embeds(recognizer, 1)
    with opened("weights") as recognizer:
        assert recognizer.embeddings.on_map.all("weights")[40] == pytest.approx(embedding(1), abs=1e-3)
        assert not recognizer.embeddings.on_map.all("others")
