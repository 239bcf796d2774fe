import numpy as np
import pytest
from scipy.optimize import minimize

from codebook_learner.classifier.matching import OCCAM_EXPONENT, STIFFNESS, category_distances


def test_category_distance_is_the_least_that_an_optimiser_finds():
    offsets = np.random.default_rng(0).normal(size=(4, 50)) + 1
    ridge = STIFFNESS * offsets.var(axis=0).sum()

    def cost(free):
        shares = np.append(free, 1 - free.sum())
        return ((shares @ offsets) ** 2).sum() + ridge * ((shares - 0.25) ** 2).sum()

    padded = np.vstack([offsets, np.full(50, np.nan)])
    expected = minimize(cost, np.zeros(3)).fun * 4**OCCAM_EXPONENT
    assert category_distances(padded @ padded.T) == pytest.approx((expected, ridge / STIFFNESS), rel=1e-4)
