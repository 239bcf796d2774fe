"""DINOv2 (Oquab et al.) tells how a thing looks. SigLIP (Zhai et al.) compares it with texts."""

from __future__ import annotations

from functools import cached_property, lru_cache

import cv2
import numpy as np

from teachable_models.pictures import IMAGENET, normalized, unit
from teachable_models.runtimes import Blueprint, Network, Runtime
from teachable_models.weights import Weights, WeightsError

_TOKENS, _PADDING = 64, 1  # It was trained on texts that were padded to this length, with this token.


class Dinov2:
    """Embeds square pictures of `side` pixels as vectors of unit norm."""

    def __init__(self, weights: Weights, side: int, runtime: Runtime) -> None:
        self._patches = side // weights.config["patch_size"]
        self._network = runtime(Blueprint("Dinov2", weights, (((1, 3, side, side), "float32"),)))

    def embed_masked(self, picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """Return the mean of the patches under a mask, as NIDS-Net (Lu et al.) does."""
        shares = cv2.resize(mask, (self._patches,) * 2, interpolation=cv2.INTER_AREA).ravel()
        return unit(shares @ self._network(normalized(picture, *IMAGENET))[0][0, -len(shares) :])


class Siglip:
    """Embeds square pictures of `side` pixels, and texts, as vectors of unit norm."""

    def __init__(self, weights: Weights, side: int, runtime: Runtime) -> None:
        from tokenizers import Tokenizer

        self.weights, self.side, self._runtime = weights, side, runtime
        try:
            self._tokenizer = Tokenizer.from_file(str(weights.folder / "tokenizer.json"))
        except Exception as error:  # It raises no narrower class.
            raise WeightsError(f"{weights.folder}/tokenizer.json: {error}. Download it again.") from error
        self._tokenizer.enable_truncation(_TOKENS)
        self._tokenizer.enable_padding(pad_id=_PADDING, length=_TOKENS)
        self.embed_text = lru_cache(256)(self._embed_text)

    @cached_property
    def _pictures(self) -> Network:
        inputs = (((1, 3, self.side, self.side), "float32"),)
        return self._runtime(Blueprint("SiglipPictures", self.weights, inputs))

    @cached_property
    def _texts(self) -> Network:
        return self._runtime(Blueprint("SiglipTexts", self.weights, (((1, _TOKENS), "int64"),)))

    def embed(self, picture: np.ndarray) -> np.ndarray:
        return unit(self._pictures(normalized(picture, 0.5, 0.5))[0][0])

    def _embed_text(self, text: str) -> np.ndarray:
        return unit(self._texts(np.array([self._tokenizer.encode(text).ids], np.int64))[0][0])
