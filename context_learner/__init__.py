"""Learn kinds of place from lists of object labels.

The default is a growing Bernoulli mixture with a tree built over it. `ContextLearner.paper()` is the deep
incremental Boltzmann machine of Doğan, Çelikkanat and Kalkan.

>>> rooms = ContextLearner()
>>> rooms.learn(["kettle", "mug"])
>>> rooms.infer(["mug"]).expected[0].label
'kettle'
"""

from context_learner.learner import ContextLearner
from context_learner.model import ContextModel
from context_learner.results import Context, Inference
from context_learner.scenes.follower import SceneFollower, Situation, State
from context_learner.settings import ContextSettings

__all__ = [
    "Context",
    "ContextLearner",
    "ContextModel",
    "ContextSettings",
    "Inference",
    "SceneFollower",
    "Situation",
    "State",
]
