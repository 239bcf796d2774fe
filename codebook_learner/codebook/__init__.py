"""Visual words: Gaussian mixtures learned one view at a time, and the encoding of a view with them."""

from codebook_learner.codebook.codebook import Codebook
from codebook_learner.codebook.mixture import Mixture

__all__ = ["Codebook", "Mixture"]
