from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from codebook_learner import ObjectLearner, ObjectSettings
from codebook_learner.codebook.encoder import Encoder
from codebook_learner.codebook.mixture import Codebook, Mixture
from codebook_learner.codebook.online import CodebookLearner
from object_views import View

DEFAULT, PAPER = ObjectSettings(), ObjectSettings(method="paper")


def patch(random):
    """Colours only: one random tint, with noise."""
    return View(colors=(random.integers(30, 200, 3) + random.integers(30, size=(200, 3))).astype(np.uint8))


def same_state(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[key], second[key]) for key in first)


def test_the_first_view_releases_and_the_same_still_object_teaches_nothing(sight):
    learner, view, random = CodebookLearner(DEFAULT), sight("red can", count=3000), np.random.default_rng(0)
    assert learner.observe(view)
    before = learner.state()
    for _ in range(10):
        assert not learner.observe(replace(view, points=view.points + random.normal(0, 3e-4, (3000, 3))))
    assert same_state(before, learner.state())


def test_words_fill_the_budget_and_releases_become_rare():
    learner, random = CodebookLearner(ObjectSettings(max_words=110)), np.random.default_rng(0)
    released = [learner.observe(patch(random), taught=bool(index % 2)) for index in range(300)]
    assert learner.codebook.size == 10  # The share of the tints, the only cue here.
    assert sum(released[:30]) >= 5 > sum(released[100:])
    assert learner.observe(View(points=random.random((50, 3)))), "a new cue is released at once"


@pytest.mark.parametrize("settings", [DEFAULT, PAPER])
def test_a_restored_learner_carries_on_alike(settings):
    learner, random = CodebookLearner(settings, 5), np.random.default_rng(0)
    assert CodebookLearner.from_state(learner.state(), settings).codebook is None
    for index in range(6):
        learner.observe(patch(random), taught=index < 3)
    restored = CodebookLearner.from_state(learner.state(), settings, 5)
    assert restored.codebook.id == learner.codebook.id
    for view in [patch(random) for _ in range(4)]:
        assert restored.observe(view) == learner.observe(view)
    assert same_state(restored.state(), learner.state())


def test_words_of_another_method_or_a_damaged_state_are_refused(sight):
    learner = CodebookLearner(PAPER)
    learner.observe(sight("red can"))
    with pytest.raises(ValueError, match="same method"):
        Encoder(learner.codebook, DEFAULT)
    with pytest.raises(ValueError, match="same method"):
        CodebookLearner.from_state(learner.state(), DEFAULT)
    with pytest.raises(ValueError, match="lacks"):
        CodebookLearner.from_state({}, PAPER)


@pytest.mark.parametrize(
    ("weights", "means", "covariances", "fault"),
    [
        ([1], [0], [[[1]]], "shapes"),
        ([1], [[np.nan]], [[[1]]], "finite"),
        ([0], [[0]], [[[1]]], "positive"),
        ([1], [[0, 0]], [[[1, 2], [2, 1]]], "definite"),
    ],
)
def test_a_damaged_codebook_is_refused(weights, means, covariances, fault):
    with pytest.raises(ValueError, match=fault):
        Codebook({"colour": Mixture(weights, means, covariances)})


@st.composite
def any_view(draw):
    shape = (draw(st.integers(1, 40)), 3)
    coordinates = st.floats(-1, 1, width=32) | st.floats(allow_nan=False, allow_infinity=False, width=32)
    points = draw(st.none() | arrays(np.float32, shape, elements=coordinates))
    colors = draw(arrays(np.uint8, shape) if points is None else st.none() | arrays(np.uint8, shape))
    return View(points, colors, mask=draw(st.sampled_from([None, np.ones((1, shape[0]), bool)])))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("settings", [ObjectSettings(max_words=16), PAPER])
@given(views=st.lists(any_view(), min_size=2, max_size=4))
def test_any_views_give_valid_words_and_finite_answers(settings, views):
    words, learner = CodebookLearner(settings), ObjectLearner(settings)
    for index, view in enumerate(views):
        words.observe(view, taught=index % 2 == 0)
        assert words.codebook.size <= settings.max_words
        assert all(mixture.weights.sum() == pytest.approx(1) for mixture in words.codebook.mixtures.values())
        answer = learner.ask(view)
        assert 0 <= sum(share for _, share in answer.ranked) <= 1 + 1e-9
        if view.colors is not None or settings.method == "default":
            learner.correct(str(index % 3), view)
            assert learner.ask(view).label == str(index % 3)
