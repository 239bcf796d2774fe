"""Object categories learned from a teacher, over visual words learned from what is seen."""

from codebook_learner.answer import Alternative, Answer
from codebook_learner.learner import ObjectLearner, warm_up
from codebook_learner.settings import ObjectSettings

__all__ = ["Alternative", "Answer", "ObjectLearner", "ObjectSettings", "warm_up"]
