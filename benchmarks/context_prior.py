"""Does the context prior help recognition? Semi-synthetic: real scenes, with other real objects standing in.

Each label of SUN RGB-D is played by a random category of the Washington set. Half of a category's objects are
taught, with one view each. In the test scenes, any other view may stand in: the second of a taught object, or
one of a new object. Contexts are learned from appearance alone, either among the taught objects, or among
new ones too, with all their mistakes. An object's prior comes from the other objects that appearance knows.

Usage: python benchmarks/context_prior.py DATA
"""

from __future__ import annotations

import argparse
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from codebook_learner import ObjectSettings
from codebook_learner.classifier.categories import Categories
from codebook_learner.classifier.decision import Evidence
from codebook_learner.codebook.encoder import Encoder
from codebook_learner.codebook.online import CodebookLearner
from context_learner import ContextLearner
from object_views import View
from teachable.evaluation.contexts.dataset import TRAINING_SHARE
from teachable.readers import find_labelled_views, read_view
from teachable.readers.scenes import read_scenes
from teachable_core.progress import progress

Objects = dict[str, list[View]]
"""The views of each object of one category."""

Sighting = tuple[int, Evidence]
"""A true category, and what appearance says."""


class Role(NamedTuple):
    """The evidence on the views that were not taught: those of taught objects, and one of every object."""

    familiar: list[Evidence]
    everything: list[Evidence]


def read_categories(folder: Path) -> list[Objects]:
    categories: dict[str, Objects] = {}
    for category, instance, path in progress(find_labelled_views(folder), "Reading"):
        categories.setdefault(category, {}).setdefault(instance, []).append(read_view(path))
    return list(categories.values())


def rehearse(cast: list[Objects], random: np.random.Generator) -> list[Role]:
    """Teach the first view of half of each category's objects, and ask about the last view of all."""
    cast_views = [[objects[name] for name in random.permutation(list(objects))] for objects in cast]
    halves = [(len(objects) + 1) // 2 for objects in cast]
    taught = [
        (role, views[0]) for role, objects in enumerate(cast_views) for views in objects[: halves[role]]
    ]
    settings = ObjectSettings()
    words = CodebookLearner(settings)
    for lesson in random.permutation(len(taught)):
        words.observe(taught[lesson][1], taught=True)
    encoder = Encoder(words.codebook, settings)
    categories = Categories(encoder, settings)
    for view_id, (category, view) in enumerate(taught):
        categories.add(view_id, category, encoder.encode(view))
    while not categories.settle():
        pass
    asked = [[categories.match(encoder.encode(views[-1])) for views in objects] for objects in cast_views]
    return [Role(evidence[:half], evidence) for evidence, half in zip(asked, halves, strict=True)]


def known_labels(sightings: list[Sighting]) -> list[str]:
    answers = [evidence.decide() for _, evidence in sightings]
    return [str(answer.label) for answer in answers if answer.known]


def error_rates(lessons: list[list[Sighting]], tests: list[list[Sighting]]) -> dict[str, float]:
    """Learn contexts, and return the share of wrong best guesses under each prior."""
    learner, seen = ContextLearner(), Counter()
    for scene in lessons:
        labels = known_labels(scene)
        learner.learn(labels)
        seen.update(set(labels))
    model, popularity = learner.model(), {int(label): count / len(lessons) for label, count in seen.items()}
    errors = Counter()
    for scene in tests:
        for position, (category, evidence) in enumerate(scene):
            others = known_labels(scene[:position] + scene[position + 1 :])
            context = {int(label): probability for label, probability in model.prior(others).items()}
            for name, prior in (("none", None), ("popularity", popularity), ("context", context)):
                errors[name] += evidence.decide(prior).best_guess != category
    return {name: count / sum(map(len, tests)) for name, count in errors.items()}


def trial(scenes: list[tuple[str, ...]], categories: list[Objects], seed: int) -> dict[str, dict[str, float]]:
    """Cast the labels at random. Returns error rates, by the objects among which contexts were learned."""
    random = np.random.default_rng(seed)
    numbers = {
        label: role for role, label in enumerate(sorted({label for scene in scenes for label in scene}))
    }
    roles = rehearse([categories[k] for k in random.permutation(len(categories))[: len(numbers)]], random)
    scripts = [[numbers[label] for label in scenes[k]] for k in random.permutation(len(scenes))]
    cut = int(TRAINING_SHARE * len(scripts))

    def staged(part: list[list[int]], pools: list[list[Evidence]]) -> list[list[Sighting]]:
        return [[(role, pools[role][random.integers(len(pools[role]))]) for role in scene] for scene in part]

    familiar, everything = zip(*roles, strict=True)
    tests = staged(scripts[cut:], everything)
    return {
        "taught objects": error_rates(staged(scripts[:cut], familiar), tests),
        "taught and new objects": error_rates(staged(scripts[:cut], everything), tests),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="holds scenes/sunrgbd.jsonl and views/washington51")
    parser.add_argument("--seeds", type=int, default=8)
    args = parser.parse_args()
    scenes = [scene.objects for scene in read_scenes(args.data / "scenes/sunrgbd.jsonl") if scene.objects]
    categories = read_categories(args.data / "views/washington51")
    trials = [trial(scenes, categories, seed) for seed in progress(range(args.seeds), "Seeds")]
    for among, priors in trials[0].items():
        print(f"Contexts learned among {among}")
        rates = {prior: np.array([rates[among][prior] for rates in trials]) for prior in priors}
        for prior, by_seed in rates.items():
            fewer = 1 - by_seed.mean() / rates["none"].mean()
            print(f"  {prior:<10}  {by_seed.mean():.4f} wrong, {fewer:.1%} fewer; by seed", *by_seed.round(3))


if __name__ == "__main__":
    main()
