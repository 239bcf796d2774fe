from types import SimpleNamespace

from teachable_console.questions import Sightings


def item(id, confidence=0.0, truncated=False):
    return SimpleNamespace(id=id, confidence=confidence, truncated=truncated)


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

    def questions(showing=()):
        reply = console.call("questions", showing=showing)
        return [sorted(question["sightings"]) for question in reply["questions"]], reply["still_open"]

    assert questions([1]) == ([[2, 3, 5], [4, 6], [1]], True)
    outcome = console.call("answer", sightings=[2, 3, 5], label="bowl")
    assert outcome["undo"]["description"] == "teach 'bowl' from 3 views"
    console.call("skip", sightings=[1])
    assert questions([2, 3, 5]) == ([[4, 6]], False)
    console.call("answer", sightings=[4], label="", ignore=True)
    assert questions()[0] == []  # The other sighting looks like the thing to ignore.
