"""DINOv2 (Oquab et al.): features that tell how a thing looks."""

from __future__ import annotations

import cv2
import numpy as np

from teachable_models.pictures import IMAGENET, normalized, unit
from teachable_models.runtimes import Blueprint, Runtime
from teachable_models.weights import Weights


class Dinov2:
    """Embeds square pictures of `side` pixels as `length` numbers of unit norm."""

    def __init__(self, weights: Weights, side: int, runtime: Runtime) -> None:
        self.side, self.length = side, int(weights.config["hidden_size"])
        self._patches = side // weights.config["patch_size"]
        self._network = runtime(Blueprint("Dinov2", weights, (((1, 3, side, side), "float32"),)))

    def embed(self, picture: np.ndarray) -> np.ndarray:
        """Return the class token."""
        return unit(self._tokens(picture)[0])

    def embed_masked(self, picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """Return the mean of the patches under a mask, as NIDS-Net (Lu et al.) does."""
        shares = cv2.resize(mask, (self._patches,) * 2, interpolation=cv2.INTER_AREA).ravel()
        return unit(shares @ self._tokens(picture)[-len(shares) :])

    def _tokens(self, picture: np.ndarray) -> np.ndarray:
        return np.asarray(self._network(normalized(picture, *IMAGENET))[0][0])
