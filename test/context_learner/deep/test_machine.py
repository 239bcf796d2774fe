"""What the default finds."""

import numpy as np
import pytest

from context_learner import ContextLearner, ContextSettings
from context_learner.deep import review

pytestmark = pytest.mark.slow


def drawn(presence, kinds, seed=0):
    vectors = np.random.default_rng(seed).random((len(kinds), presence.shape[1])) < presence[kinds]
    return [[str(label) for label in np.flatnonzero(vector)] for vector in vectors]


def planted(groups, each, shared=4, own=4):
    presence = np.full((groups * each, groups * (shared + each * own)), 0.02)
    for kind, row in enumerate(presence):
        row[kind // each * shared :][:shared] = 0.8
        row[groups * shared + kind * own :][:own] = 0.8
    return presence


def typical(presence):
    return [[str(label) for label in np.flatnonzero(row > 0.5)] for row in presence]


@pytest.mark.parametrize("seed", range(4))
def test_two_tables_seen_five_times_are_two_contexts(seed, learned, finest, rooms):
    random, tables = np.random.default_rng(seed), [rooms["kitchen"], rooms["office"]]
    scenes = [
        [*random.permutation(table)[1:], "phone"][: random.integers(4, 6)]
        for table in tables
        for _ in range(5)
    ]
    learner = learned(scenes if seed % 2 else [scenes[i] for i in random.permutation(10)], seed=seed)
    assert len(finest(learner)) == len({learner.infer(table).id for table in tables}) == 2


def test_one_table_stays_one_context_through_swaps_and_partial_views(learned):
    table = ["kettle", "plate", "bowl", "spoon"]
    assert len(learned([[*table, "mug"], [*table, "glass"], table[:2]] * 40).contexts()) == 1


def test_noise_is_one_context(learned):
    assert len(learned(drawn(np.linspace(0.02, 0.5, 20)[None], np.zeros(400, int))).contexts()) == 1


@pytest.mark.parametrize("in_turn", [False, True])
def test_both_levels_of_a_planted_hierarchy_are_found(in_turn, learned):
    presence, kinds = planted(groups=3, each=2), np.random.default_rng(1).integers(6, size=300)
    learner = learned(drawn(presence, np.sort(kinds) if in_turn else kinds))
    found = [learner.infer(scene) for scene in typical(presence)]
    assert np.bincount([context.layer for context in learner.contexts()]).tolist() == [6, 3]
    assert len({inference.id for inference in found}) == 6
    assert [i.ancestors for i in found[::2]] == [i.ancestors for i in found[1::2]]
    assert len({inference.ancestors for inference in found}) == 3


def test_depth_is_not_preset(learned):
    scenes = [
        [f"{part}{copy}" for part in (a, a + b, a + b + c) for copy in range(3)]
        for a in "ab"
        for b in "cd"
        for c in "ef"
    ]
    learner = learned(scenes * 6)
    layers = {context.id: context.layer for context in learner.contexts()}
    assert np.bincount(list(layers.values())).tolist() == [8, 4, 2]
    assert [layers[above] for above in learner.infer(scenes[0]).ancestors] == [2, 1]


def test_revisits_are_not_new_evidence(learned, finest):
    random = np.random.default_rng(0)
    scenes = drawn(random.beta(0.4, 1.2, (3, 30)), np.arange(180) % 3)
    learner = learned(scenes)
    assert len(finest(learner)) == 3
    for scene in scenes * 6:
        learner.learn([label for label in scene if random.random() > 0.1])
    assert len(finest(learner)) == 3


def test_memory_is_bounded_and_spares_a_rare_context(learned, rooms):
    busy = drawn(np.full((1, 40), 0.2), np.zeros(600, int))
    learner = learned([rooms["workshop"]] * 3 + busy, ContextSettings(remembered_scenes=256))
    assert 255 <= len(learner.state()["visits"]) <= 256
    assert learner.infer(rooms["workshop"]).id == 1 != learner.infer(busy[0]).id


@pytest.mark.parametrize(("name", "contexts"), [("", 1), ("shed", 2)])
def test_a_place_seen_once_long_ago_stays_a_context_only_if_named(
    name, contexts, learned, rooms, monkeypatch
):
    monkeypatch.setattr(review, "FORGOTTEN_AFTER", 20)
    learner = learned([rooms["kitchen"], rooms["workshop"]])
    learner.name(2, name)
    for _ in range(25):
        learner.learn(rooms["kitchen"])
    assert len(learner.contexts()) == contexts


def test_a_name_stays_with_its_place_as_others_appear(learned, visits, rooms):
    learner = learned([rooms["kitchen"]])
    learner.name(1, "kitchen")
    for scene in [rooms["office"]] * 10 + visits(20):
        learner.learn(scene)
    assert [learner.infer(room).name == "kitchen" for room in rooms.values()] == [True, False, False]
    assert learner.infer(rooms["kitchen"]).id == 1


@pytest.mark.parametrize(("names", "survivors"), [({}, [1]), ({2: "b"}, [2]), ({1: "a", 2: "b"}, [1, 2])])
def test_ids_and_names_survive_a_merge(names, survivors, learned, rooms):
    kitchen = [*rooms["kitchen"], "pan"]
    learner = learned([kitchen[:3], kitchen[3:]])  # Two corners look like two places, at first.
    for context, name in names.items():
        learner.name(context, name)
    assert len(learner.contexts()) == 2
    for _ in range(10):
        learner.learn(kitchen)
    learner = ContextLearner.from_state(learner.state())
    assert {context.id: context.given_name for context in learner.contexts()} == {
        i: names.get(i, "") for i in survivors
    }
    assert sorted({learner.resolve(1), learner.resolve(2)}) == survivors


def test_a_group_keeps_its_id_and_name_as_it_grows(learned):
    presence = planted(groups=2, each=3)
    learner = learned(drawn(presence, np.tile([0, 1, 3, 4], 30)))
    (group,) = learner.infer(typical(presence)[0]).ancestors
    learner.name(group, "upstairs")
    for scene in drawn(presence, np.tile(np.arange(6), 20), seed=1):
        learner.learn(scene)
    assert learner.infer(typical(presence)[2]).ancestors == (group,)
    assert [context.name for context in learner.contexts() if context.id == group] == ["upstairs"]


def test_a_name_is_made_of_telling_objects_rather_than_common_ones(learned, visits, rooms):
    learner = learned(["wall", *scene] for scene in visits(8))
    assert set(learner.infer(["drill"]).name.split(", ")) < set(rooms["workshop"])


def test_a_context_lists_only_objects_seen_in_it(learned, rooms):
    for context, room in zip(learned(rooms.values()).contexts(), rooms.values(), strict=True):
        assert {label for label, _ in context.objects} == set(room)


def test_one_object_is_enough_to_expect_the_others(home, rooms):
    home.learn(["key"])  # A small context must not win just because little of it is missing.
    inference = home.infer(["mug"])
    assert inference.id == home.infer(rooms["kitchen"]).id
    assert {label for label, p in inference.expected if p > 0.25} == {"kettle", "bowl", "spoon"}
    assert inference.expected[0].probability > 0.7
    assert inference.out_of_place == ()


def test_an_object_out_of_place(home, rooms):
    inference = home.infer([*rooms["kitchen"], "drill"])
    assert (inference.id, inference.others) == (home.infer(rooms["kitchen"]).id, ())
    assert [label for label, _ in inference.out_of_place] == ["drill"]


@pytest.mark.parametrize("seen", [3, 5])
def test_a_mixed_scene_reports_both_contexts(seen, home, rooms):
    inference = home.infer(rooms["kitchen"][:seen] + rooms["office"][:seen])
    ((other, probability),) = inference.others
    assert {inference.id, other} == {home.infer(rooms[room]).id for room in ("kitchen", "office")}
    assert inference.probability >= probability > 0.7
    assert inference.out_of_place == ()


def test_links_tell_apart_what_a_context_lumps_together(learned):
    table = ["kettle", "plate", "bowl", "spoon", "fork", "knife"]
    learner = learned([[*table, "tea"], [*table, "coffee", "milk"], [*table, "coffee", "milk"], table] * 25)
    assert len(learner.contexts()) == 1
    with_coffee, with_tea = (learner.model().prior([*table[:3], drink]) for drink in ("coffee", "tea"))
    assert with_coffee["milk"] > with_tea["milk"] + 0.1


def test_forgetting_a_whole_room_removes_its_context_only(home, rooms):
    kept = home.infer(rooms["office"]).id, home.infer(rooms["workshop"]).id
    for label in rooms["kitchen"]:
        home.forget(label)
    assert tuple(context.id for context in home.contexts()) == kept
