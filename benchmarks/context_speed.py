"""Time `learn` and `infer` with 1,000 labels, as the scenes mount up.

The scenes are synthetic: 40 kinds of place with 25 objects each, and strays; about 11 objects a scene.
`infer` is timed right after `learn`, as in a node, so it also pays for bringing the weights up to date.

Usage: python benchmarks/context_speed.py [--scenes 100000]
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Iterator
from itertools import islice

import numpy as np

from context_learner import ContextLearner

LABELS = 1000
KINDS = 40
OBJECTS_OF_A_KIND = 25
STRAY = 0.002
INFERENCES = 1000


def scenes(seed: int) -> Iterator[list[str]]:
    random = np.random.default_rng(seed)
    kinds = np.full((KINDS, LABELS), STRAY)
    for kind in kinds:
        kind[random.choice(LABELS, OBJECTS_OF_A_KIND, replace=False)] = random.uniform(
            0.1, 0.6, OBJECTS_OF_A_KIND
        )
    while True:
        yield [f"object {i}" for i in np.flatnonzero(random.random(LABELS) < kinds[random.integers(KINDS)])]


def timed_ms(call, scene: list[str]) -> float:
    start = time.perf_counter()
    call(scene)
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--scenes", type=int, default=100_000)
    args = parser.parse_args()
    learner, stream, done = ContextLearner(), scenes(0), 0
    print("scenes   learn mean   longest   infer mean   contexts   state     model")
    for end in sorted({min(end, args.scenes) for end in (1000, 10_000, 50_000, 100_000, args.scenes)}):
        learning, inferring = [], []
        for left, scene in zip(range(end - done, 0, -1), islice(stream, end - done), strict=True):
            learning.append(timed_ms(learner.learn, scene))
            if left <= INFERENCES and left % 10 == 0:
                inferring.append(timed_ms(learner.infer, scene))
        done = end
        finest = sum(context.layer == 0 for context in learner.contexts())
        state, model = (
            sum(a.nbytes for a in arrays.values()) / 1e6
            for arrays in (learner.state(), learner.model().arrays)
        )
        print(
            f"{end:>6}   {np.mean(learning):7.2f} ms   {max(learning):4.0f} ms   "
            f"{np.mean(inferring):7.2f} ms   {finest:>8}   {state:.2f} MB   {model:.2f} MB",
            flush=True,
        )


if __name__ == "__main__":
    main()
