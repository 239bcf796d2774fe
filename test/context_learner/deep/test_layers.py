"""The energy, and what the layers do for each other."""

import itertools

import numpy as np
import pytest

from context_learner import ContextLearner, ContextModel, ContextSettings
from context_learner.deep.network import DeepNetwork, posteriors
from context_learner.deep.subcontexts import prior_weights

FLAT = ContextSettings(method="flat")
INDOORS = ["wall", "floor", "lamp", "door", "window", "switch"]
KITCHEN, OFFICE = [*INDOORS, "kettle", "pan", "oven"], [*INDOORS, "desk", "monitor", "pen"]
GARDEN = ["tree", "grass", "spade", "fence", "hose"]


def test_the_energy_is_a_distribution_whose_posteriors_inference_finds(learned):
    learner = learned([list("abc"), list("ab"), list("def"), list("ef")] * 4)
    network = DeepNetwork.from_arrays(learner.model().arrays, 6)
    weights, biases = network.first_layer(np.arange(6))
    scenes = np.array(list(itertools.product((0, 1), repeat=6)))
    joint = np.exp(scenes @ weights + biases)[:, :, None] * network.coupling  # exp(−E) by v, s and c.
    assert joint.sum() == pytest.approx(1, abs=1e-4)
    assert joint.sum(axis=(0, 1)) == pytest.approx([0.5, 0.5], abs=1e-4)
    given_scene = joint / joint.sum(axis=(1, 2), keepdims=True)
    first, contexts = posteriors(scenes @ weights + biases, network.coupling)
    assert first == pytest.approx(given_scene.sum(axis=2), abs=1e-6)
    assert contexts == pytest.approx(given_scene.sum(axis=1), abs=1e-6)


def test_a_label_that_follows_the_units_needs_fewer_scenes_than_one_that_is_anywhere():
    follows, anywhere = prior_weights(np.array([[40.0, 20], [0, 20]]), np.array([[40.0], [40]]), 1)
    assert follows < 1 < 5 < anywhere


def test_an_unclear_scene_is_answered_at_the_level_that_is_sure(learned):
    learner = learned([KITCHEN, OFFICE, GARDEN] * 8)
    clear, unclear = learner.infer(KITCHEN), learner.infer(INDOORS)
    assert clear.sure == (clear.id, clear.probability)
    assert unclear.probability < 0.7
    assert unclear.sure == (*clear.ancestors, pytest.approx(1, abs=0.01))
    assert learned([["cup", "a", "b", "c"], ["cup", "x", "y", "z"]] * 8).infer(["cup"]).sure.id == 0


def test_several_strays_are_found_without_casting_doubt_on_the_rest(home, rooms):
    inference = home.infer([*rooms["kitchen"][:3], "drill", "pen"])
    assert {label for label, _ in inference.out_of_place} == {"drill", "pen"}


def test_nothing_is_out_of_place_in_the_only_context(learned):
    learner = learned([[*INDOORS, "tea"], [*INDOORS, "coffee"]] * 20)
    assert learner.infer([*INDOORS, "tea", "coffee"]).out_of_place == ()


def test_a_state_and_a_model_without_subcontexts_keep_their_ids_and_names(learned):
    stored = learned([KITCHEN, OFFICE, GARDEN] * 8)
    for context in stored.contexts()[1:]:
        stored.name(context.id, f"room {context.id}")
    state, arrays = (
        {name: array for name, array in whole.items() if not name.startswith("subcontext")}
        for whole in (stored.state(), stored.model().arrays)
    )
    migrated = ContextLearner.from_state(state)
    assert migrated.contexts() == stored.contexts()
    assert migrated.state().keys() == stored.state().keys()
    migrated.learn(KITCHEN)
    for room in (KITCHEN, OFFICE, GARDEN):
        now, before = migrated.infer(room), stored.infer(room)
        assert (now.id, now.name, now.ancestors) == (before.id, before.name, before.ancestors)
    assert ContextModel(stored.labels, arrays).presence(["tree"])["hose"] > 0.5
