"""Gaussian mixtures, their fit by EM, and a codebook of them. Equations are those of Oliveira et al."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

LOG_NEGLIGIBLE = -40.0
"""Log ratios are clipped here, which changes no sum and keeps slow subnormal numbers out."""
MIN_SUPPORT = 1e-3
"""A component that explains less than this much of one feature is dropped."""


@dataclass(frozen=True, eq=False)
class Mixture:
    """A Gaussian mixture with full covariances, whose components are visual words.

    Attributes:
        weights: (K,) positive.
        means: (K, D).
        covariances: (K, D, D) positive definite.
    """

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    def __post_init__(self) -> None:
        for name in ("weights", "means", "covariances"):
            values = np.array(getattr(self, name), np.float64, order="C")
            values.flags.writeable = False
            object.__setattr__(self, name, values)

    def __len__(self) -> int:
        return len(self.weights)

    def check(self) -> None:
        """Raise ValueError unless the arrays describe a mixture."""
        shapes = self.weights.shape, self.means.shape, self.covariances.shape
        count, dimensions = self.means.shape if self.means.ndim == 2 else (0, 0)
        if not count * dimensions or shapes[::2] != ((count,), (count, dimensions, dimensions)):
            raise ValueError(f"a mixture needs shapes (K,), (K, D) and (K, D, D), not {shapes}")
        if not all(np.isfinite(values).all() for values in (self.weights, self.means, self.covariances)):
            raise ValueError("a mixture must hold finite numbers only")
        if self.weights.min() <= 0:
            raise ValueError(f"a mixture's weights must be positive, not {self.weights.min()}")
        if (smallest := np.linalg.eigvalsh(self.covariances).min()) <= 0:
            raise ValueError(
                f"a mixture's covariances must be positive definite; one has variance {smallest}"
            )

    @cached_property
    def coefficients(self) -> np.ndarray:
        """(K, M) whose product with `monomials(x)` is log(ω_k p(x, μ_k, Σ_k)), the terms of Eq. 1."""
        precisions, (i, j) = np.linalg.inv(self.covariances), index_pairs(self.means.shape[1])
        linear = np.einsum("kij,kj->ki", precisions, self.means)
        offset = np.linalg.slogdet(2 * np.pi * self.covariances)[1] + (linear * self.means).sum(axis=1)
        return np.column_stack(
            [np.log(self.weights) - offset / 2, linear, precisions[:, i, j] / (-1 - (i == j))]
        )

    def log_density(self, features: np.ndarray) -> np.ndarray:
        """Eq. 1: the (N,) log densities of (N, D) features."""
        return posteriors(self.coefficients, monomials(features))[1]

    def histogram(self, features: np.ndarray) -> np.ndarray:
        """Eq. 2 to 4: the (K,) soft histogram of (N, D) features, normalised to sum to 1."""
        return posteriors(self.coefficients, monomials(features))[0].mean(axis=1)


@cache
def index_pairs(dimensions: int) -> tuple[np.ndarray, ...]:
    """All i and j with i ≤ j."""
    return np.triu_indices(dimensions)


def monomials(features: np.ndarray) -> np.ndarray:
    """Expand (N, D) features to (M, N): 1, each x_i, each x_i x_j with i ≤ j.

    A Gaussian's log density is linear in these, and so are its sufficient statistics: either step of EM is
    one matrix product.
    """
    terms = np.ones((features.shape[1] + 1, len(features)), features.dtype)
    terms[1:] = features.T
    return np.concatenate([terms[i] * terms[i:] for i in range(len(terms))])


def posteriors(coefficients: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eq. 3: (K, N) memberships and (N,) log densities, from (K, M) coefficients and (M, N) monomials."""
    joint = coefficients.astype(terms.dtype, copy=False) @ terms
    peak = joint.max(axis=0)
    joint -= peak
    np.exp(np.maximum(joint, LOG_NEGLIGIBLE, out=joint), out=joint)
    total = joint.sum(axis=0)
    joint *= 1 / total
    return joint, peak + np.log(total)


def concatenate(first: Mixture, first_count: float, second: Mixture, second_count: float) -> Mixture:
    """Eq. 8 to 11: both mixtures' components, each mixture weighted by how much it stands for."""
    weights = np.concatenate([first.weights * first_count, second.weights * second_count])
    return Mixture(
        weights / (first_count + second_count),
        np.concatenate([first.means, second.means]),
        np.concatenate([first.covariances, second.covariances]),
    )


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


@dataclass(frozen=True, eq=False)
class Codebook:
    """One mixture for each cue that has been seen (Eq. 5 of Oliveira et al.)."""

    mixtures: Mapping[str, Mixture]

    def __post_init__(self) -> None:
        for mixture in self.mixtures.values():
            mixture.check()
        object.__setattr__(self, "mixtures", dict(sorted(self.mixtures.items())))

    @cached_property
    def id(self) -> str:
        """A hash of the content, in hexadecimal."""
        digest = hashlib.blake2b(digest_size=8)
        for name, mixture in self.mixtures.items():
            digest.update(f"{name}{mixture.means.shape}".encode())
            for values in (mixture.weights, mixture.means, mixture.covariances):
                digest.update(values.astype("<f8").tobytes())
        return digest.hexdigest()

    @property
    def size(self) -> int:
        """The number of words, over all cues."""
        return sum(map(len, self.mixtures.values()))
