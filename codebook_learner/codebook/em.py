"""Expectation maximisation: the mixture of one view (Eq. 6 of Oliveira et al.)."""

from __future__ import annotations

import numpy as np

from codebook_learner.codebook.mixture import Mixture, monomials, posteriors
from object_views.kernel import kernel

MIN_SUPPORT = 1e-3
"""A component that explains less than this much of one feature is dropped."""


def fit_mixture(
    features: np.ndarray,
    components: int,
    floor: float,
    random: np.random.Generator,
    tolerance: float = 1e-3,
    max_steps: int = 100,
) -> Mixture:
    """Fit a mixture to (N, D) features.

    Args:
        components: The most components; there are fewer if the features have fewer distinct values.
        floor: Variance added to every component along every axis.
        tolerance: Gain in mean log likelihood below which EM stops.
    """
    centre = features.mean(axis=0, dtype=np.float64)
    terms = monomials(features - centre)
    dimensions = len(centre)
    memberships = _seed_memberships(terms[1 : dimensions + 1], components, random)
    mixture = _maximise(memberships @ terms.T, dimensions, floor)
    previous = -np.inf
    for _ in range(max_steps):
        memberships, log_densities = posteriors(mixture.coefficients, terms)
        mixture = _maximise(memberships @ terms.T, dimensions, floor)
        likelihood = log_densities.mean()
        if abs(likelihood - previous) < tolerance:
            break
        previous = likelihood
    return Mixture(mixture.weights, mixture.means + centre, mixture.covariances)


def _maximise(sums: np.ndarray, dimensions: int, floor: float) -> Mixture:
    """The M step, from each component's (K, M) membership-weighted sums of monomials."""
    return Mixture(*_moments(sums[sums[:, 0] > MIN_SUPPORT], dimensions, float(floor)))


@kernel
def _moments(sums: np.ndarray, size: int, floor: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    means, covariances = np.empty((len(sums), size)), np.empty((len(sums), size, size))
    for k in range(len(sums)):
        for i in range(size):
            means[k, i] = sums[k, 1 + i] / sums[k, 0]
        column = size + 1
        for i in range(size):
            for j in range(i, size):
                covariances[k, i, j] = covariances[k, j, i] = (
                    sums[k, column] / sums[k, 0] - means[k, i] * means[k, j]
                )
                column += 1
            covariances[k, i, i] += floor
    return sums[:, 0] / sums[:, 0].sum(), means, covariances


def _seed_memberships(columns: np.ndarray, components: int, random: np.random.Generator) -> np.ndarray:
    """Assign (D, N) features to centres drawn as k-means++ does; (K, N) of 0 and 1."""
    count = columns.shape[1]
    distances = np.full(count, np.inf)
    nearest = np.zeros(count, np.intp)
    chosen = int(random.integers(count))
    for component in range(components):
        offsets = columns - columns[:, chosen, None]
        to_chosen = np.einsum("dn,dn->n", offsets, offsets)
        nearest[to_chosen < distances] = component
        cumulative = np.minimum(distances, to_chosen, out=distances).cumsum()
        chosen = int(cumulative.searchsorted(random.random() * cumulative[-1]))
    return (nearest == np.arange(components)[:, None]).astype(np.float64)
