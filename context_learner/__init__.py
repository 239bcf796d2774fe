"""Learn kinds of place from lists of object labels.

The default is a deep Boltzmann machine with softmax hidden layers, which grows units and layers online and is
fitted by EM over a replay memory. `ContextLearner.paper()` is the diBM of Doğan, Çelikkanat and Kalkan, with
binary units and contrastive divergence.

>>> rooms = ContextLearner()
>>> rooms.learn(["kettle", "mug"])
>>> rooms.infer(["mug"]).expected[0].label
'kettle'
"""

from context_learner.learner import ContextLearner
from context_learner.model import ContextModel
from context_learner.results import Context, Inference
from context_learner.scenes import SceneFollower, Situation, State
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
