"""The labels that a learner knows, and their visible units."""

from __future__ import annotations

from collections.abc import Iterable, Set

import numpy as np

MAX_LABELS = 20_000
"""Twice the labels of the whole of SUN RGB-D."""

MAX_SCENE_LABELS = 256
"""Different objects in a scene that is learned; its pairs cost the square of this."""


def distinct_labels(labels: Iterable[str]) -> list[str]:
    """Check a scene and drop repeats. The order is kept, but a set is sorted, as its order varies by run."""
    if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
        raise ValueError(f"a scene is a list of labels, such as ['mug', 'kettle'], not {labels!r:.80}")
    listed = list(labels)
    for label in listed:
        if not isinstance(label, str) or not label:
            raise ValueError(f"a label is text that is not empty, not {label!r:.80}")
    return sorted(listed) if isinstance(labels, Set) else list(dict.fromkeys(listed))


class LabelIndex:
    """Numbers labels in the order in which they came, so that no result depends on their spelling."""

    def __init__(self, labels: Iterable[str] = ()) -> None:
        self.labels = tuple(labels)
        self.index = {label: index for index, label in enumerate(self.labels)}

    def scene(self, labels: Iterable[str]) -> np.ndarray:
        """Return the sorted visible units of those labels that are known."""
        return np.array(sorted(self.index[x] for x in distinct_labels(labels) if x in self.index), np.intp)

    def extended(self, labels: list[str]) -> LabelIndex:
        """Return a vocabulary that also holds the labels of a scene."""
        if len(labels) > MAX_SCENE_LABELS:
            raise ValueError(f"the scene has {len(labels)} different labels; the limit is {MAX_SCENE_LABELS}")
        new = tuple(label for label in labels if label not in self.index)
        if len(self.labels) + len(new) > MAX_LABELS:
            raise ValueError(f"{new[-1]!r} would pass the limit of {MAX_LABELS} labels; forget some first")
        return LabelIndex(self.labels + new) if new else self


def renumbering(size: int, dropped: int, heir: int | None) -> np.ndarray:
    """Return the (size,) new number of each visible unit once one is dropped: its heir's, or else -1."""
    numbers = np.arange(size) - (np.arange(size) > dropped)
    numbers[dropped] = -1 if heir is None else numbers[heir]
    return numbers
