"""What is measured on a view: local features of its colour, texture and shape."""

from codebook_learner.features.cues import CUES, FLOOR, VERSION, describe

__all__ = ["CUES", "FLOOR", "VERSION", "describe"]
