"""The paper's equations, against values that come from elsewhere."""

import numpy as np
import pytest
from scipy.stats import entropy, multivariate_normal, norm
from sklearn.mixture import GaussianMixture

from codebook_learner.codebook.encoder import MAX_DEVIATIONS, OFFSET_WEIGHT, FisherEncoding
from codebook_learner.codebook.mixture import Mixture, concatenate, fit_mixture
from codebook_learner.codebook.update import (
    Gaussians,
    absorb_as_published,
    fuse,
    runnalls_cost,
    sampled_divergence,
    simplify,
)


def random_mixture(count, dimensions, seed=0):
    random = np.random.default_rng(seed)
    roots = random.normal(size=(count, dimensions, dimensions))
    covariances = roots @ roots.transpose(0, 2, 1) + np.eye(dimensions)
    return Mixture(random.dirichlet(np.ones(count)), random.normal(0, 2, (count, dimensions)), covariances)


def weighted_densities(mixture, points):
    words = zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
    return np.array(
        [weight * multivariate_normal(mean, spread).pdf(points) for weight, mean, spread in words]
    )


def on_a_line(weights, means):
    return Mixture(weights, np.array(means)[:, None], np.ones((len(means), 1, 1)))


def word(mixture, row):
    return Gaussians(mixture.weights, mixture.means, mixture.covariances).take(np.array([row]))


@pytest.mark.parametrize("dimensions", [2, 3, 4])
def test_eq_1_to_4_match_scipy(dimensions):
    mixture, points = random_mixture(5, dimensions), np.random.default_rng(1).normal(0, 2, (50, dimensions))
    joint = weighted_densities(mixture, points)
    assert mixture.log_density(points) == pytest.approx(np.log(joint.sum(axis=0)))
    assert mixture.histogram(points) == pytest.approx((joint / joint.sum(axis=0)).mean(axis=1))


def test_a_feature_far_from_every_word_goes_to_the_nearest():
    assert on_a_line([0.5, 0.5], [0, 1]).histogram(np.array([[1e4]])) == pytest.approx([0, 1])


def test_eq_6_finds_the_mixture_that_scikit_learn_finds():
    random = np.random.default_rng(0)
    clusters = (((0, 0), 300), ((7, 1), 200), ((2, 8), 100))
    points = np.vstack([random.normal(size=(n, 2)) @ [[1, 0.5], [0, 1]] + at for at, n in clusters])
    ours = fit_mixture(points, 3, 0.1, random, tolerance=1e-10)
    theirs = GaussianMixture(3, reg_covar=0.1, tol=1e-10, random_state=0).fit(points)
    a, b = ours.weights.argsort(), theirs.weights_.argsort()
    assert ours.weights[a] == pytest.approx(theirs.weights_[b], abs=1e-4)
    assert ours.means[a] == pytest.approx(theirs.means_[b], abs=1e-3)
    assert ours.covariances[a] == pytest.approx(theirs.covariances_[b], abs=1e-3)


def test_em_gives_one_word_for_one_colour():
    mixture = fit_mixture(np.full((40, 2), 3.0), 5, 0.5, np.random.default_rng(0))
    assert mixture.means.tolist() == [[3, 3]]
    assert mixture.covariances[0] == pytest.approx(0.5 * np.eye(2))


def test_eq_8_to_11_weigh_each_mixture_by_its_key_points():
    both = concatenate(on_a_line([0.25, 0.75], [0, 1]), 300, on_a_line([1.0], [5]), 100)
    assert both.weights == pytest.approx([3 / 16, 9 / 16, 1 / 4])
    assert both.means.ravel().tolist() == [0, 1, 5]


def test_eq_12_to_14_give_the_moments_of_the_pooled_samples():
    random = np.random.default_rng(0)
    samples = random.normal(0, 1, (30, 3)), random.normal(2, 3, (70, 3))

    def moments(rows):
        return Gaussians(
            np.array([len(rows) / 100]), rows.mean(axis=0)[None], np.cov(rows.T, bias=True)[None]
        )

    for ours, pooled in zip(fuse(*map(moments, samples)), moments(np.vstack(samples)), strict=True):
        assert ours == pytest.approx(pooled)


def test_eq_15_to_17_match_scipy():
    # N(0, 1) with weight 0.3 and N(2, 1) with 0.1 fuse to mean 0.5 and variance 1 + 0.75 * 0.25 * 4.
    mixture, draws = on_a_line([0.3, 0.1], [0, 2]), np.random.default_rng(0).normal(size=(200, 1))
    samples = 0.5 + np.sqrt(1.75) * draws[:, 0]
    pair = 0.3 * norm(0, 1).pdf(samples) + 0.1 * norm(2, 1).pdf(samples)
    expected = entropy(pair, 0.4 * norm(0.5, np.sqrt(1.75)).pdf(samples))
    assert sampled_divergence(word(mixture, 0), word(mixture, 1), draws) == pytest.approx([expected])


def test_runnalls_cost_of_a_small_case():
    # Only the variance along the gap changes, from 1 to 1.75.
    mixture = Mixture([0.3, 0.1], [[0, 0, 0], [1.2, 0, 1.6]], [np.eye(3)] * 2)
    assert runnalls_cost(word(mixture, 0), word(mixture, 1)) == pytest.approx([0.2 * np.log(1.75)])


def test_simplification_fuses_the_cheapest_pairs_until_the_threshold_and_the_budget_hold():
    mixture = on_a_line([0.2] * 5, [0, 10, 0.2, 30, 10.4])
    assert sorted(simplify(mixture, runnalls_cost, 0.1, 9).means.ravel()) == pytest.approx([0.1, 10.2, 30])
    assert sorted(simplify(mixture, runnalls_cost, 0, 4).means.ravel()) == pytest.approx([0.1, 10, 10.4, 30])
    assert simplify(mixture, runnalls_cost, 0, 1).means.ravel() == pytest.approx([10.12])


def test_eq_7_fuses_the_birds_head_with_the_old_one_and_adds_its_wings():
    head, tail, wings = (np.full((100, 2), place) for place in (0.0, 30.0, -40.0))
    random = np.random.default_rng(0)
    fish = absorb_as_published(None, np.vstack([head, tail]), 50, random)
    words, key_points = absorb_as_published(fish, np.vstack([head, wings, wings]), 50, random)
    order = words.means[:, 0].argsort()
    assert key_points == 500
    assert words.means[order, 0] == pytest.approx([-40, 0, 30], abs=1e-9)
    assert words.weights[order] == pytest.approx([0.4, 0.4, 0.2])


def test_a_fisher_vector_holds_root_shares_and_offsets():
    encoding = FisherEncoding(on_a_line([0.5, 0.5], [0, 100]))(
        np.array([[1], [100], [100], [100]], np.float32)
    )
    offset = OFFSET_WEIGHT / np.sqrt(1 + 1 / MAX_DEVIATIONS**2)
    assert encoding == pytest.approx([0.5, np.sqrt(0.75), 0.5 * offset, 0], abs=2e-3)
