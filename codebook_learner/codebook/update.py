"""The words of one cue, and how a view updates them: Eq. 7 of Oliveira et al."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from codebook_learner.codebook.em import fit_mixture
from codebook_learner.codebook.mixture import Mixture, concatenate
from codebook_learner.codebook.simplification import runnalls_cost, sampled_divergence, simplify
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
