"""The time that the object map adds to a frame, with 10,000 entries.

    python benchmarks/map_speed.py [--side METRES]

The entries lie on a square floor. A camera drives over it, and is given the things in view, but for
one in five that it misses, so that their spots are looked at. Frames are 640 × 480. The time covers all that
`Perception.observe` asks of the map, storing included.
"""

import argparse
import tempfile
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from object_views import Box, Frame
from teachable_core.memory.records import CategoryTable
from teachable_core.places.stored import StoredMap
from teachable_core.results import Context, ContextState

ENTRIES, CATEGORIES, FRAMES, RATE, IN_SIGHT = 10_000, 200, 900, 30, 10
LOOKING_DOWN, HEIGHT = np.diag([1.0, -1.0, -1.0]), 2.0
KINDS = np.random.default_rng(1).integers(1, CATEGORIES + 1, ENTRIES).tolist()


def pose_above(x, y):
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = LOOKING_DOWN, (x, y, HEIGHT)
    return pose


def objects_from(pose, numbers, centers, random):
    return [
        SimpleNamespace(
            id=number + 1,
            box=Box(
                (centers[number] - pose[:3, 3]) @ LOOKING_DOWN + random.normal(0, 0.003, 3),
                LOOKING_DOWN,
                (0.1, 0.08, 0.02),
            ),
            appearance_category_id=KINDS[number],
            appearance_confidence=0.9,
            best_guess="",
            confidence=0.9,
            category_id=KINDS[number],
            supported=True,
            shape="box",
            truncated=False,
        )
        for number in numbers.tolist()
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=float, default=40.0, help="of the floor, in metres (40)")
    side, random = parser.parse_args().side, np.random.default_rng(0)
    rows = int(ENTRIES**0.5)
    cells = np.indices((rows, rows)).reshape(2, -1).T + random.uniform(0.3, 0.7, (ENTRIES, 2))
    centers = np.column_stack([cells * side / rows, np.full(ENTRIES, 0.01)])
    v, u = np.mgrid[-240:240, -320:320] / 525
    floor = (HEIGHT * np.dstack([u, v, np.ones_like(u)])).astype(np.float32)
    labels = {key: f"thing {key}" for key in range(1, CATEGORIES + 1)}
    context = Context(ContextState.STABLE, 1)
    with tempfile.TemporaryDirectory() as folder, closing(StoredMap(Path(folder))) as stored:
        stored.follow(CategoryTable("benchmark", labels, dict.fromkeys(labels, 1)))
        for numbers in np.arange(ENTRIES).reshape(-1, IN_SIGHT).repeat(2, axis=0):
            pose = pose_above(*centers[numbers[0], :2])
            stored.see(objects_from(pose, numbers, centers, random), Frame(floor[:0], pose=pose))
        stored.see([], Frame(floor, pose=pose))  # Compiles the spot checks.
        stored.save()
        times, counts, processor_s = [], [], 0.0
        for number in range(FRAMES):
            pose = pose_above(2 + (side - 4) * number / FRAMES, side / 2)
            nearest = np.argsort(np.linalg.norm(centers - pose[:3, 3], axis=1))[: IN_SIGHT * 5 // 4]
            objects = objects_from(pose, nearest[random.random(len(nearest)) > 0.2], centers, random)
            frame = Frame(floor, stamp=number / RATE, pose=pose)
            start, processor_start = time.perf_counter(), time.process_time()
            stored.see(objects, frame)
            counts.append((len(objects), len(stored.surroundings.nearby)))
            stored.note_context(context)
            times.append(1000 * (time.perf_counter() - start))
            processor_s += time.process_time() - processor_start
        start = time.perf_counter()
        stored.locate("thing 1")
        locate_ms = 1000 * (time.perf_counter() - start)
        seen, nearby = np.mean(counts, axis=0)
        print(
            f"{len(stored)} entries; a frame has {seen:.0f} objects in sight, and {nearby:.0f} labels nearby"
        )
        print(
            f"a frame: mean {np.mean(times):.2f} ms, median {np.median(times):.2f}, longest {max(times):.1f}"
        )
        print(f"a frame's processor time: mean {1000 * processor_s / FRAMES:.2f} ms")
        print(f"locate: {locate_ms:.1f} ms")


if __name__ == "__main__":
    main()
