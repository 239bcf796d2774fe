"""How often a wrong name comes back after its correction.

Each thing is taught once, where it first appears in the shuffled frames. The first time that it gets a wrong
label, that is corrected. For mistakes, every thing is taught under a wrong name, and `mistake` is set.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np

from benchmarks.true_masks import Scene, scenes_of
from teachable.evaluation.results import Table, Tally, new_robot


def measure(scenes: list[Scene], seed: int, mistakes: bool) -> Tally:
    tally, taught, overruled = Tally(), set(), {}
    with new_robot(None, seed) as robot:
        for position in np.random.default_rng(seed).permutation(len(scenes)):
            for name, view in scenes[position]:
                if name not in taught:
                    taught.add(name)
                    robot.teach(f"not {name}" if mistakes else name, view)
                    continue
                label = robot.ask(view).label
                if name in overruled:
                    tally.update(later=1, back=label == overruled[name], right=label == name)
                elif label not in ("", name):
                    overruled[name] = label
                    robot.correct(name, view, mistake=mistakes)
                    tally["corrections"] += 1
                if name in overruled.values():
                    tally.update(lookalikes=1, own=label == name)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="labelled frames of the same things")
    parser.add_argument("--seeds", type=int, default=5)
    args, rows = parser.parse_args(), []
    scenes = scenes_of(*args.folders)
    for kind, mistakes in (("a mistake", True), ("a lookalike's", False)):
        tally = Tally()
        for seed in range(args.seeds):
            tally.update(measure(scenes, seed, mistakes))
        shares = {"it comes back": tally.share("back", "later"), "right later": tally.share("right", "later")}
        shares["the lookalike keeps it"] = None if mistakes else tally.share("own", "lookalikes")
        rows.append({"the name was": kind, "corrections": tally["corrections"], **shares})
    Table("corrections", f"{len(scenes)} frames, {args.seeds} seeds", rows).show()


if __name__ == "__main__":
    main()
