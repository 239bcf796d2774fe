"""The equations of Doğan et al., against values worked out by hand or by SciPy."""

import math

import numpy as np
import pytest
from scipy.special import expit, softmax
from scipy.stats import entropy

from context_learner import ContextLearner, ContextSettings
from context_learner.boltzmann import (
    IncrementalRBM,
    LayeredNetwork,
    PublishedMachine,
    closest_distance,
    new_unit_weights,
    weakest_confidence,
    weight_change,
)


def test_eq_1():
    # Weights of ±ln 3 make every probability 3/4 or 1/4. The noise turns the hidden unit on, and of the
    # visible units only the second, whose hidden probability is 1/4.
    weights = np.array([[math.log(3)], [-math.log(3)]])
    change = weight_change(np.array([1.0, 0.0]), weights, noise=np.array([0.7, 0.8, 0.2]))
    assert change.ravel() == pytest.approx([0.1 * 3 / 4, -0.1 * 1 / 4])


def test_eq_2_and_3():
    assert weakest_confidence(np.array([[1.0, -4.0], [-0.3, -0.7], [-5.0, 2.0]])) == -0.3


@pytest.mark.parametrize(("baseline", "units"), [(-29.51, 1), (-29.49, 2)])
def test_eq_4_adds_a_unit_when_confidence_falls_below_exp_of_minus_a_half(baseline, units):
    layer = IncrementalRBM(np.array([[40.0], [-30.0]]), baseline)  # Saturated, so Eq. 1 changes nothing.
    layer.learn(np.array([1.0, 0.0]), np.random.default_rng(0))
    assert layer.size == units
    assert layer.baseline == pytest.approx(baseline if units == 1 else -1 / 30)


def test_eq_5_stays_finite_where_the_sum_vanishes():
    weights = np.array([[1.0, 3.0], [-1.5, 1.0], [0.0, 0.0], [-0.01, 0.0]])
    assert new_unit_weights(weights) == pytest.approx([0.25, -2, 10, -10])


def test_eq_7_and_8():
    weights = np.random.default_rng(0).normal(size=(6, 3))
    a, b, c = softmax(weights, axis=0).T
    distances = [(entropy(p, q) + entropy(q, p)) / 2 for p, q in ((a, b), (a, c), (b, c))]
    assert closest_distance(weights) == pytest.approx(min(distances))


@pytest.mark.parametrize(
    ("method", "ratio", "layers"), [("dibm", 0.09, 2), ("dibm", 0.11, 1), ("irbm", 0.09, 1)]
)
def test_eq_9_adds_a_layer_when_two_units_come_close(method, ratio, layers):
    weights = np.array([[40.0, 40.0, 40.0], [-30.0, -35.0, -39.0]])
    weights = np.vstack([weights, [[39.0, 38.0, 37.0]]])
    machine = PublishedMachine(ContextSettings(method=method), seed=0)
    state = {
        "weights_0": weights,
        "baselines": np.array([-30.0]),
        "top_baseline": np.array(closest_distance(weights) / ratio),
        "scenes": np.array(0),
        "unit_layers": np.zeros(3, int),
        "unit_scenes": np.zeros(3, int),
    }
    machine.restore(state, labels=3)
    machine.learn(np.array([0, 2]), 3, {})
    assert [layer.size for layer in machine.layers] == [3, 1][:layers]


def test_eq_6_takes_the_baseline_when_the_second_unit_comes(visits):
    learner = ContextLearner.paper()
    for scene in visits(50):
        learner.learn(scene)
        state = learner.state()
        if len(learner.contexts()) == 2:
            break
        assert state["top_baseline"] == 0
    assert state["top_baseline"] == closest_distance(state["weights_0"]) > 0


def test_a_stack_freezes_its_finished_layers(learned, visits):
    learner = learned(visits(50), ContextSettings(method="stacked_irbm", scenes_per_layer=150))
    before = learner.state()
    for scene in visits(5):
        learner.learn(scene)
    assert np.array_equal(learner.state()["weights_0"], before["weights_0"])
    assert not np.array_equal(learner.state()["weights_1"], before["weights_1"])


def test_mean_field_settles_where_each_layer_agrees_with_both_neighbours():
    random = np.random.default_rng(0)
    first, second, third = weights = [random.normal(size=shape) for shape in ((5, 4), (4, 3), (3, 2))]
    low, middle, top = LayeredNetwork(weights).mean_field(np.array([0, 3]))
    assert low == pytest.approx(expit((first[0] + first[3] + second @ middle) / 2), abs=1e-3)
    assert middle == pytest.approx(expit((low @ second + third @ top) / 2), abs=1e-3)
    assert top == pytest.approx(expit(middle @ third))


def test_a_new_top_layer_does_not_blind_the_machine_to_the_scene():
    rooms = np.array([[3.0, -3], [3, -3], [-3, 3], [-3, 3]])
    network = LayeredNetwork([rooms, np.array([[0.01], [-0.01]])])
    assert network.predict(np.array([0]))[1] > 0.8 > 0.2 > network.predict(np.array([2]))[1]
