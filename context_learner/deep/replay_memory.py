"""The replay memory. It keeps places rather than scenes, so that coming back is not new evidence."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

FEW_PLACES = 128
"""Up to here every distinct scene is a place, and repeats count as evidence: a home has little else."""

SEEN_AGAIN = 0.88
STRAYS = 0.3
"""On a revisit each object is seen again with this probability, along with this many that are new there."""

SURE_OF_REVISIT = 0.9
"""A scene that is wrongly taken for a revisit is lost as evidence, so doubt makes a new place."""

REVISIT_RATE_STEP = 0.05
REVISIT_RATE_RANGE = (0.02, 0.99)
"""The share of revisits is a running mean over some twenty scenes, which never becomes a certainty."""

RECENT_VISITS = 20
FAINTEST = 0.02
"""A place is the mean of about this many last visits, less the objects that have faded below this share."""

SPARE_ROOM = 0.005
"""Dropping any place rewrites the whole table, so this share of the capacity goes with it."""

PINNED, SAID = 1, 2
"""A place stays in its context: by what a person said of others, or of this very one."""

_BY_ENTRY = ("entry_places", "entry_labels", "entry_shares")
_BY_PLACE = ("visits", "last_visit", "context", "told")


class ReplayMemory:
    """A sparse (P, V) table of how often each label is seen at each place, oldest place first.

    Attributes:
        entry_places, entry_labels, entry_shares: Row, column and value of each entry.
        visits: (P,) scenes seen at each place.
        last_visit: (P,) the number of the last of them.
        context: (P,) the position of each place's hidden unit.
        told: (P,) 0, `PINNED` or `SAID`.
        revisit_rate: Share of recent scenes that were revisits.
    """

    def __init__(self) -> None:
        self.entry_places = np.zeros(0, np.int64)
        self.entry_labels = np.zeros(0, np.int64)
        self.entry_shares = np.zeros(0)
        self.visits = np.zeros(0, np.int64)
        self.last_visit = np.zeros(0, np.int64)
        self.context = np.zeros(0, np.int64)
        self.told = np.zeros(0, np.int64)
        self.revisit_rate = REVISIT_RATE_RANGE[0]

    def __len__(self) -> int:
        return len(self.visits)

    def table(self, members: np.ndarray) -> tuple[sparse.csr_matrix, np.ndarray]:
        """Return the rows of some places, with only the columns that they use, and the labels of those."""
        row = np.full(len(self), -1)
        row[members] = np.arange(len(members))
        entries = np.flatnonzero(row[self.entry_places] >= 0)
        is_used = np.bincount(self.entry_labels[entries]) > 0
        cells = row[self.entry_places[entries]], (np.cumsum(is_used) - 1)[self.entry_labels[entries]]
        return sparse.csr_matrix((self.entry_shares[entries], cells), dtype=np.float32), np.flatnonzero(
            is_used
        )

    def evidence_weights(self) -> np.ndarray:
        """Return (P,): as how many independent scenes each place counts."""
        return np.asarray(np.minimum(self.visits, max(1.0, FEW_PLACES / len(self))))

    def tally(self, weights: np.ndarray, labels: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the (K, V) sightings and (K,) scenes of each context, with (P,) weights on the places."""
        scenes = np.bincount(self.context, weights)
        cells = (self.context * labels).take(self.entry_places) + self.entry_labels
        shares = self.entry_shares * weights.astype(float).take(self.entry_places)
        return np.bincount(cells, shares, len(scenes) * labels).reshape(-1, labels), scenes

    def recognise(self, scene: np.ndarray, log_likelihood: float, frequency: np.ndarray) -> int | None:
        """Return the place that a scene revisits, if any, and update the rate of revisits.

        Args:
            scene: The labels seen.
            log_likelihood: Of the scene, were it a new place of a known context.
            frequency: (V,) how common each label is.
        """
        in_scene = np.zeros(len(frequency), bool)
        in_scene[scene] = True
        hits = np.flatnonzero(in_scene.take(self.entry_labels))
        if len(self) < FEW_PLACES:
            shared = np.bincount(self.entry_places[hits], minlength=len(self))
            same = np.flatnonzero((shared == len(scene)) & (shared == np.bincount(self.entry_places)))
            return int(same[0]) if len(same) else None
        stray = STRAYS * frequency / frequency.sum()
        again = SEEN_AGAIN * self.entry_shares.astype(np.float32)
        terms = np.log(1 - again)
        terms[hits] = np.log1p(again[hits] / stray[self.entry_labels[hits]])
        by_place = np.bincount(self.entry_places, terms) + np.log(stray[scene]).sum() - STRAYS
        best = by_place.max()
        as_revisit = best + np.log(np.exp(by_place - best).mean())
        revisit = float(expit(logit(self.revisit_rate) + as_revisit - log_likelihood))
        rate = self.revisit_rate + REVISIT_RATE_STEP * (revisit - self.revisit_rate)
        self.revisit_rate = float(np.clip(rate, *REVISIT_RATE_RANGE))
        return int(by_place.argmax()) if revisit > SURE_OF_REVISIT else None

    def add(self, scene: np.ndarray, context: int, now: int) -> int:
        """Store a scene as a new place, and return its number."""
        self._add_entries(len(self), scene, 1.0)
        self.visits = np.append(self.visits, 1)
        self.last_visit = np.append(self.last_visit, now)
        self.context = np.append(self.context, context)
        self.told = np.append(self.told, 0)
        return len(self) - 1

    def likeness(self, scene: np.ndarray) -> np.ndarray:
        """Return the (P,) cosine of a scene with each place."""
        shared = np.bincount(self.entry_places, self.entry_shares * np.isin(self.entry_labels, scene))
        return np.asarray(shared / np.sqrt(len(scene) * np.bincount(self.entry_places, self.entry_shares**2)))

    def revisit(self, place: int, scene: np.ndarray, now: int) -> None:
        """Move a place towards what was seen there now."""
        self.visits[place] += 1
        self.last_visit[place] = now
        step = 1 / min(self.visits[place], RECENT_VISITS)
        entries = np.flatnonzero(self.entry_places == place)
        same = self.entry_labels[entries, None] == scene
        self.entry_shares[entries] += step * (same.any(axis=1) - self.entry_shares[entries])
        self._add_entries(place, scene[~same.any(axis=0)], step)
        if self.entry_shares[entries].min() < FAINTEST:
            self._keep_entries(self.entry_shares >= FAINTEST)

    def make_room(self, capacity: int) -> None:
        """Make room in a full memory, at the cost of the largest context, so that rare contexts last."""
        if len(self) < capacity:
            return
        kept = np.ones(len(self), bool)
        for _ in range(len(self) - capacity + 1 + int(SPARE_ROOM * capacity)):
            members = np.flatnonzero(kept & (self.context == np.bincount(self.context, kept).argmax()))
            kept[members[np.lexsort((self.last_visit[members], self.told[members]))[0]]] = False
        self._keep_places(kept)

    def renumber(self, numbers: np.ndarray) -> None:
        """Give each label its new number, or drop it for -1. Places that are left empty go too."""
        self.entry_labels = numbers[self.entry_labels]
        order = np.argsort(-self.entry_shares, kind="stable")
        cells = self.entry_places * (len(numbers) + 1) + self.entry_labels
        largest = np.sort(order[np.unique(cells[order], return_index=True)[1]])
        self._keep_entries(largest[self.entry_labels[largest] >= 0])
        self._keep_places(np.bincount(self.entry_places, minlength=len(self)) > 0)

    def _add_entries(self, place: int, labels: np.ndarray, share: float) -> None:
        self.entry_places = np.append(self.entry_places, np.full(len(labels), place))
        self.entry_labels = np.append(self.entry_labels, labels)
        self.entry_shares = np.append(self.entry_shares, np.full(len(labels), share))

    def _keep_entries(self, kept: np.ndarray) -> None:
        for name in _BY_ENTRY:
            setattr(self, name, getattr(self, name)[kept])

    def _keep_places(self, kept: np.ndarray) -> None:
        self._keep_entries(kept.take(self.entry_places))
        self.entry_places = (np.cumsum(kept) - 1).take(self.entry_places)
        for name in _BY_PLACE:
            setattr(self, name, getattr(self, name)[kept])

    def state(self) -> dict[str, np.ndarray]:
        return {name: np.array(getattr(self, name)) for name in (*_BY_ENTRY, *_BY_PLACE, "revisit_rate")}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        state = {"told": np.zeros_like(state["visits"]), **state}  # Format 2 has none.
        for names in (_BY_ENTRY, _BY_PLACE):
            for name in names:
                if state[name].shape != (len(state[names[0]]),):
                    raise ValueError(f"{name} does not fit {names[0]}")
                setattr(self, name, state[name])
        self.revisit_rate = state["revisit_rate"].item()
