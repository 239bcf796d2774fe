import itertools
import math

import numpy as np
import pytest

from context_learner import ContextLearner, SceneFollower, State

RATE = 30
DAY = 86400.0


def play(follower, frames, start=0.0, rate=RATE, learning=True):
    return [follower.observe(labels, start + frame / rate, learning) for frame, labels in enumerate(frames)]


def held(labels, seconds):
    return [labels] * round(seconds * RATE)


def driven_past(labels, seconds_each=0.5, in_sight=2):
    """Each object comes into sight and leaves again, so that the scene never settles."""
    steps = range(1 - in_sight, len(labels))
    return [frame for step in steps for frame in held(labels[max(step, 0) : step + in_sight], seconds_each)]


def noisy(frames, vocabulary, seed=0):
    """Miss one object in five, and see a wrong one in every tenth frame."""
    random = np.random.default_rng(seed)
    return [
        [label for label in frame if random.random() > 0.2]
        + [random.choice(vocabulary)] * (random.random() < 0.1)
        for frame in frames
    ]


def shown_ids(situations):
    return [key for key, _ in itertools.groupby(s.inference.id if s.inference else 0 for s in situations)]


@pytest.mark.parametrize("rate", [0.5, 5, 30])
def test_a_still_scene_is_learned_once(rate, rooms):
    follower = SceneFollower(ContextLearner())
    situations = play(follower, [rooms["kitchen"]] * int(20 * rate), rate=rate)
    assert sum(situation.learned for situation in situations) == 1
    assert (situations[0].state, situations[-1].state) == (State.SETTLING, State.STABLE)
    assert (situations[-1].inference.id, situations[-1].objects) == (1, tuple(rooms["kitchen"]))


def test_a_scene_is_learned_again_only_when_something_joins(rooms):
    kitchen = rooms["kitchen"]
    frames = held(kitchen, 3) + held(kitchen[1:], 3) + held(kitchen, 3) + held([*kitchen, "pan"], 3)
    learned_at = [
        frame // RATE for frame, s in enumerate(play(SceneFollower(ContextLearner()), frames)) if s.learned
    ]
    assert learned_at == [1, 10]


@pytest.mark.parametrize("corridor_s", [0, 0.5, 3])
@pytest.mark.parametrize("moving", [False, True])
def test_contexts_emerge_on_a_tour(moving, corridor_s, rooms, finest):
    learner = ContextLearner()
    visits = [driven_past(room) if moving else held(room, 2.5) for room in rooms.values()]
    frames = [frame for visit in visits * 4 for frame in visit + held([], corridor_s)]
    situations = play(SceneFollower(learner), noisy(frames, list(itertools.chain(*rooms.values()))))
    assert len({learner.infer(room).id for room in rooms.values()}) == 3
    assert len(finest(learner)) == 3
    assert 10 <= sum(situation.learned for situation in situations) <= 14


def test_a_slow_look_round_does_not_cut_a_room_in_pieces(rooms):
    learner = ContextLearner()
    frames = [frame for room in rooms.values() for frame in driven_past(room, 1.2) + held([], 0.5)]
    play(SceneFollower(learner), frames * 2)
    assert [{label for label, _ in c.objects} for c in learner.contexts()] == list(map(set, rooms.values()))


def test_a_cut_between_rooms_is_never_learned_as_a_scene(rooms):
    learner = ContextLearner()
    play(SceneFollower(learner), [frame for room in rooms.values() for frame in held(room, 4)])
    assert [({label for label, _ in c.objects}, c.scenes) for c in learner.contexts()] == [
        (set(room), 1) for room in rooms.values()
    ]


def test_an_object_in_both_rooms_does_not_join_them(rooms):
    learner = ContextLearner()
    play(SceneFollower(learner), held(rooms["kitchen"], 3) + held(["mug", "pen"], 4))
    assert learner.model().presence([])["kettle"] == pytest.approx(learner.model().presence([])["pen"])


def test_the_context_changes_within_two_seconds_and_does_not_flicker(home, rooms):
    frames = noisy([frame for room in rooms.values() for frame in held(room, 10)], home.labels)
    situations = play(SceneFollower(home), frames)
    ids = [home.infer(room).id for room in rooms.values()]
    assert shown_ids(situations) == ids
    for visit, context in enumerate(ids):
        later = situations[(10 * visit + 2) * RATE : 10 * (visit + 1) * RATE]
        assert {(situation.inference.id, situation.state) for situation in later} == {(context, State.STABLE)}


def test_a_scene_between_two_contexts_does_not_flicker(home, rooms):
    frames = (held(["mug", "kettle", "pen"], 2) + held(["mug", "kettle", "pen", "mouse"], 2)) * 4
    assert len(shown_ids(play(SceneFollower(home), frames, learning=False))) == 1


def test_an_empty_corridor_is_nothing_known(home, rooms):
    situations = play(SceneFollower(home), held(rooms["office"], 3) + held([], 0.5) + held([], 1.5))
    assert situations[int(3.5 * RATE)].state == State.STABLE  # Somebody walks past the camera.
    assert (situations[-1].state, situations[-1].inference, situations[-1].objects) == (
        State.NOTHING_KNOWN,
        None,
        (),
    )


def test_frozen_it_learns_nothing_and_knows_no_new_place(home, rooms):
    revision = home.revision
    situations = play(SceneFollower(home), driven_past(rooms["office"]) + held(["new"], 4), learning=False)
    assert home.revision == revision
    assert situations[-1].state == State.NOTHING_KNOWN


def test_a_name_shows_in_the_next_frame(home, rooms):
    follower = SceneFollower(home)
    home.name(play(follower, held(rooms["office"], 2))[-1].inference.id, "study")
    assert follower.observe(rooms["office"], 2.0).inference.name == "study"


def test_time_jumping_back_starts_afresh(home, rooms):
    follower = SceneFollower(home)
    play(follower, held(rooms["office"], 2), start=1000)
    situations = play(follower, held(rooms["kitchen"], 2))
    assert situations[0].objects == tuple(rooms["kitchen"])
    assert situations[-1].state == State.STABLE
    with pytest.raises(ValueError, match="stamp"):
        follower.observe([], math.nan)


def flagged(situation):
    return [label for label, _ in situation.inference.out_of_place]


@pytest.mark.parametrize("visits_before", [1, 5])
def test_looking_at_a_thing_out_of_place_does_not_make_it_usual(visits_before, learned, rooms):
    follower = SceneFollower(learned(list(rooms.values()) * visits_before))
    for visit in range(10):
        frames = [[]] * 10 + [[*rooms["kitchen"], "drill"]] * 300
        situations = play(follower, frames, start=3600.0 * visit, rate=5)[12:]
        assert {tuple(flagged(situation)) for situation in situations} == {("drill",)}


def test_a_thing_that_is_there_day_after_day_becomes_usual_to_a_camera_that_never_moves(home, rooms):
    follower = SceneFollower(home)
    hours = play(follower, [[*rooms["kitchen"], "drill"]] * 24 * 7, rate=1 / 3600)
    assert (flagged(hours[48]), flagged(hours[-1])) == (["drill"], [])


def test_a_thing_that_is_left_out_once_a_week_and_put_away_stays_out_of_place(home, rooms):
    follower = SceneFollower(home)
    for day in range(50):
        left_out = ["drill"] * (day % 7 == 0)
        last = play(follower, [rooms["kitchen"] + left_out] * 4, start=DAY * day, rate=1)[-1]
        assert flagged(last) == left_out
    assert home.model().presence(rooms["kitchen"])["drill"] < 0.02


def test_a_new_thing_stays_new_for_its_visit_but_a_new_place_has_none(home, rooms):
    follower = SceneFollower(home)
    visits = [[*rooms["kitchen"], "pear"], [*rooms["kitchen"], "pear"], ["bed", "pillow", "lamp"]]
    ends = [play(follower, held([], 2) + held(labels, 5), 10.0 * n)[-1] for n, labels in enumerate(visits)]
    assert [situation.new for situation in ends] == [("pear",), (), ()]
