"""The visual words of every cue, named by their content."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from codebook_learner.codebook.mixture import Mixture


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
