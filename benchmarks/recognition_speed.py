"""Time `ask`, `teach` and start-up against the size of the memory, and EM against scikit-learn's.

Usage: python benchmarks/recognition_speed.py [memory | em]

The views are simulated, of 5,000 points. To fill a memory of 10,000 in seconds, most stored encodings are
blends of real ones; the time to search them does not depend on their values.
"""

from __future__ import annotations

import argparse
import resource
from collections.abc import Callable, Iterable
from time import perf_counter
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from codebook_learner import ObjectLearner, ObjectSettings
from codebook_learner.classifier.categories import Categories
from codebook_learner.codebook.encoder import Encoder
from codebook_learner.codebook.mixture import fit_mixture
from codebook_learner.codebook.online import CodebookLearner
from codebook_learner.features.cues import FLOOR, describe
from codebook_learner.learner import warm_up
from object_views import View
from teachable.simulation import SimulatedCamera, facing_table, make_room, random_thing

POINTS = 5000
VIEWS_PER_CATEGORY = 10
COMPONENTS = 6
TOLERANCE = 4e-4
"""Tighter than scikit-learn's 1e-3, which makes up for its k-means start: the likelihoods come out equal."""


def simulated_views(count: int) -> list[View]:
    """Views of distinct things, each of exactly POINTS points."""
    camera, views = SimulatedCamera(1280, 960), []
    for seed in range(count):
        room = make_room("kitchen", seed, things=[random_thing(6 * seed + i) for i in range(6)])
        shot = camera.render(room, facing_table(distance=0.7))
        for index in range(len(shot.names)):
            mask = (shot.labels == index) & (shot.depth > 0)
            if mask.sum() >= POINTS:
                views.append(View(shot.frame.points[mask], shot.color[mask]).thinned(POINTS))
        if len(views) >= count:
            break
    return views[:count]


def milliseconds(call: Callable[[Any], object], inputs: Iterable[Any]) -> np.ndarray:
    """The time of the call on each input."""
    times = []
    for value in inputs:
        start = perf_counter()
        call(value)
        times.append(perf_counter() - start)
    return 1000 * np.array(times)


def spread(times: np.ndarray) -> str:
    return f"{np.median(times):5.1f} /{np.percentile(times, 95):5.1f}"


def time_memory(size: int, encoder: Encoder, views: list[View]) -> None:
    """Print one row of the curve."""
    random = np.random.default_rng(size)
    real = np.array([encoder.encode(view) for view in views])
    kinds = random.dirichlet(np.full(len(real), 0.05), size // VIEWS_PER_CATEGORY).repeat(
        VIEWS_PER_CATEGORY, axis=0
    )
    blends = (kinds + random.normal(0, 0.01, kinds.shape)).astype(np.float32) @ real
    categories = Categories(encoder, ObjectSettings())
    start = perf_counter()
    adds = milliseconds(lambda row: categories.add(row, row // VIEWS_PER_CATEGORY, blends[row]), range(size))
    slices = [0.0]
    while True:
        before = perf_counter()
        settled = categories.settle()
        slices.append(1000 * (perf_counter() - before))
        if settled:
            break
    start_up = perf_counter() - start
    asks = milliseconds(lambda view: categories.match(encoder.encode(view)).decide(), views * 3)
    stores = milliseconds(
        lambda row: categories.add(size + row, row, encoder.encode(views[row])), range(len(views))
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Simulator and Numba included.
    longest = max(adds.max(), *slices)
    print(f"{size:6}  {spread(asks)}  {spread(stores)}  {start_up:8.2f} s  {longest:8.1f} ms  {peak:6.0f} MB")


def memory_curve(views: list[View]) -> None:
    words, learner = CodebookLearner(ObjectSettings()), ObjectLearner()
    print("milliseconds, median / 95%")
    print("learn words        ", spread(milliseconds(lambda view: words.observe(view, taught=True), views)))
    print(
        "ObjectLearner.teach",
        spread(milliseconds(lambda i: learner.teach(str(i), views[i]), range(len(views)))),
    )
    assert words.codebook is not None
    encoder = Encoder(words.codebook, ObjectSettings())
    print(
        "encode             ", spread(milliseconds(encoder.encode, views * 3)), f" ({encoder.length} numbers)"
    )
    print(" views  ask           store a view    start-up  longest call  peak memory")
    for size in (100, 300, 1000, 3000, 10_000):
        time_memory(size, encoder, views)


def em_against_scikit_learn(views: list[View]) -> None:
    """Both with their own initialisation, full covariances and the same floor."""
    from sklearn.mixture import GaussianMixture

    described = [describe(view, "default") | describe(view, "paper") for view in views]
    print("cue         ours ms  sklearn ms  ratio  log likelihood: ours  sklearn")
    for cue in described[0]:
        rows = []
        for seed, features in enumerate(each[cue].astype(np.float64) for each in described):
            start = perf_counter()
            ours = fit_mixture(features, COMPONENTS, FLOOR, np.random.default_rng(seed), TOLERANCE)
            middle = perf_counter()
            theirs = GaussianMixture(COMPONENTS, reg_covar=FLOOR, random_state=seed).fit(features)
            end = perf_counter()
            rows.append(
                [middle - start, end - middle, ours.log_density(features).mean(), theirs.score(features)]
            )
        our_time, their_time, our_fit, their_fit = np.mean(rows[1:], axis=0)
        print(
            f"{cue:10} {1000 * our_time:8.2f} {1000 * their_time:11.2f} {their_time / our_time:6.1f}"
            f" {our_fit:21.3f} {their_fit:8.3f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="?", choices=("memory", "em"), default="memory")
    args = parser.parse_args()
    warm_up()
    views = simulated_views(60)
    with threadpool_limits(1):
        (memory_curve if args.what == "memory" else em_against_scikit_learn)(views)


if __name__ == "__main__":
    main()
