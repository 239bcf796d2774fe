"""What the rest of the pipeline knows of the models."""

from __future__ import annotations

ASPECTS = {"dinov2": 384, "siglip": 768}
"""The parts of an embedding, in order, with their lengths. Each has unit norm."""
EMBEDDING_LENGTH = sum(ASPECTS.values())
MAX_TEXT_LENGTH = 200
"""Characters of a description or a name. SigLIP reads no more than about that."""
