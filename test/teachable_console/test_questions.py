from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from codebook_learner import Alternative
from teachable_console.questions import SURELY_ALIKE, rank_questions
from teachable_console.sightings import Sightings, appearance
from teachable_core.results import Recognition
from teachable_core.seeing.kinds import ALIKE


def item(id, confidence=0.0, truncated=False):
    return SimpleNamespace(id=id, kind_id=0, confidence=confidence, truncated=truncated)


def test_it_keeps_one_view_of_each_whole_thing_in_doubt(dome):
    sightings, views = Sightings(), dict.fromkeys((1, 2, 3), dome(1))
    objects = [item(1), item(2, confidence=0.95), item(3, truncated=True)]
    assert sightings.look(0.0, objects, {})
    for second in range(1, 5):
        assert not sightings.look(second, objects, views)
    assert [kept.looks for kept in sightings.by_id().values()] == [4]


def test_it_is_bounded_and_a_thing_that_stayed_outlasts_flickers(dome):
    sightings, stays, flicker = Sightings(limit=5), dome(1), dome(2)
    for second in range(3):
        sightings.look(second, [item(1)], {1: stays})
    for second in range(3, 50):
        sightings.look(second, [item(second)], {second: flicker})
    views = [kept.view for kept in sightings.by_id().values()]
    assert len(views) == 5 and stays in views


def test_one_answer_names_many_sightings_and_the_commonest_comes_first(start_console, dome):
    console = start_console()
    for number, kind in enumerate([1, 2, 2, 3, 2, 3], 1):
        console.feed.sightings.look(number, [item(number)], {number: dome(kind, noise=number)})
    listed = [0, *console.feed.sightings.by_id()]

    def ids(*numbers):
        return [listed[number] for number in numbers]

    def questions(*showing):
        while not (reply := console.call("questions", showing=ids(*showing)))["up_to_date"]:
            pass
        return [sorted(map(listed.index, each["sightings"])) for each in reply["questions"]], bool(
            reply["showing"]
        )

    assert questions(1) == ([[2, 3, 5], [4, 6], [1]], True)
    outcome = console.call("answer", sightings=ids(2, 3, 5), label="bowl")
    assert outcome["undo"]["description"] == "teaching “bowl” from 3 views"
    console.call("skip", sightings=ids(1))
    assert questions(2, 3, 5) == ([[4, 6]], False)
    outcome = console.call("answer", sightings=ids(4), label="", ignore=True)
    assert questions()[0] == []  # The other sighting looks like the thing to ignore.
    console.call("undo", change_id=outcome["undo"]["id"])
    assert questions(4, 6) == ([[4, 6]], True)


def test_only_sure_sightings_are_ticked_and_the_best_guess_leads(start_console, dome):
    console, sure = start_console(), dome(1)
    paler = replace(sure, colors=np.clip(sure.colors + np.array([30, 0, 0]), 0, 255))
    assert SURELY_ALIKE < np.linalg.norm(appearance(sure) - appearance(paler)) < ALIKE
    for number, view in enumerate([sure, paler, dome(1, noise=1)], 1):
        console.feed.sightings.look(number, [item(number)], {number: view})
    (question,) = console.call("questions", showing=[])["questions"]
    assert (question["sightings"], question["ticked"]) == (
        ids := list(console.feed.sightings.by_id()),
        ids[::2],
    )

    answer = Recognition("mug", False, 0.3, (Alternative("can", 0.1),))
    (ranked,) = rank_questions(console.feed.sightings.by_id().values(), lambda view: answer, 99)
    assert [guess.label for guess in ranked.guesses] == ["mug", "can"]


def test_questions_outlast_a_restart_and_their_ids_are_not_given_out_again(tmp_path, dome):
    with closing(Sightings(tmp_path)) as sightings:
        for second in range(3):
            sightings.look(second, [item(1), item(2, 0.5), item(3)], {key: dome(key) for key in (1, 2, 3)})
        ids = list(sightings.by_id())
        sightings.drop(ids[2:])
    with closing(Sightings(tmp_path, scope="a recording/")) as sightings:
        assert sightings.by_id() == {}
    with closing(Sightings(tmp_path)) as sightings:
        sightings.look(0, [item(1)], {1: dome(4)})
        kept = sightings.by_id()
    assert [(one.confidence, one.looks) for one in kept.values()] == [(0, 3), (0.5, 3), (0, 1)]
    assert list(kept)[:2] == ids[:2] and max(kept) > ids[2]
    np.testing.assert_array_equal(kept[ids[1]].view.colors, dome(2).colors)
