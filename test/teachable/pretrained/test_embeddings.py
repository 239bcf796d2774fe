"""The recognizer's side of the models, with embeddings that the tests make up."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from codebook_learner import ObjectSettings
from object_views import View
from teachable.recognition.objects_in_sight import ObjectsInSight
from teachable.recognition.recognizer import Recognizer
from teachable_models.interface import ASPECTS


def embedding(seed):
    parts = (np.random.default_rng(seed).normal(size=length) for length in ASPECTS.values())
    return np.concatenate([part / np.linalg.norm(part) for part in parts]).astype(np.float32)


def answer(recognizer, seeds):
    """Do all jobs, with the embedding of each key's seed, and return the keys."""
    keys = []
    while job := recognizer.embeddings.next_job():
        recognizer.embeddings.finish(job, embedding(seeds.get(job.key, 0)))
        keys.append(job.key)
    return keys


@pytest.fixture
def opened(tmp_path):
    return lambda model_id="": closing(Recognizer(tmp_path, ObjectSettings(), model_id=model_id))


def test_an_answer_improves_when_its_embedding_arrives(opened, dome):
    with opened() as recognizer:
        seeds = {recognizer.teach(f"thing {kind}", dome(kind)).view_id: kind for kind in range(1, 5)}
        before = recognizer.see(ObjectsInSight(0.0, {7: dome(1, noise=1)}))[0]
        recognizer.embeddings.use_models("weights")
        recognizer.finish_swap()
        assert recognizer.ask(object_id=7).label == before.label == "thing 1"
        assert sorted(answer(recognizer, seeds | {7: 99})) == sorted([*seeds, 7])
        unlike = recognizer.objects_in_sight()[0].confidence
        recognizer.see(ObjectsInSight(1.0, {8: dome(1, noise=1)}))
        answer(recognizer, {8: 1})
        assert recognizer.objects_in_sight()[0].confidence > unlike < before.confidence


def test_lessons_are_embedded_once_for_each_set_of_weights_and_none_is_lost(opened, dome):
    with opened("one") as recognizer:
        view_id = recognizer.teach("mug", dome(1)).view_id
        recognizer.teach("shape", View(dome(2).points))
        assert answer(recognizer, {}) == [view_id]
    for model_id, expected in (("", []), ("two", [view_id]), ("one", [])):
        with opened(model_id) as recognizer:
            assert answer(recognizer, {}) == expected
            assert recognizer.ask(dome(1, noise=1)).label == "mug"


def test_a_correction_holds_before_it_is_embedded(opened, dome, copy_of):
    with opened("weights") as recognizer:
        recognizer.teach("cup", copy_of(1, 1))
        answer(recognizer, {})
        recognizer.correct("mug", copy_of(1, 2))
        assert recognizer.ask(copy_of(1, 3), embedding=embedding(0)).label == "mug"


def test_only_new_and_changed_objects_are_embedded(opened, dome):
    with opened("weights") as recognizer:
        for stamp, x, expected in ((0, 0, [1]), (0.5, 0.1, []), (2, 0, []), (3, 0.1, [1])):
            recognizer.see(ObjectsInSight(stamp, {1: dome(1, x=x), 2: replace(dome(2), colors=None)}))
            assert answer(recognizer, {}) == expected
        recognizer.see(ObjectsInSight(9.0, {1: dome(2, x=0.3)}))
        assert recognizer.embeddings.in_sight.current(1) is None


def test_a_map_entry_keeps_an_embedding_that_came_after_it_left_sight(opened, dome):
    with opened("weights") as recognizer:
        recognizer.see(ObjectsInSight(0.0, {1: dome(1)}))
        job = recognizer.embeddings.next_job()
        recognizer.embeddings.link({1: 40})
        recognizer.see(ObjectsInSight(1.0, {}))
        recognizer.embeddings.finish(job, embedding(1))
    with opened("weights") as recognizer:
        assert recognizer.embeddings.on_map.all("weights")[40] == pytest.approx(embedding(1), abs=1e-3)
        assert not recognizer.embeddings.on_map.all("others")
