"""The things of labelled frames as views under their true masks, so that only recognition is scored."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from object_views import View
from object_views.grid.grid import Grid
from object_views.segmentation.finder import Segmentation
from teachable.evaluation.labelled_frames import LabelledFrame, LabelledFrames

FEWEST_PIXELS = 300

Scene = list[tuple[str, View]]


def things_of(labelled: LabelledFrame) -> Iterator[tuple[str, View]]:
    """As `View.from_mask` for each, with one run of the network for all."""
    grid = Grid.of(labelled.frame)
    cutter = Segmentation.of(grid).cutter
    for number, name in labelled.names.items():
        if (mask := labelled.labels == number).sum() >= FEWEST_PIXELS:
            view = cutter.view(grid.labels_of_pixels(mask), whole=True) or View.from_mask(
                labelled.frame, mask
            )
            yield name, view.thinned()


def things_of_picture(picture: np.ndarray, labels: np.ndarray, names: dict[int, str]) -> Scene:
    masks = ((name, labels == number) for number, name in names.items())
    return [
        (name, View.from_mask(picture, mask).thinned()) for name, mask in masks if mask.sum() >= FEWEST_PIXELS
    ]


def scenes_of(*folders: Path) -> list[Scene]:
    return [list(things_of(labelled)) for folder in folders for labelled in LabelledFrames(folder)]
