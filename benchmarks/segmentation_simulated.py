"""What only the simulated camera can test: furniture, the floor, held objects, and ids on the move.

Usage: python benchmarks/segmentation_simulated.py [--scenes N] [--width 320]
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from object_views import Tracker, View, find_views
from teachable.evaluation.labelled_frames import overlap_scores
from teachable.simulation import CATALOGUE, Shot, SimulatedCamera, facing_table, look_at, make_room
from teachable_core.progress import progress

KINDS = ("kitchen", "office", "workshop")
NAMES = list(CATALOGUE)
Figures = Iterator[tuple[str, float]]


def owner(view: View, shot: Shot) -> int:
    """The thing that most of a view's points lie on; -1 is the room."""
    return int(np.bincount(shot.labels.ravel()[view.indices] + 1).argmax()) - 1


def score(title: str, shot: Shot) -> Figures:
    views = find_views(shot.frame)
    labels = (shot.labels + 1) * (shot.depth > 0)
    if labels.any():
        f, matched = overlap_scores([np.asarray(view.indices) for view in views], labels)
        yield f"{title}: F", f
        yield f"{title}: matched", matched
    yield f"{title}: views of furniture a frame", sum(owner(view, shot) < 0 for view in views)
    yield f"{title}: wrongly held a frame", sum(not view.supported for view in views)


def table(camera: SimulatedCamera, seed: int, random: np.random.Generator) -> Figures:
    room = make_room(KINDS[seed % 3], seed, things=random.choice(NAMES, 10, replace=False).tolist())
    pose = facing_table(random.uniform(-60, 60), random.uniform(0.7, 1.2), random.uniform(1.1, 1.5))
    yield from score("Ten things on a table", camera.render(room, pose))


def empty_room(camera: SimulatedCamera, seed: int, random: np.random.Generator) -> Figures:
    eye = (random.uniform(-1, 1), -random.uniform(0.6, 1.5), random.uniform(0.5, 1.6))
    pose = look_at(eye, (random.uniform(-1, 1), random.uniform(-0.2, 0.8), random.uniform(0.2, 0.8)))
    yield from score("Furniture alone", camera.render(make_room(KINDS[seed % 3], seed, things=[]), pose))


def floor(camera: SimulatedCamera, seed: int, random: np.random.Generator) -> Figures:
    room = make_room(KINDS[seed % 3], seed, things=[])
    for x, name in zip((-0.3, 0.0, 0.3), random.choice(NAMES, 3, replace=False).tolist(), strict=True):
        room = room.placing(name, x, -0.7, random.uniform(-30, 30), z=0)
    pose = look_at((random.uniform(-0.3, 0.3), -1.5, random.uniform(0.4, 1.2)), (0, -0.7, 0.1))
    yield from score("Three things on the floor", camera.render(room, pose))


def held(camera: SimulatedCamera, seed: int, random: np.random.Generator) -> Figures:
    pose = facing_table(random.uniform(-40, 40))
    room = make_room(KINDS[seed % 3], seed).holding(NAMES[seed % len(NAMES)], pose, random.uniform(0.4, 0.6))
    shot = camera.render(room, pose)
    truth = (shot.labels == len(shot.names) - 1) & (shot.depth > 0)
    colorless = type(shot.frame)(shot.frame.points)
    for title, frame in (("Held", shot.frame), ("Held, no colour", colorless)):
        segments = [np.asarray(view.indices) for view in find_views(frame) if not view.supported]
        yield f"{title}: found", len(segments)
        yield f"{title}: F", overlap_scores(segments, truth.astype(int))[0]


def moving(camera: SimulatedCamera, seed: int, random: np.random.Generator) -> Figures:
    """Half a second at 30 Hz, in which the camera circles the table at 0.4 m/s."""
    room, start, tracker = make_room(KINDS[seed % 3], seed), random.uniform(-40, 25), Tracker()
    ids: dict[int, set[int]] = defaultdict(set)
    for step in range(15):
        shot = camera.render(room, facing_table(start + step))
        views = tracker.update([view.thinned() for view in find_views(shot.frame)], step / 30)
        largest = {owner(view, shot): id for id, view in sorted(views.items(), key=lambda item: len(item[1]))}
        for thing, id in largest.items():
            ids[thing].add(id)
    for thing in ids.keys() - {-1}:
        yield "Moving camera: things that keep one id", len(ids[thing]) == 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=36, help="of each kind (default: 36)")
    parser.add_argument("--width", type=int, default=640, help="of the 4:3 image (default: 640)")
    args = parser.parse_args()
    camera = SimulatedCamera(args.width, args.width * 3 // 4)
    for trial in (table, empty_room, floor, held, moving):
        figures = defaultdict(list)
        for seed in progress(range(args.scenes // 4 if trial is moving else args.scenes), trial.__name__):
            for name, value in trial(camera, seed, np.random.default_rng([seed, 1])):
                figures[name].append(value)
        for name, values in figures.items():
            print(f"{name:<55}{np.mean(values):.3f}")


if __name__ == "__main__":
    main()
