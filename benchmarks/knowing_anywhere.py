"""How often a thing that was shown once is named in other light, from other sides and in other places.

DATA holds frames/household and more/household (labelled frames), photos/lmo (NAME_color.jpg, NAME_label.png
and objects.json) and photos/things (a folder of photographs for each thing).
"""

from __future__ import annotations

import argparse
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.true_masks import Scene, things_of, things_of_picture
from teachable.evaluation.labelled_frames import LabelledFrames
from teachable.evaluation.results import Table, Tally, new_robot
from teachable.readers import find_labelled_views, read_view
from teachable.readers.images import read_color

LIGHTS = {"dim": (0.25, 0.25, 0.25), "warm": (1, 0.7, 0.35)}
Case = tuple[bool, list[Scene], dict[str, list[Scene]], int, float]
"""Whether to shuffle, the scenes to teach and to ask about, the lessons a thing, and the untaught share."""


def relit(colors: np.ndarray, gains: Sequence[float], random: np.random.Generator) -> np.ndarray:
    lit = 255 * ((colors / 255) ** 2.2 * gains) ** (1 / 2.2) + random.normal(0, 2, colors.shape)
    return np.rint(lit).clip(0, 255).astype(np.uint8)


def cases(data: Path, models: bool) -> Iterator[Case]:
    frames, random = list(LabelledFrames(data / "frames/household")), np.random.default_rng(0)
    scenes = [list(things_of(each)) for each in frames]
    asked = {"same light": [scene * (number % 3 == 0) for number, scene in enumerate(scenes)]}
    for name, gains in LIGHTS.items():
        lit = (replace(each.frame, colors=relit(each.frame.colors, gains, random)) for each in frames[::3])
        asked[name] = [[] for _ in frames]
        asked[name][::3] = [
            list(things_of(replace(one, frame=frame))) for one, frame in zip(frames[::3], lit, strict=True)
        ]
    yield True, scenes, asked, 1, 0.25
    photographs = [things_of_picture(each.frame.colors, each.labels, each.names) for each in frames]
    yield True, photographs, {"from photographs": asked["same light"]}, 1, 0.25

    folder, sides = data / "photos/lmo", []
    for key, names in json.loads((folder / "objects.json").read_bytes()).items():
        labels = cv2.imread(str(folder / f"{key}_label.png"), cv2.IMREAD_UNCHANGED)
        numbered = {int(number): name for number, name in names.items()}
        sides.append(things_of_picture(read_color(folder / f"{key}_color.jpg"), labels, numbered))
    for lessons in (1, 3):
        yield True, sides, {f"other sides, from {lessons}": sides}, lessons, 0

    with new_robot(None, models=models) as robot:
        found = find_labelled_views(data / "photos/things")
        places = [[(label, read_view(path, cut_out=robot.cut_out))] for label, _, path in found]
    yield False, places, {"other places": places}, 1, 3 / 11

    more = [list(things_of(each)) for each in LabelledFrames(data / "more/household")]
    yield (
        True,
        more,
        {"held out: more/household": [scene * (number % 2) for number, scene in enumerate(more)]},
        1,
        0.25,
    )


def measure(case: Case, seed: int, models: bool, tallies: dict[str, Tally]) -> None:
    (shuffled, scenes, asked, lessons, share), random = case, np.random.default_rng(seed)
    names = sorted({name for scene in scenes for name, _ in scene})
    untaught, counts, shown = random.permutation(names)[: round(share * len(names))], Counter[str](), set()
    with new_robot(None, seed, models=models) as robot:
        for number in random.permutation(len(scenes)) if shuffled else range(len(scenes)):
            for name, view in scenes[number]:
                if name not in untaught and counts[name] < lessons:
                    robot.teach(name, view)
                    counts[name] += 1
                    shown.add((number, name))
        for row, questions in asked.items():
            tally = tallies.setdefault(row, Tally())
            for number, scene in enumerate(questions):
                for name, view in scene:
                    if name in untaught:
                        tally.update(untaught=1, named=bool(robot.ask(view).label))
                    elif (number, name) not in shown:
                        answer = robot.ask(view)
                        tally.note_answer(name, answer.label, answer.best_guess)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--models", action="store_true")
    args, tallies = parser.parse_args(), dict[str, Tally]()
    for case in cases(args.data, args.models):
        for seed in range(args.seeds):
            measure(case, seed, args.models, tallies)
    rows = [
        {
            "asked in": row,
            "right": tally.share("right", "questions"),
            "wrong": tally.share("wrong", "questions"),
        }
        | {"untaught but named": tally.share("named", "untaught")}
        for row, tally in tallies.items()
    ]
    Table("knowing", f"{args.seeds} seeds", rows).show()


if __name__ == "__main__":
    main()
