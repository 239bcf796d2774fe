"""What every method promises."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from context_learner import ContextLearner, ContextModel, ContextSettings, Inference, units

METHODS = st.sampled_from(["default", "flat", "dibm", "irbm", "stacked_irbm"])


def test_before_any_scene_there_is_no_context(settings):
    learner = ContextLearner(settings)
    learner.learn([])
    assert learner.infer(["mug"]) == Inference()
    assert learner.contexts() == []
    assert learner.model().prior(["mug"]) == {}
    assert ContextLearner.from_state(learner.state(), settings).contexts() == []


def test_the_first_scene_makes_a_context(settings, learned):
    learner = learned([["kettle", "mug", "mug"]], settings)
    (context,) = learner.contexts()
    inference = learner.infer(["mug", "never learned"])
    assert (context.id, context.layer, context.parent, context.scenes) == (1, 0, None, 1)
    assert (inference.id, inference.name) == (1, context.name)
    assert [label for label, _ in inference.expected] == ["kettle"]
    assert learner.infer(["never learned"]).id == 0
    assert learner.labels == ("kettle", "mug")


def test_a_restored_learner_goes_on_exactly_as_the_original(settings, learned, visits, rooms):
    original = learned(visits(20), settings, seed=3)
    original.name(1, "Küche")
    restored = ContextLearner.from_state(original.state(), settings, seed=3)
    assert restored.infer(rooms["office"]) == original.infer(rooms["office"])
    for scene in [*visits(10, seed=1), ["new", "things"]]:
        original.learn(scene)
        restored.learn(scene)
    assert restored.contexts() == original.contexts()
    assert restored.infer(["mug"]) == original.infer(["mug"])
    assert all(array.dtype.kind in "uif" for array in original.state().values())


def test_spelling_and_questions_change_nothing(settings, learned, visits):
    plain, respelled = learned(visits(8), settings), ContextLearner(settings)
    for scene in visits(8):
        respelled.learn([label[::-1] for label in scene])
        respelled.infer(["gum"])
    assert plain.model().prior(["mug"]) == {k[::-1]: p for k, p in respelled.model().prior(["gum"]).items()}


def test_the_model_travels_as_arrays_and_stays_as_it_was(settings, learned, visits):
    learner = learned(visits(8), settings)
    model = learner.model()
    expected = learner.infer(["mug"]).expected
    learner.learn(["mug", "pen", "new"])
    prior = ContextModel(model.labels, model.arrays).prior(["mug", "never learned"])
    assert all(array.dtype == np.float32 for array in model.arrays.values())
    assert [prior[label] for label, _ in expected] == pytest.approx([p for _, p in expected], abs=1e-5)
    with pytest.raises(ValueError, match="fit"):
        ContextModel(model.labels[1:], model.arrays)


def test_an_object_in_sight_explains_its_label_away(home):
    prior, presence = home.model().prior(["mug", "bowl"]), home.model().presence(["mug", "bowl"])
    assert prior["kettle"] == presence["kettle"] > prior["mug"] > prior["drill"]
    assert presence["mug"] > 0.9


def test_forget_rename_and_merge(settings, learned, visits):
    learner = learned(visits(8), settings)
    before = learner.infer(["mug"])
    learner.rename("mug", "cup")
    assert learner.infer(["cup"]).expected == before.expected
    learner.rename("bowl", "plate")
    learner.forget("spoon")
    learner.forget("never learned")
    learner.rename("never learned", "pen")
    assert set(learner.labels) & {"mug", "cup", "bowl", "plate", "spoon", "pen"} == {"cup", "plate", "pen"}
    for label in learner.labels:
        learner.forget(label)
    assert learner.contexts() == []
    learner.learn(["mug"])
    assert learner.infer(["mug"]).id > 0


def test_naming(settings, learned):
    learner = learned([["mug"]], settings)
    learner.name(1, "<b>desk</b>")
    assert learner.infer(["mug"]).name == learner.contexts()[0].given_name == "<b>desk</b>"
    learner.name(1, "")
    assert (learner.contexts()[0].name, learner.contexts()[0].given_name) == ("mug", "")
    with pytest.raises(KeyError, match="7"):
        learner.name(7, "hall")


def test_a_damaged_state_is_refused(settings, learned, visits):
    state = learned(visits(8), settings).state()
    for name, array in state.items():
        if name != "told":  # Format 2 lacks it.
            with pytest.raises(ValueError, match="damaged"):
                ContextLearner.from_state({key: state[key] for key in state if key != name}, settings)
        if array.size > 1 and name != "memberships":
            with pytest.raises(ValueError, match="damaged"):
                ContextLearner.from_state(
                    {**state, name: array[..., :-1] if "link" in name or "bias" in name else array[:-1]},
                    settings,
                )


def test_a_state_of_another_method_is_refused():
    with pytest.raises(ValueError, match="method 'dibm', not 'default'"):
        ContextLearner.from_state(ContextLearner.paper().state())


@pytest.mark.parametrize("scene", ["mug", None, [3], ["mug", ""], [["mug"]], [str(i) for i in range(257)]])
def test_a_bad_scene_is_refused_and_changes_nothing(scene, home):
    before = home.labels, home.contexts()
    with pytest.raises(ValueError, match="label"):
        home.learn(scene)
    assert (home.labels, home.contexts()) == before


def test_the_vocabulary_has_a_limit(home, monkeypatch):
    monkeypatch.setattr(units, "MAX_LABELS", len(home.labels))
    home.learn(["mug"])
    with pytest.raises(ValueError, match="'one more' would pass the limit"):
        home.learn(["mug", "one more"])


@pytest.mark.parametrize(
    "bad", [{"method": "rbm"}, {"window_s": 0}, {"settle_s": math.nan}, {"remembered_scenes": 5}]
)
def test_a_bad_setting_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        ContextSettings(**bad)


LABELS = st.sampled_from("abcdefghijkl") | st.text(min_size=1, max_size=3)
LEARN = st.tuples(st.just("learn"), st.lists(LABELS, max_size=8))
CALLS = st.one_of(
    LEARN,
    st.tuples(
        st.just("learn"), st.sampled_from([list("abc"), list("def"), list("deg"), list("hijk"), ["l"]])
    ),
    st.tuples(st.just("forget"), LABELS),
    st.tuples(st.just("rename"), LABELS, LABELS),
    st.tuples(st.just("name"), st.integers(0, 6), st.text(max_size=2)),
)


@pytest.mark.filterwarnings("error")
@given(st.just("default") | METHODS, st.lists(CALLS, min_size=12, max_size=40), st.lists(LABELS, max_size=6))
def test_any_calls_give_finite_results_or_a_named_error(method, calls, query):
    settings = ContextSettings(method=method, scenes_per_layer=5)
    learner, published = ContextLearner(settings), set()
    for call, *arguments in calls:
        if call == "name" and not learner.resolve(arguments[0]):
            with pytest.raises(KeyError):
                learner.name(*arguments)
            continue
        getattr(learner, call)(*arguments)
        contexts, inference = {context.id: context for context in learner.contexts()}, learner.infer(query)
        listed = [*inference.expected, *inference.out_of_place, *inference.others]
        listed += [*learner.model().prior(query).items(), (inference.id, inference.probability)]
        assert all(0 <= probability <= 1 for _, probability in listed)
        assert (inference.id in contexts) == bool(set(query) & set(learner.labels) and contexts)
        assert all(c.parent is None or contexts[c.parent].layer > c.layer for c in contexts.values())
        published |= contexts.keys()
        assert not contexts or {learner.resolve(old) for old in published} == contexts.keys()
    restored, model = ContextLearner.from_state(learner.state(), settings), learner.model()
    assert restored.infer(query) == learner.infer(query)
    assert all(restored.resolve(old) == model.resolve(old) == learner.resolve(old) for old in published)
