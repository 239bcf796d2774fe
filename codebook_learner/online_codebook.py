"""The codebook, learned one view at a time."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from codebook_learner.codebook import Codebook
from codebook_learner.em import fit_mixture
from codebook_learner.features import describe
from codebook_learner.mixture import Mixture, concatenate
from codebook_learner.settings import ObjectSettings
from codebook_learner.simplification import runnalls_cost, simplify
from object_views import View


class CodebookLearner:
    """Learns visual words without labels."""

    def __init__(self, settings: ObjectSettings, seed: int = 0) -> None:
        self._settings, self._seed = settings, seed
        self._mixtures: dict[str, Mixture] = {}
        self._views = self._released = 0
        self.codebook: Codebook | None = None

    def observe(self, view: View, taught: bool = False) -> bool:
        """Learn from a view; True if that released a new codebook."""
        random = np.random.default_rng([self._seed, self._views])
        for name, features in describe(view, self._settings.method).items():
            mixture = fit_mixture(features[::3], 6, 1.0, random, 0.02)
            if name in self._mixtures:
                mixture = concatenate(self._mixtures[name], self._views, mixture, 1)
            self._mixtures[name] = simplify(mixture, runnalls_cost, 1e-3, self._settings.max_words)
        self._views += 1
        if self._views < 1.4 * self._released:
            return False
        self._released, self.codebook = self._views, Codebook(self._mixtures)
        return True

    def state(self) -> dict[str, np.ndarray]:
        """Return all that `from_state` needs."""
        state = {"views": np.array(self._views)}
        for name, mixture in self._mixtures.items():
            for field in ("weights", "means", "covariances"):
                state[f"{name}.{field}"] = getattr(mixture, field)
        return state

    @classmethod
    def from_state(
        cls, state: Mapping[str, np.ndarray], settings: ObjectSettings, seed: int = 0
    ) -> CodebookLearner:
        """Carry on from a stored state."""
        learner = cls(settings, seed)
        learner._views = learner._released = int(state["views"])
        for name in {key.split(".")[0] for key in state if "." in key}:
            learner._mixtures[name] = Mixture(
                *(state[f"{name}.{f}"] for f in ("weights", "means", "covariances"))
            )
        learner.codebook = Codebook(learner._mixtures) if learner._views else None
        return learner
