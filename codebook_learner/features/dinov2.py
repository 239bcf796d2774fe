"""Features of a pretrained DINOv2 network: the optional `deep` extra."""

from __future__ import annotations

import hashlib
from functools import cache

import numpy as np

from codebook_learner.features.picture import picture
from object_views import View

SIDE = 112
"""Of the network's input, in pixels: 8 × 8 of its patches."""
MAX_REMEMBERED = 20_000
"""Embeddings kept, so that a new codebook does not send every stored view through the network again."""
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


class Network:
    """Embeds pictures of views as `length` numbers, on a GPU if there is one. `id` hashes the weights."""

    def __init__(self, name: str) -> None:
        try:
            import torch
            from transformers import AutoModel
        except ImportError as error:
            raise ImportError(
                f"deep_model {name!r} needs torch and transformers: install the extra `deep`, "
                "or leave deep_model empty"
            ) from error
        model = AutoModel.from_pretrained(name)
        if not model.config.model_type.startswith("dinov2"):
            raise ValueError(
                f"deep_model {name!r} is of type {model.config.model_type}; try facebook/dinov2-small"
            )
        digest = hashlib.blake2b(digest_size=8)
        for weights in model.state_dict().values():
            digest.update(weights.float().numpy().tobytes())
        self.id = digest.hexdigest()
        self._model = model.to("cuda" if torch.cuda.is_available() else "cpu").eval()
        self._embeddings: dict[bytes, np.ndarray] = {}
        self.length: int = model.config.hidden_size

    def embed(self, view: View) -> np.ndarray:
        """Return (length,) of unit norm; NaN for a view that makes no picture."""
        image = picture(view, SIDE)
        if image is None:
            return np.full(self.length, np.nan, np.float32)
        key = hashlib.blake2b(image.tobytes(), digest_size=16).digest()
        embedding = self._embeddings.pop(key, None)
        self._embeddings[key] = embedding = self._run(image) if embedding is None else embedding
        if len(self._embeddings) > MAX_REMEMBERED:
            del self._embeddings[next(iter(self._embeddings))]
        return embedding

    def _run(self, image: np.ndarray) -> np.ndarray:
        import torch

        pixels = (image.astype(np.float32) / 255 - _IMAGENET_MEAN) / _IMAGENET_DEVIATION
        batch = torch.from_numpy(pixels).permute(2, 0, 1)[None].to(self._model.device, self._model.dtype)
        with torch.inference_mode():
            embedding = self._model(pixel_values=batch).pooler_output[0].float().cpu().numpy()
        return embedding / np.linalg.norm(embedding)


@cache
def load_network(name: str) -> Network:
    """Load a network by hub name or folder, once for each process."""
    return Network(name)
