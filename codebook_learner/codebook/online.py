"""The codebook, learned one view at a time (Eq. 5 to 17 of Oliveira et al.)."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping

import numpy as np

from codebook_learner.codebook.encoder import check_cues
from codebook_learner.codebook.mixture import Codebook, Mixture, concatenate
from codebook_learner.codebook.update import (
    CountedMixture,
    absorb,
    absorb_as_published,
    runnalls_cost,
    simplify,
)
from codebook_learner.features.cues import describe, word_budgets
from codebook_learner.settings import ObjectSettings
from object_views import View

SHARES = {"taught": 0.8, "seen": 0.2}
"""Of the codebook, however many views each source has: hours of looking do not crowd out the lessons."""
MAX_GAIN = 4.0
"""In nats a feature: the most that one view counts towards a release."""
GAIN_PER_VIEW = 0.5
"""In nats: the gain that pays for encoding one stored view again."""
MAX_SEEN = 1000
"""Unlabelled views fade once there are more than this, so that a new place is still learned."""
_FIELDS = ("weights", "means", "covariances")
MAX_REMEMBERED = 256
SENSOR_NOISE = 0.25
"""Root mean square difference of two views' feature means and deviations, below which they are one view."""


class CodebookLearner:
    """Learns visual words without labels, and decides when they are worth a new codebook.

    Attributes:
        codebook: The latest release; None before the first view.
    """

    def __init__(self, settings: ObjectSettings, seed: int = 0) -> None:
        self._settings, self._seed = settings, seed
        self._budgets = word_budgets(settings.method, settings.max_words)
        self._mixtures: dict[str, dict[str, CountedMixture]] = {source: {} for source in SHARES}
        self._duplicates = {source: DuplicateFilter() for source in SHARES}
        self._views = dict.fromkeys(SHARES, 0)
        self._gains = dict.fromkeys(SHARES, 0.0)
        self.codebook: Codebook | None = None

    def observe(self, view: View, taught: bool = False) -> bool:
        """Learn from a view, unless it repeats a recent one. True if that released a new `codebook`."""
        features = describe(view, self._settings.method)
        source = "taught" if taught or self._settings.method == "paper" else "seen"
        if not self._duplicates[source].admit(features):
            return False
        self._absorb(source, features)
        if self.codebook is not None and features.keys() <= self.codebook.mixtures.keys():
            self._gains[source] += self._gain(source, features, self.codebook)
            views = self._views["taught"] + (min(self._views["seen"], MAX_SEEN) if source == "seen" else 0)
            if self._gains[source] <= GAIN_PER_VIEW * views:
                return False
        cues = {cue for mixtures in self._mixtures.values() for cue in mixtures}
        self.codebook = Codebook({cue: self._blend(cue) for cue in cues})
        self._gains = dict.fromkeys(SHARES, 0.0)
        return True

    def state(self) -> dict[str, np.ndarray]:
        """Return all that `from_state` needs."""
        state = {}
        for source, mixtures in self._mixtures.items():
            state[f"{source}.views"] = np.array(self._views[source])
            state[f"{source}.gain"] = np.array(self._gains[source])
            for cue, (mixture, amount) in mixtures.items():
                state[f"{source}.{cue}.amount"] = np.array(amount)
                state |= _store(f"{source}.{cue}", mixture)
        for cue, mixture in self.codebook.mixtures.items() if self.codebook else ():
            state |= _store(f"codebook.{cue}", mixture)
        return state

    @classmethod
    def from_state(
        cls, state: Mapping[str, np.ndarray], settings: ObjectSettings, seed: int = 0
    ) -> CodebookLearner:
        """Carry on from a `state`. Raises ValueError if it is damaged or of another method."""
        learner = cls(settings, seed)
        try:
            for source in SHARES:
                learner._views[source] = int(state[f"{source}.views"])
                learner._gains[source] = float(state[f"{source}.gain"])
                for cue, mixture in _restore(state, source, settings.method).mixtures.items():
                    learner._mixtures[source][cue] = CountedMixture(
                        mixture, float(state[f"{source}.{cue}.amount"])
                    )
            if any(learner._views.values()):
                learner.codebook = _restore(state, "codebook", settings.method)
        except KeyError as error:
            raise ValueError(f"the codebook's state lacks the array {error}") from None
        return learner

    def _absorb(self, source: str, features: Mapping[str, np.ndarray]) -> None:
        random = np.random.default_rng([self._seed, sum(self._views.values())])
        update = absorb_as_published if self._settings.method == "paper" else absorb
        mixtures = self._mixtures[source]
        for cue, values in features.items():
            mixture, amount = update(mixtures.get(cue), values, self._budgets[cue], random)
            mixtures[cue] = CountedMixture(mixture, min(amount, MAX_SEEN) if source == "seen" else amount)
        self._views[source] += 1

    def _gain(self, source: str, features: Mapping[str, np.ndarray], codebook: Codebook) -> float:
        """How much better a release would explain the view, in the cue where it helps most."""
        gain = 0.0
        for cue, values in features.items():
            sample = values[::5]
            shared = all(cue in mixtures for mixtures in self._mixtures.values())
            better = self._mixtures[source][cue].mixture.log_density(sample).mean()
            better += np.log(SHARES[source]) if shared else 0
            gain = max(gain, float(better - codebook.mixtures[cue].log_density(sample).mean()))
        return min(gain, MAX_GAIN)

    def _blend(self, cue: str) -> Mixture:
        taught, seen = (self._mixtures[source].get(cue) for source in SHARES)
        if taught and seen:
            both = concatenate(taught.mixture, SHARES["taught"], seen.mixture, SHARES["seen"])
            return simplify(both, runnalls_cost, 0.0, self._budgets[cue])
        return self._mixtures["taught" if taught else "seen"][cue].mixture


def _store(prefix: str, mixture: Mixture) -> dict[str, np.ndarray]:
    return {f"{prefix}.{field}": getattr(mixture, field) for field in _FIELDS}


def _restore(state: Mapping[str, np.ndarray], prefix: str, method: str) -> Codebook:
    cues = {key.split(".")[1] for key in state if key.startswith(f"{prefix}.") and key.count(".") == 2}
    codebook = Codebook(
        {cue: Mixture(*(state[f"{prefix}.{cue}.{field}"] for field in _FIELDS)) for cue in cues}
    )
    check_cues(codebook, method)
    return codebook


class DuplicateFilter:
    """Remembers the last views that it admitted."""

    def __init__(self) -> None:
        self._summaries: dict[tuple[str, ...], deque[np.ndarray]] = {}

    def admit(self, features: Mapping[str, np.ndarray]) -> bool:
        """Remember a view's features and return True, unless they repeat a remembered view's."""
        summary = _summarise(features)
        alike = self._summaries.setdefault(tuple(features), deque(maxlen=MAX_REMEMBERED))
        if alike and ((np.array(alike) - summary) ** 2).sum(axis=1).min() <= len(summary) * SENSOR_NOISE**2:
            return False
        alike.append(summary)
        return True


def _summarise(features: Mapping[str, np.ndarray]) -> np.ndarray:
    """The mean and deviation of every feature."""
    columns = [np.ascontiguousarray(values.T) for values in features.values()]
    return np.concatenate([[], *(moment(rows, axis=1) for rows in columns for moment in (np.mean, np.std))])
