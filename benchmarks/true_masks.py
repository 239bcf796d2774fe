"""The things of labelled frames as views under their true masks, so that only recognition is scored."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from object_views import View
from teachable.evaluation.labelled_frames import LabelledFrame, LabelledFrames

FEWEST_PIXELS = 300

Scene = list[tuple[str, View]]


def things_of(labelled: LabelledFrame) -> Iterator[tuple[str, View]]:
    for number, name in labelled.names.items():
        if (mask := labelled.labels == number).sum() >= FEWEST_PIXELS:
            yield name, View.from_mask(labelled.frame, mask).thinned()


def scenes_of(*folders: Path) -> list[Scene]:
    return [list(things_of(labelled)) for folder in folders for labelled in LabelledFrames(folder)]
