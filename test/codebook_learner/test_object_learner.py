from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from codebook_learner import ObjectLearner, ObjectSettings
from codebook_learner.features.cues import describe
from object_views import View

THINGS = ["red can", "green ball", "blue box", "grey stick"]
UP = np.array([0, -1.0, 0])
either_method = pytest.mark.parametrize("make", [ObjectLearner, ObjectLearner.paper])


def taught(learner, sight, names=THINGS):
    for name in names:
        learner.teach(name, sight(name))
    return learner


@pytest.fixture(scope="module")
def learner(sight):
    return taught(ObjectLearner(), sight)


@either_method
def test_nothing_taught_is_no_guess(make, sight):
    answer = make().ask(sight("red can"))
    assert (answer.label, answer.best_guess, answer.known, answer.confidence) == (None, None, False, 0)


@either_method
def test_one_showing_is_enough_and_the_same_seed_gives_the_same_answers(make, sight):
    first, second = taught(make(seed=3), sight), taught(make(seed=3), sight)
    for name in THINGS:
        answer = first.ask(sight(name, 1))
        assert answer.label == name
        assert answer == second.ask(sight(name, 1))


def test_alternatives_are_the_other_labels_likeliest_first(learner, sight):
    labels, shares = zip(*learner.ask(sight("red can", 1)).alternatives, strict=True)
    assert set(labels) == set(THINGS[1:])
    assert list(shares) == sorted(shares, reverse=True)


@either_method
def test_a_correction_beats_the_wrong_lesson(make, sight):
    learner = taught(make(), sight)
    learner.correct("tin", sight("red can"))
    assert learner.ask(sight("red can")).label == "tin"
    assert learner.ask(sight("red can", 1)).label == "tin"


def test_a_correction_from_the_next_frame_beats_the_wrong_lessons(sight):
    random, still = np.random.default_rng(0), sight("red can", count=3000)
    frames = [replace(still, points=still.points + random.normal(0, 2e-4, (3000, 3))) for _ in range(9)]
    learner = taught(ObjectLearner(), sight, THINGS[1:])
    for frame in frames[:3]:
        learner.teach("wrong", frame)
    learner.correct("right", frames[3])
    assert {learner.ask(frame).label for frame in frames[4:]} == {"right"}


@pytest.mark.parametrize("other", ["blue box", "red stick", "red box", "green ball", "blue can"])
def test_with_one_thing_taught_another_is_unknown(sight, other):
    learner = taught(ObjectLearner(), sight, ["red can"])
    assert learner.ask(sight("red can", 1)).label == "red can"
    answer = learner.ask(sight(other, 1))
    assert (answer.label, answer.best_guess) == (None, "red can")


@pytest.mark.parametrize("lessons", [1, 6])
def test_a_can_of_another_colour_is_not_taken_for_the_taught_one_however_many_lessons(sight, lessons):
    learner = ObjectLearner()
    for seed in range(lessons):
        for name in THINGS:
            learner.correct(name, replace(sight(name, seed), up=UP))
    answers = [learner.ask(replace(sight(f"{paint} can", 99), up=UP)) for paint in ("red", "blue", "grey")]
    assert [answer.label == "red can" for answer in answers] == [True, False, False]


def test_a_turn_about_up_changes_no_feature_much(sight):
    view = replace(sight("blue box", count=4000), up=UP)
    turned = replace(view, points=Rotation.from_rotvec(UP).apply(view.points.copy()))
    before, after = describe(view, "default"), describe(turned, "default")
    assert set(before) == {"tint", "pattern", "grain", "markings", "pairs", "upright"}
    for cue in ("markings", "upright"):
        assert after[cue].mean(axis=0) == pytest.approx(before[cue].mean(axis=0), abs=0.5)


def test_a_lesson_that_knew_up_is_known_as_a_bare_cloud(sight):
    learner = ObjectLearner()
    for name in THINGS:
        learner.teach(name, replace(sight(name), up=UP))
    assert [learner.ask(sight(name, 1)).label for name in THINGS] == THINGS


CHANGES = {
    "dim": lambda view: replace(view, colors=(view.colors * 0.7).astype(np.uint8)),
    "warm": lambda view: replace(view, colors=(view.colors * [1.08, 1, 0.92]).astype(np.uint8)),
    "far": lambda view: View(view.points[::3] + np.array([0.3, 0, 1]), view.colors[::3]),
    "fallen": lambda view: replace(
        view, points=Rotation.from_rotvec([0.4, 0.3, 1.5]).apply(view.points.copy())
    ),
    "hidden": lambda view: View(
        *(rows[view.points[:, 0].argsort()[:500]] for rows in (view.points, view.colors))
    ),
    "holes at the origin": lambda view: View(
        *(np.vstack([rows, rows[:99] * 0]) for rows in (view.points, view.colors))
    ),
    "no colour": lambda view: View(points=view.points),
    "no depth": lambda view: View(colors=view.colors),
}


@pytest.mark.parametrize("change", CHANGES)
def test_things_are_known_after_a_change(learner, sight, change):
    assert [learner.ask(CHANGES[change](sight(name, 1))).label for name in THINGS] == THINGS


def test_a_memory_may_mix_colour_only_and_depth_only_lessons(sight):
    learner = ObjectLearner()
    learner.teach("red can", View(colors=sight("red can").colors))
    assert learner.ask(View(points=sight("red can").points)).best_guess is None
    learner.teach("blue box", View(points=sight("blue box").points))
    learner.teach("green ball", sight("green ball"))
    assert [learner.ask(sight(name, 1)).label for name in THINGS[:3]] == THINGS[:3]


@pytest.mark.parametrize("telling", [0, 1], ids=["colour", "shape"])
def test_the_lessons_decide_which_cue_counts(sight, telling):
    paints, shapes = ["red", "green", "blue"], ["ball", "can", "box"]
    grid = [(f"{paint} {shape}", i == j) for i, paint in enumerate(paints) for j, shape in enumerate(shapes)]
    learner = ObjectLearner()
    for seed, (name, held_out) in enumerate(grid):
        if not held_out:
            learner.teach(name.split()[telling], sight(name, seed))
    for name in (name for name, held_out in grid if held_out):
        assert learner.ask(sight(name, 99)).best_guess == name.split()[telling]


def test_unlabelled_views_of_another_place_do_not_cost_the_lessons(sight):
    learner, random = taught(ObjectLearner(), sight), np.random.default_rng(0)
    for _ in range(60):
        colors = random.integers(200, size=3) + random.integers(50, size=(200, 3))
        learner.observe(View(random.random((200, 3)) * random.uniform(0.02, 0.4, 3), colors.astype(np.uint8)))
    assert [learner.ask(sight(name, 1)).label for name in THINGS] == THINGS


def test_a_lesson_outlives_the_callers_buffer(sight):
    learner, view = ObjectLearner(), sight("red can")
    learner.teach("red can", view)
    view.colors[:] = 0
    assert taught(learner, sight, THINGS[1:]).ask(sight("red can")).confidence == 1


def test_bad_lessons_are_refused(sight):
    with pytest.raises(ValueError, match="blank"):
        ObjectLearner().teach(" ", sight("red can"))
    with pytest.raises(TypeError, match="ndarray"):
        ObjectLearner().teach("can", sight("red can").points)
    with pytest.raises(ValueError, match="needs colours"):
        ObjectLearner.paper().teach("can", View(points=sight("red can").points))


@pytest.mark.parametrize(
    "wrong",
    [
        {"method": "best"},
        {"max_words": 3},
        {"known_threshold": float("nan")},
    ],
)
def test_a_wrong_setting_is_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        ObjectSettings(**wrong)
