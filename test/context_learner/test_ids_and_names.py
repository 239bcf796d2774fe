"""What a behaviour tree relies on."""

import numpy as np

from context_learner import ContextLearner, ContextModel


def test_every_id_ever_listed_leads_to_a_context():
    random, learner, listed = np.random.default_rng(0), ContextLearner(), set()
    for _ in range(150):
        learner.learn(map(str, random.integers(5) * 5 + random.choice(10, 4, replace=False)))
        listed |= {context.id for context in learner.contexts()}
    present = {context.id for context in learner.contexts()}
    assert listed > present
    for resolver in (learner, learner.model(), ContextLearner.from_state(learner.state())):
        assert {resolver.resolve(old) for old in listed} == present
        assert resolver.resolve(max(listed) + 100) == 0


def test_a_forgotten_room_leaves_its_id_to_another_but_not_its_name(home, rooms):
    kitchen = home.infer(rooms["kitchen"]).id
    home.name(kitchen, "kitchen")
    for label in rooms["kitchen"]:
        home.forget(label)
    assert home.resolve(kitchen) in {context.id for context in home.contexts()}
    assert not any(context.given_name for context in home.contexts())


def test_a_learner_that_catches_up_takes_over_the_ids_given_meanwhile(learned, rooms):
    first = learned([rooms["kitchen"]])
    second = ContextLearner.from_state(first.state())
    for room in ("office", "workshop"):
        first.learn(rooms[room])
    with second.succeeding(first):
        for room in ("workshop", "office"):
            second.learn(rooms[room])
    assert all(second.resolve(first.infer(room).id) == second.infer(room).id for room in rooms.values())


def test_an_automatic_name_holds_while_the_objects_come_and_go(rooms):
    random, learner, names = np.random.default_rng(0), ContextLearner(), set()
    for _ in range(70):
        learner.learn(random.permutation(rooms["kitchen"])[1:].tolist())
        names.add(learner.infer(rooms["kitchen"]).name)
    (name,) = names
    first, *others = name.split(", ")
    learner.rename(first, "jug")
    assert ContextLearner.from_state(learner.state()).contexts()[0].named_after == ("jug", *others)


def test_the_travelling_model_tells_where_things_belong(home, rooms):
    model = ContextModel(home.model().labels, home.model().arrays)
    kitchen, workshop = (home.infer(rooms[room]).id for room in ("kitchen", "workshop"))
    assert [model.belongs_in(label) for label in ("mug", "drill", "pear")] == [kitchen, workshop, 0]
    assert (model.has_seen("mug"), model.has_seen("pear")) == (True, False)
    scene = [*rooms["kitchen"], "drill", "pear"]
    assert [label for label, _ in model.out_of_place(scene)] == ["drill"]
    assert [label for label, _ in model.out_of_place(["drill"], kitchen)] == ["drill"]
    assert model.out_of_place(["drill"], workshop) == model.out_of_place(["drill"]) == ()
