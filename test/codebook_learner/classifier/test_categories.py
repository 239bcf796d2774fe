from types import SimpleNamespace

import numpy as np
import pytest

from codebook_learner import Answer, ObjectSettings
from codebook_learner.classifier.categories import ALWAYS_REFIT, Categories
from codebook_learner.classifier.decision import PRIOR_POWER, Evidence

LAYOUT = SimpleNamespace(length=40, aspects={"colour": slice(0, 20), "shape": slice(20, 40)})
CENTRES = np.random.default_rng(0).normal(0, 0.3, (100, 40))


def encoding(category, seed):
    return (CENTRES[category] + np.random.default_rng(seed).normal(0, 0.03, 40)).astype(np.float32)


def filled(view_ids, method="default"):
    categories = Categories(LAYOUT, ObjectSettings(method=method))
    for view_id in view_ids:
        categories.add(view_id, view_id % 100, encoding(view_id % 100, view_id))
    return categories


def test_a_small_memory_answers_from_its_lessons_whatever_its_history():
    direct, roundabout = filled(range(250)), filled(reversed(range(300)))
    roundabout.match(encoding(7, 9999))
    for view_id in range(250, 300):
        roundabout.remove(view_id)
    expected = direct.match(encoding(7, 9999)).probabilities
    assert roundabout.match(encoding(7, 9999)).probabilities == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("method", ["default", "paper"])
@pytest.mark.parametrize("slices", range(0, 8))
def test_changes_count_at_once_at_any_point_of_a_refit(method, slices):
    size = 3 * ALWAYS_REFIT
    categories = filled(range(size), method)
    while not categories.settle():
        pass
    categories.add(size, 0, encoding(0, size))
    for _ in range(slices):
        categories.settle()
    for view_id in range(5, size, 100):
        categories.remove(view_id)
        categories.add(view_id + 1, 777, encoding(6, view_id + 1))
    for _ in range(12):
        assert 5 not in categories.match(encoding(5, 9999)).probabilities
        found = categories.match(encoding(6, 9999))
        assert found.decide().best_guess == 777
        assert 6 not in found.probabilities
        categories.settle()
    assert categories.settle()


def test_an_equal_encoding_under_two_categories_ties_until_a_correction_whatever_the_prior():
    categories, twice, prior = filled(range(3)), encoding(0, 0), {0: 1.0, 1: 0.0}
    categories.add(9, 1, twice)
    tie = categories.match(twice).decide(prior)
    assert tie.label is None and {other.label for other in tie.alternatives[:2]} == {0, 1}
    categories.add(9, 1, twice, corrected=True)
    assert categories.match(twice).decide(prior).label == 1
    categories.remove(9)
    assert categories.match(twice).decide() == Answer(0, True, 1.0)


def test_a_near_tie_gives_no_label_unless_earlier_frames_gave_one():
    tie = Evidence({1: 0.26, 2: 0.25}, 0.5)
    assert tie.decide() == Answer(1, False, 0.26, ((1, 0.26), (2, 0.25)))
    assert Evidence({1: 0.4, 2: 0.2}, 0.5).decide() == Answer(1, True, 0.4, ((2, 0.2),))
    assert Evidence(tie.probabilities, 0.5, named=2).decide().label == 2


def test_an_emptied_memory_has_no_guess():
    categories = filled([0])
    categories.remove(0)
    assert categories.match(encoding(0, 0)).decide().best_guess is None


def test_the_papers_rule_is_the_euclidean_nearest_neighbour():
    stored = np.array([encoding(view_id, view_id) for view_id in range(100)])
    categories = filled(range(100), "paper")
    for query in np.random.default_rng(1).normal(0, 0.3, (20, 40)):
        assert categories.match(query).decide().label == np.linalg.norm(stored - query, axis=1).argmin()


def test_an_encoding_of_another_codebook_is_refused():
    with pytest.raises(ValueError, match=r"\(40,\), not \(7,\)"):
        filled([0]).match(np.zeros(7))


def test_the_prior_settles_a_near_tie_by_bayes_rule():
    verdict = Evidence({1: 0.5, 2: 0.4}, 0.5).decide({1: 0.095, 2: 0.495})
    assert verdict.label == 2
    assert verdict.confidence == pytest.approx(0.9 / (1 + 0.5 / 0.4 * 0.2**PRIOR_POWER))


def test_the_prior_overrules_neither_a_clear_appearance_nor_an_unknown():
    assert Evidence({1: 0.92, 2: 0.05}, 0.5).decide({1: 0.0, 2: 1.0}).label == 1
    assert not Evidence({1: 0.25, 2: 0.2}, 0.5).decide({1: 1.0, 2: 0.0}).known
    assert Evidence({1: 0.5, 2: 0.4}, 0.5).decide({2: 0.01}).best_guess == 1


@pytest.mark.parametrize(
    "frames", [({1: 0.6, 2: 0.35}, {1: 0.3, 2: 0.65}), ({1: 0.6}, {1: 0.35})], ids=["rival", "threshold"]
)
def test_a_pooled_label_does_not_flicker(frames):
    pool = Evidence(frames[0], 0.5)
    for index in range(1, 30):
        pool = pool.pooled(Evidence(frames[index % 2], 0.5))
        assert pool.decide().label == 1


def test_a_pool_outlasts_one_odd_frame_but_follows_a_real_change_and_a_lesson():
    pool, other = Evidence({1: 0.95}, 0.5), Evidence({2: 0.95}, 0.5)
    assert pool.pooled(other).decide().best_guess == 1
    assert pool.pooled(other).pooled(other).pooled(other).decide().best_guess == 2
    assert pool.pooled(Evidence({2: 1.0}, 0.5, exact=True)).decide().best_guess == 2


def test_a_mislabelled_view_matches_its_true_category_among_the_others():
    categories = filled(range(100))
    categories.add(100, 0, encoding(3, 100))
    assert [categories.match_with_others(100).decide().best_guess for _ in range(2)] == [3, 3]
    assert categories.match_with_others(101).decide().best_guess is None
