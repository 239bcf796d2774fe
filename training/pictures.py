"""The training set: files of rendered pictures, and batches of them. Each follows from its number."""

from __future__ import annotations

import multiprocessing
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from training import draws
from training.rendering import PICTURE, Renderer
from training.samples import Sample, make_sample
from training.scenery.places import random_scene
from training.scenery.rare_places import rare_scene

PICTURES_PER_SCENE = 5
RARE_EVERY = 6
"""One in so many files is of rare scenes."""
BATCHES = {160: 6, 176: 5, 208: 4}
"""How many windows of each side make a batch."""


class Pictures(NamedTuple):
    """So many `files` in a `folder`, each of so many `scenes`."""

    folder: Path
    files: int
    scenes: int = 100

    def render(self) -> None:
        """Render the files that are missing."""
        self.folder.mkdir(parents=True, exist_ok=True)
        if missing := [number for number in range(self.files) if not self._path(number).exists()]:
            with multiprocessing.get_context("spawn").Pool(
                min(len(missing), multiprocessing.cpu_count())
            ) as pool:
                for path in pool.imap(self._render_file, missing):
                    print(f"rendered {path}", flush=True)

    def draw(self) -> np.ndarray:
        """Return a random `PICTURE`."""
        file = _mapped(self._path(draws.integer(0, self.files - 1)))
        return file[draws.integer(0, len(file) - 1)]

    def batch(self, step: int, part: int) -> Sample:
        """Return one process's part of a training step. All parts have windows of one size."""
        cv2.setNumThreads(0)
        draws.seed(1_000_000 + step)
        side = draws.pick(*BATCHES)
        draws.seed(1_000_000 + step, 1 + part)
        samples = [make_sample(self.draw(), side) for _ in range(BATCHES[side])]
        return Sample(*map(np.stack, zip(*samples, strict=True)))

    def _path(self, number: int) -> Path:
        return self.folder / f"{number:03}.npy"

    def _render_file(self, number: int) -> Path:
        cv2.setNumThreads(0)
        pictures = np.zeros((self.scenes, PICTURES_PER_SCENE), PICTURE)
        for scene in range(self.scenes):
            draws.seed(number, scene)
            renderer = Renderer(rare_scene() if (number + 1) % RARE_EVERY == 0 else random_scene())
            for view in range(PICTURES_PER_SCENE):
                pictures[scene, view] = renderer.picture()
        np.save(unfinished := self._path(number).with_suffix(".part.npy"), pictures.ravel())
        return unfinished.rename(self._path(number))


@cache
def _mapped(path: Path) -> np.ndarray:
    return np.load(path, mmap_mode="r")
