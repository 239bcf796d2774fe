"""Contexts with nothing taught: on recordings, in simulated rooms, and with `--models` on photographs.

Each place is visited four times, in turn. A visit shows up to ten frames of another quarter of its recording,
each for 4 s. NMI is between context and place at the last visit. A change is one of the context within a
frame's last 2 s, or in a simulated room after its first 3 s.
"""

from __future__ import annotations

import argparse
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import normalized_mutual_info_score as nmi

from context_learner import ContextLearner
from object_views import Frame
from teachable import read_frames
from teachable.evaluation.results import Table, new_robot
from teachable.readers.images import read_color
from teachable.simulation import SimulatedCamera, make_room, orbit

RECORDINGS = "videos/kitchen", "frames/apc_shelf", "frames/packed_tote", "frames/icbin_heaps", "videos/hands"
OTHERS = "more/kitchen", "more/household", "more/osd", "more/gripper", "more/ycb_video"
RATE, SECONDS = 3, 4
Visits = Sequence[Sequence[Frame]]


def visits_of(path: Path) -> Visits:
    frames = [replace(frame, pose=None) for frame in read_frames(path)]
    quarters = np.array_split(np.arange(len(frames)), 4)
    return [
        [frames[row] for row in np.unique(np.linspace(*rows[[0, -1]], 10).astype(int))] for rows in quarters
    ]


def simulated(kind: str) -> Visits:
    camera = SimulatedCamera()
    return [
        [camera.render(make_room(kind, 7 + lap), pose).frame for pose in orbit(4, -25, 25)]
        for lap in range(4)
    ]


def tour(places: Sequence[Visits], *, doorways: bool = True) -> dict[str, Any]:
    stamps, last, changes, delays = itertools.count(), [], 0, []
    with new_robot(None) as robot:
        for lap, (number, visits) in itertools.product(range(4), enumerate(places)):
            if doorways:
                robot.reset_scene()
            shown = [frame for frame in visits[lap] for _ in range(RATE * SECONDS)]
            ids = [robot.observe(replace(frame, stamp=next(stamps) / RATE)).context.id for frame in shown]
            ids = np.reshape([key and robot.get_context(key).id for key in ids], (-1, RATE * SECONDS))
            if lap == 3:
                last += [(number, key) for key in ids[:, -1]]
                changes += np.count_nonzero(
                    np.diff(ids[:, 2 * RATE :] if doorways else ids.ravel()[3 * RATE :])
                )
                delays.append((1 + max(np.flatnonzero(ids[0] != ids[0, -1]), default=-1)) / RATE)
        count = sum(not context.layer for context in robot.list_contexts())
    return {
        "NMI": float(nmi(*zip(*last, strict=True))),
        "contexts": count,
        "changes": changes,
        "delay": max(delays),
    }


def photographs(folder: Path) -> dict[str, Any]:
    paths = sorted(folder.glob("*/*.jpg"))
    with new_robot(None, models=True) as robot:
        scenes = [robot.scene_labels(read_color(path)) for path in paths]
    scores, counts = [], []
    for seed in range(5):
        learner = ContextLearner(seed=seed)
        for row in np.random.default_rng(seed).permutation(len(scenes)):
            learner.learn(scenes[row])
        scores.append(
            nmi([path.parent.name for path in paths], [learner.infer(scene).id for scene in scenes])
        )
        counts.append(sum(not context.layer for context in learner.contexts()))
    return {"NMI": float(np.mean(scores)), "contexts": max(counts), "changes": None, "delay": None}


def rows(data: Path, models: bool) -> Iterator[dict[str, Any]]:
    if models:
        yield {"places": "photographs", **photographs(data / "photos/rooms")}
    for name, paths in (("recordings", RECORDINGS), ("others", OTHERS)):
        yield {"places": name, **tour([visits_of(data / path) for path in paths])}
    yield {
        "places": "simulated",
        **tour([*map(simulated, ("kitchen", "office", "workshop"))], doorways=False),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--models", action="store_true")
    args = parser.parse_args()
    Table("contexts", "", list(rows(args.data, args.models))).show()


if __name__ == "__main__":
    main()
