"""The default's mathematics, against enumeration, sequential prediction and finite differences."""

import itertools
import math

import numpy as np
import pytest
from scipy.special import log_softmax

from context_learner.deep import links
from context_learner.deep.links import Links
from context_learner.deep.network import DeepNetwork, probabilities_summing_to
from context_learner.deep.review import PRIOR_SCENES, Prior

FREQUENCY = np.array([0.2, 0.5, 0.1])
SCENES = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 1], [0, 1, 1], [0, 0, 1]], float)


def predicted_in_turn(scenes):
    """The chain rule: each scene's probability given those before it, and its seat in the restaurant."""
    total = math.log(math.factorial(len(scenes) - 1))
    for count, scene in enumerate(scenes):
        on = (scenes[:count].sum(axis=0) + PRIOR_SCENES * FREQUENCY) / (count + PRIOR_SCENES)
        total += np.log(np.where(scene, on, 1 - on)).sum()
    return total


def test_the_gain_of_a_split_is_a_ratio_of_marginal_likelihoods():
    gain = Prior(FREQUENCY).split_gain(np.array([SCENES[:2].sum(0), SCENES[2:].sum(0)]), np.array([2.0, 3.0]))
    assert gain == pytest.approx(
        predicted_in_turn(SCENES[:2]) + predicted_in_turn(SCENES[2:]) - predicted_in_turn(SCENES)
    )


def test_the_hidden_layer_is_a_distribution_over_all_scenes():
    presence = np.array([[0.9, 0.8, 0.1], [0.2, 0.1, 0.7]], np.float32)
    network = DeepNetwork(presence, np.array([3, 1], np.float32), Links())
    joint = {on: np.exp(network.log_joint(np.flatnonzero(on))) for on in itertools.product((0, 1), repeat=3)}
    assert sum(joint.values()) == pytest.approx([0.75, 0.25], abs=1e-6)
    whole, corner = 0.9 * 0.2 * 0.9, 0.27 * 0.76 * 0.97
    assert joint[1, 0, 0][0] == pytest.approx(0.75 * (0.95 * whole + 0.05 * corner), abs=1e-6)


@pytest.mark.parametrize("total", [0.001, 1.0, 3.95])
def test_shifted_probabilities_keep_their_order_and_meet_the_total(total):
    probabilities = probabilities_summing_to(np.array([9.0, 3.0, 0.0, -6.0]), total)
    assert probabilities.sum() == pytest.approx(total, rel=0.01)
    assert (np.diff(probabilities) < 0).all()


def test_links_climb_the_pseudo_likelihood():
    base, scene, lateral = np.log(np.full(5, 0.2, np.float32)), np.array([0, 1, 3]), Links()
    lateral.widen(5)
    for earlier in ([0, 1, 2], [1, 3, 4], [0, 3]):
        lateral.learn(np.array(earlier), base)

    def objective(trial):
        total = 0
        for hidden in scene:
            shown = scene[scene != hidden]
            logits = base + trial.field(shown)
            logits[shown] = -np.inf
            total += log_softmax(logits)[hidden]
        return total / math.sqrt(len(scene))

    before = lateral.state()
    lateral.learn(scene, base)
    for name, after in (("link_weights", lateral.weights), ("label_biases", lateral.biases)):
        for index in range(after.shape[1]):
            nudge = np.zeros(after.shape)
            nudge[0, index] = 1e-3
            up, down = (
                objective(Links.from_arrays({**before, name: before[name] + d}, 5)) for d in (nudge, -nudge)
            )
            slope, (weight, experience) = (up - down) / 2e-3, before[name][:, index]
            step = links.LEARNING_RATE * slope / math.sqrt(experience + slope**2)
            assert after[0, index] == pytest.approx(weight + step, abs=1e-3)


def test_links_are_bounded_and_keep_the_pairs_in_use(monkeypatch):
    monkeypatch.setattr(links, "MAX_LINKS", 20)
    lateral, random = Links(), np.random.default_rng(0)
    lateral.widen(40)
    for _ in range(60):
        lateral.learn(np.array([0, 1]), np.zeros(40, np.float32))
        lateral.learn(np.sort(random.choice(40, 3, replace=False)), np.zeros(40, np.float32))
    assert lateral.ends.shape[1] <= 20
    assert [0, 1] in lateral.ends.T.tolist()
