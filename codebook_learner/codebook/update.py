"""How a view's words are added to a cue's, and fused (Eq. 7 and 12 to 17 of Oliveira et al.)."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from codebook_learner.codebook.mixture import Mixture, concatenate, fit_mixture
from codebook_learner.features.cues import FLOOR

VIEW_WORDS = 6
"""Components fitted to a view."""
VIEW_FEATURES = 400
"""About how many features they are fitted to."""
VIEW_TOLERANCE = 0.02
"""In nats. A view's words are about to be fused with others, so a rough fit will do."""
# The paper names these three, and gives no values.
PAPER_Q = 5
PAPER_T = 0.001
PAPER_O = 200


class CountedMixture(NamedTuple):
    """A mixture, and how much it stands for: views by default, features in the paper's method."""

    mixture: Mixture
    amount: float


def absorb(
    known: CountedMixture | None, features: np.ndarray, max_words: int, random: np.random.Generator
) -> CountedMixture:
    """Add a view's (N, D) features. Words are fused only to keep to the budget, so they cannot collapse."""
    sample = features[:: max(len(features) // VIEW_FEATURES, 1)]
    mixture, amount = _joined(known, fit_mixture(sample, VIEW_WORDS, FLOOR, random, VIEW_TOLERANCE), 1)
    return CountedMixture(simplify(mixture, runnalls_cost, 0.0, max_words), amount)


def absorb_as_published(
    known: CountedMixture | None, features: np.ndarray, max_words: int, random: np.random.Generator
) -> CountedMixture:
    """Add a view's (N, D) features, and fuse words while Eq. 15 holds."""
    mixture, amount = _joined(known, fit_mixture(features, PAPER_Q, FLOOR, random), len(features))
    cost = partial(sampled_divergence, draws=random.standard_normal((PAPER_O, features.shape[1])))
    return CountedMixture(simplify(mixture, cost, PAPER_T, max_words), amount)


def _joined(known: CountedMixture | None, mixture: Mixture, amount: float) -> CountedMixture:
    if known is None:
        return CountedMixture(mixture, amount)
    return CountedMixture(concatenate(*known, mixture, amount), known.amount + amount)


class Gaussians(NamedTuple):
    """P weighted Gaussians: (P,), (P, D) and (P, D, D)."""

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    def take(self, rows: np.ndarray) -> Gaussians:
        """Return a copy of the given rows."""
        return Gaussians(self.weights.take(rows), self.means.take(rows, 0), self.covariances.take(rows, 0))

    def log_densities(self, samples: np.ndarray) -> np.ndarray:
        """(P, O) log of weight × density, each Gaussian at its own (P, O, D) samples, up to one constant."""
        offsets = samples - self.means[:, None]
        distances = np.einsum("pod,pod->po", offsets @ np.linalg.inv(self.covariances), offsets)
        log_peaks = np.log(self.weights) - 0.5 * np.linalg.slogdet(self.covariances)[1]
        return log_peaks[:, None] - 0.5 * distances


FusionCost = Callable[[Gaussians, Gaussians], np.ndarray]


def fuse(first: Gaussians, second: Gaussians) -> Gaussians:
    """Eq. 12 to 14: for each pair, the Gaussian with the same weight, mean and covariance."""
    weights = first.weights + second.weights
    share = (first.weights / weights)[:, None]
    gap = first.means - second.means
    means = second.means + share * gap
    share = share[:, None]
    between = share * (1 - share) * gap[:, :, None] * gap[:, None, :]
    return Gaussians(weights, means, share * first.covariances + (1 - share) * second.covariances + between)


def sampled_divergence(first: Gaussians, second: Gaussians, draws: np.ndarray) -> np.ndarray:
    """Eq. 15 to 17: the divergence of each pair from its fusion, both normalised over the fusion's samples.

    Args:
        draws: (O, D) standard normal numbers, from which the samples are made.
    """
    fused = fuse(first, second)
    samples = fused.means[:, None] + draws @ np.linalg.cholesky(fused.covariances).transpose(0, 2, 1)
    pair = _normalised(np.logaddexp(first.log_densities(samples), second.log_densities(samples)))
    single = _normalised(-0.5 * (draws**2).sum(axis=1)[None])
    return (np.exp(pair) * (pair - single)).sum(axis=1)


def runnalls_cost(first: Gaussians, second: Gaussians) -> np.ndarray:
    """Runnalls' upper bound on the divergence that fusing each pair adds to the whole mixture."""
    fused = fuse(first, second)
    volumes = [words.weights * np.linalg.slogdet(words.covariances)[1] for words in (fused, first, second)]
    return (volumes[0] - volumes[1] - volumes[2]) / 2


def simplify(mixture: Mixture, cost: FusionCost, threshold: float, max_words: int) -> Mixture:
    """Fuse the cheapest pair while it costs less than `threshold`, or there are more than `max_words`."""
    alive = np.arange(len(mixture))
    words = Gaussians(mixture.weights, mixture.means, mixture.covariances).take(alive)
    costs = np.full((len(alive), len(alive)), np.inf)
    rows, columns = np.triu_indices(len(alive), 1)
    costs[rows, columns] = cost(words.take(rows), words.take(columns))
    while len(alive) > 1 and (costs.min() < threshold or len(alive) > max_words):
        kept, dropped = np.array(np.unravel_index(costs.argmin(), costs.shape))[:, None]
        for values, fused in zip(words, fuse(words.take(kept), words.take(dropped)), strict=True):
            values[kept] = fused
        alive = alive[alive != dropped]
        costs[dropped] = costs[:, dropped] = costs[:, kept] = np.inf
        others = alive[alive != kept]
        costs[kept, others] = cost(words.take(kept.repeat(len(others))), words.take(others))
    return Mixture(*words.take(alive))


def _normalised(log_values: np.ndarray) -> np.ndarray:
    shifted = log_values - log_values.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
