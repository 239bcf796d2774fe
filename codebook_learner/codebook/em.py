"""Expectation maximisation: the mixture of one view (Eq. 6 of Oliveira et al.)."""

from __future__ import annotations

import numpy as np

from codebook_learner.codebook.mixture import Mixture, index_pairs, monomials, posteriors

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
    sums = sums[sums[:, 0] > MIN_SUPPORT]
    moments, (i, j) = np.empty((len(sums), dimensions + 1, dimensions + 1)), index_pairs(dimensions + 1)
    moments[:, i, j] = moments[:, j, i] = sums / sums[:, :1]
    covariances = moments[:, 1:, 1:] - moments[:, 1:, :1] * moments[:, :1, 1:] + floor * np.eye(dimensions)
    return Mixture(sums[:, 0] / sums[:, 0].sum(), moments[:, 0, 1:], covariances)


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
