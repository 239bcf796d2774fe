"""How well `item.box` fits the whole thing: in simulated rooms, and on real things of published sizes."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from object_views import Box
from teachable.evaluation.labelled_frames import LabelledFrames
from teachable.evaluation.results import Table, new_robot
from teachable.simulation import SimulatedCamera, facing_table, make_room, random_thing

SIZES = {
    **{"dove_soap": (95, 36, 68), "toothpaste": (232, 44, 52)},
    **{"master_chef_can": (102, 102, 139), "cracker_box": (60, 158, 210), "sugar_box": (38, 89, 175)},
    **{"tomato_soup_can": (66, 66, 101), "mustard_bottle": (58, 95, 190), "tuna_fish_can": (85, 85, 33)},
    **{"pudding_box": (35, 110, 89), "gelatin_box": (28, 85, 73), "potted_meat_can": (50, 97, 82)},
    **{"bowl": (159, 159, 53), "wood_block": (85, 85, 200), "foam_brick": (50, 75, 50)},
}
"""Millimetres. Those of the YCB things are from Calli et al., 2015."""
Errors = tuple[np.ndarray, float]


def errors(box: Box, size: np.ndarray, center: np.ndarray | None = None) -> Errors:
    """Return the error of each side as a share, and that of the centre."""
    offset = np.nan if center is None else float(np.linalg.norm(box.center - center))
    return abs(np.sort(box.size) / np.sort(size) - 1), offset


def simulated(height: float, random_things: bool) -> Iterator[tuple[Errors, Errors]]:
    camera, random = SimulatedCamera(), np.random.default_rng(1)
    for seed in range(10, 40):
        things = [random_thing(int(key)) for key in random.integers(10**4, size=5)] if random_things else None
        room = make_room(("kitchen", "office", "workshop")[seed % 3], seed, things)
        shot = camera.render(room, facing_table(random.uniform(-45, 45), 0.8, height))
        with new_robot(None, learning=False) as robot:
            for item in robot.observe(shot.frame).objects:
                pixels = np.bincount(shot.labels.ravel()[item.view.indices] + 1)
                if pixels.argmax() and pixels.max() > (shot.labels == pixels.argmax() - 1).sum() / 2:
                    truth = shot.boxes[pixels.argmax() - 1]
                    yield (
                        errors(item.view.box, truth.size, truth.center),
                        errors(item.box, truth.size, truth.center),
                    )


def real(*folders: Path) -> Iterator[tuple[Errors, Errors]]:
    for labelled in (each for folder in folders for each in LabelledFrames(folder)):
        with new_robot(None, learning=False) as robot:
            for item in robot.observe(labelled.frame).objects:
                number = (pixels := np.bincount(labelled.labels.ravel()[item.view.indices])).argmax()
                overlap = 2 * pixels.max() / (pixels.sum() + (labelled.labels == number).sum())
                if overlap > 0.75 and labelled.names.get(number) in SIZES:
                    size = np.array(SIZES[labelled.names[number]]) / 1000
                    yield errors(item.view.box, size), errors(item.box, size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    data, rows = parser.parse_args().data, []
    cases = {
        "simulated": simulated(1.35, False),
        "simulated, random": simulated(1.35, True),
        "simulated, from low": simulated(1.0, False),
        "YCB-Video": real(data / "frames/ycb_video", data / "more/ycb_video"),
        "packed_tote": real(data / "frames/packed_tote"),
    }
    for name, results in cases.items():
        seen, whole = zip(*results, strict=True)
        fits = [
            np.mean([sides.max() < 0.1 and not offset > 0.008 for sides, offset in each])
            for each in (seen, whole)
        ]
        median = float(np.median([sides for sides, _ in whole]))
        rows.append(
            {"things": name, "count": len(whole), "visible": fits[0], "whole": fits[1], "error": median}
        )
    Table("shapes", "", rows).show()


if __name__ == "__main__":
    main()
