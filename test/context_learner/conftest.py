import numpy as np
import pytest

from context_learner import ContextLearner, ContextSettings

ROOMS = {
    "kitchen": ["kettle", "mug", "plate", "bowl", "spoon"],
    "office": ["keyboard", "mouse", "monitor", "pen", "stapler"],
    "workshop": ["drill", "hammer", "pliers", "tape", "glue"],
}


@pytest.fixture
def rooms():
    return ROOMS


@pytest.fixture(params=["default", "dibm", "irbm", "stacked_irbm"])
def settings(request):
    return ContextSettings(method=request.param, scenes_per_layer=40)


@pytest.fixture
def visits():
    """Tours of the rooms, with one object missing from each visit."""

    def tours(count, seed=0):
        random = np.random.default_rng(seed)
        return [random.permutation(room)[1:].tolist() for _ in range(count) for room in ROOMS.values()]

    return tours


@pytest.fixture
def learned():
    def learn(scenes, settings=None, seed=0):
        learner = ContextLearner(settings, seed)
        for scene in scenes:
            learner.learn(scene)
        return learner

    return learn


@pytest.fixture
def home(learned, visits):
    return learned(visits(6))


@pytest.fixture
def finest():
    return lambda learner: [context for context in learner.contexts() if context.layer == 0]
