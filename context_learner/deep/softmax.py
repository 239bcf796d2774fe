"""A layer of hidden units of which one is on."""

from __future__ import annotations

import numpy as np
from scipy import sparse

VISIBLE_SHARES = np.array([1.0, 0.3], np.float32)
"""A camera mostly sees all of a place, and sometimes a corner. Then what is missing says little."""


def normalised(logits: np.ndarray) -> np.ndarray:
    """Softmax along the last axis. Its floor keeps out denormal numbers, which are very slow."""
    odds = np.exp(np.maximum(logits - logits.max(axis=-1, keepdims=True), -40))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def log_empty(presence: np.ndarray) -> np.ndarray:
    """Return the (visible shares, K) log probability of seeing nothing, from the (K, V) presence."""
    absence = -VISIBLE_SHARES[:, None, None] * presence
    absence += 1  # In place, and summed by einsum, in half the time: this runs for every scene.
    return np.asarray(np.einsum("skv->sk", np.log(absence, out=absence)))


def log_joint(table: sparse.csr_matrix, presence: np.ndarray, scenes: np.ndarray) -> np.ndarray:
    """Return the (P, K) log probability, up to a constant, of each row of a table with each unit."""
    absent = np.log(1 - presence)
    biases = absent.sum(axis=1) + np.log(scenes + 1e-9).astype(np.float32)
    return np.asarray(table @ (np.log(presence) - absent).T + biases)


def sample(logits: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Draw one position along the last axis from the softmax of the logits, by the Gumbel trick."""
    return np.asarray(
        (logits - np.log(random.standard_exponential(logits.shape, np.float32) + 1e-12)).argmax(-1)
    )
