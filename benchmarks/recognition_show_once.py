"""Show once: teach each object where it first appears, and ask about it in every later frame.

Usage: python benchmarks/recognition_show_once.py DATA/frames/realsense_tabletop
"""

from __future__ import annotations

import argparse
import json
from collections import Counter
from pathlib import Path

import numpy as np

from codebook_learner import ObjectLearner
from object_views import Frame, View, find_views
from teachable.readers import read_frames

REACH = 7
"""An object's view is the one that holds most of the 15 × 15 pixels round its listed point."""


def view_at(frame: Frame, views: list[View], u: int, v: int) -> View | None:
    """The view that holds most of the pixels round (u, v), if any holds one."""
    window = np.zeros(frame.points.shape[:2], bool)
    window[max(v - REACH, 0) : v + REACH + 1, max(u - REACH, 0) : u + REACH + 1] = True
    held = [window.ravel()[view.indices].sum() for view in views]
    return views[int(np.argmax(held))] if any(held) else None


def listed_views(folder: Path) -> list[tuple[str, View | None]]:
    """Each listed object with its view, frame by frame."""
    listed = json.loads((folder / "objects.json").read_text(encoding="utf-8"))
    found = []
    for frame, pixels in zip(read_frames(folder), listed.values(), strict=True):
        views = find_views(frame)
        found += [(name, view_at(frame, views, *pixel)) for name, pixel in pixels.items()]
    return found


def show_once(learner: ObjectLearner, found: list[tuple[str, View | None]]) -> Counter[str]:
    """Count the questions, the right best guesses, and the right and wrong labels."""
    tally: Counter[str] = Counter()
    shown = set()
    for name, view in found:
        if name not in shown:
            shown.add(name)
            if view is not None:
                learner.teach(name, view)
            continue
        tally["questions"] += 1
        if view is not None:
            answer = learner.ask(view)
            tally["right best guess"] += answer.best_guess == name
            tally["right label"] += answer.label == name
            tally["wrong label"] += answer.known and answer.label != name
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    args = parser.parse_args()
    found = listed_views(args.folder)
    for method, make in (("default", ObjectLearner), ("paper", ObjectLearner.paper)):
        tallies = [show_once(make(seed=seed), found) for seed in range(args.seeds)]
        for key in tallies[0]:
            counts = [tally[key] for tally in tallies]
            print(f"{method:8} {key:17} {np.mean(counts):5.1f}  ({min(counts)} to {max(counts)})")


if __name__ == "__main__":
    main()
