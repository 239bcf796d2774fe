"""Object categories learned from a teacher, over visual words learned from what is seen."""

from codebook_learner.answer import Alternative, Answer
from codebook_learner.learner import ObjectLearner
from codebook_learner.settings import ObjectSettings

from codebook_learner.categories import Categories as Categories  # isort: skip
from codebook_learner.codebook import Codebook as Codebook  # isort: skip
from codebook_learner.encoder import Encoder as Encoder  # isort: skip
from codebook_learner.evidence import Evidence as Evidence  # isort: skip
from codebook_learner.evidence import Verdict as Verdict  # isort: skip
from codebook_learner.learner import warm_up as warm_up  # isort: skip
from codebook_learner.mixture import Mixture as Mixture  # isort: skip
from codebook_learner.online_codebook import CodebookLearner as CodebookLearner  # isort: skip

__all__ = ["Alternative", "Answer", "ObjectLearner", "ObjectSettings"]
