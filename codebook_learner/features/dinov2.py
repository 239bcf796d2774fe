"""Features of a pretrained DINOv2 network: the optional `deep` extra."""

from __future__ import annotations

import hashlib
from functools import cache
from importlib.util import find_spec

import numpy as np

from object_views import View
from teachable_models import runtimes
from teachable_models.dinov2 import Dinov2
from teachable_models.rendering import picture
from teachable_models.weights import Weights

SIDE = 112
"""Of the network's input, in pixels: 8 × 8 of its patches."""
MAX_REMEMBERED = 20_000
"""Embeddings kept, so that a new codebook does not send every stored view through the network again."""


class Network:
    """Embeds pictures of views as `length` numbers, on a GPU if there is one. `id` hashes the weights."""

    def __init__(self, name: str) -> None:
        if not (find_spec("torch") and find_spec("transformers")):
            raise ImportError(
                f"deep_model {name!r} needs torch and transformers: install the extra `deep`, "
                "or leave deep_model empty"
            )
        weights = Weights.find(name)
        if not (kind := weights.config.get("model_type", "")).startswith("dinov2"):
            raise ValueError(f"deep_model {name!r} is of type {kind}; try facebook/dinov2-small")
        self._model = Dinov2(weights, SIDE, runtimes.pytorch)
        self._embeddings: dict[bytes, np.ndarray] = {}
        self.id, self.length = weights.id, self._model.length

    def embed(self, view: View) -> np.ndarray:
        """Return (length,) of unit norm; NaN for a view that makes no picture."""
        image = picture(view, SIDE)
        if image is None:
            return np.full(self.length, np.nan, np.float32)
        key = hashlib.blake2b(image.tobytes(), digest_size=16).digest()
        embedding = self._embeddings.pop(key, None)
        self._embeddings[key] = embedding = self._model.embed(image) if embedding is None else embedding
        if len(self._embeddings) > MAX_REMEMBERED:
            del self._embeddings[next(iter(self._embeddings))]
        return embedding


@cache
def load_network(name: str) -> Network:
    """Load a network by hub name or folder, once for each process."""
    return Network(name)
