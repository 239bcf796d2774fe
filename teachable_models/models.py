"""The three models together."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from object_views import Crop, Frame
from object_views.layouts import Intrinsics, frame_from_depth
from teachable_models import runtimes, segmenter
from teachable_models.embedders import Dinov2, Siglip
from teachable_models.furniture import IN_A_PICTURE, PLACE_OF
from teachable_models.pictures import resized, squared
from teachable_models.sam import Sam
from teachable_models.vocabulary import Name, Progress, Vocabulary, read_names
from teachable_models.weights import DINOV2, SAM, SIGLIP, Weights, digest

ASPECTS = {"dinov2": 384, "siglip": 768}
"""The parts of an embedding, in order, with their lengths. Each has unit norm."""
DINOV2_SIDE, SIGLIP_SIDE = 224, 160
_VERSION = 2  # Of the way from a crop to its embedding.
_REMEMBERED = 4096  # Embeddings, of 5 kB each.
_SIGLIP_PART = np.s_[..., ASPECTS["dinov2"] :]


class Models:
    """Embeds crops, names them, matches them with descriptions, and outlines things.

    Missing packages are an ImportError, and missing weights an OSError.

    Args:
        models_dir: A folder with a subfolder of weights for each model. Empty: the Hugging Face hub's.
        names: The names to suggest. Empty: the household names.

    Attributes:
        id: A hash of all that embeddings depend on.
    """

    def __init__(
        self,
        models_dir: str | Path = "",
        names: Sequence[Name] = (),
        progress: Progress = lambda items, description: items,
        runtime: runtimes.Runtime = runtimes.fastest,
    ) -> None:
        check_installed()
        self.names = names or read_names()
        self._progress, self._runtime = progress, runtime
        dinov2, siglip, self._sam_weights = (Weights.find(name, models_dir) for name in (DINOV2, SIGLIP, SAM))
        if dinov2.config.get("hidden_size") != ASPECTS["dinov2"]:
            raise ValueError(f"{dinov2.folder} does not hold {DINOV2}.")
        self.id = digest(dinov2.id, siglip.id, DINOV2_SIDE, SIGLIP_SIDE, _VERSION)
        self._dinov2 = Dinov2(dinov2, DINOV2_SIDE, runtime)
        self._siglip = Siglip(siglip, SIGLIP_SIDE, runtime)
        self._embeddings: dict[str, np.ndarray] = {}

    def warm_up(self) -> None:
        """Load, and if need be convert, what would else be loaded at its first use."""
        picture = np.zeros((8, 8, 3), np.uint8)
        embedding = self.embed(Crop(0, 0, np.ones((8, 8), bool), picture))
        self.suggest(embedding)
        self.furniture(picture)
        self.match("a thing", embedding[None])
        self.outline(picture, box=np.array([2, 2, 6, 6]))

    def embed(self, crop: Crop) -> np.ndarray:
        """Return the embedding of a crop that has an image, with the parts of `ASPECTS`."""
        assert crop.image is not None
        key = digest(crop.mask.shape, crop.mask.tobytes(), crop.image.tobytes())
        if (embedding := self._embeddings.pop(key, None)) is None:
            looks = self._dinov2.embed_masked(*squared(crop, DINOV2_SIDE))
            embedding = np.concatenate([looks, self._siglip.embed(squared(crop, SIGLIP_SIDE)[0])])
        self._embeddings[key] = embedding
        if len(self._embeddings) > _REMEMBERED:
            del self._embeddings[next(iter(self._embeddings))]
        return embedding

    def suggest(self, embedding: np.ndarray, size: float = 0.0) -> list[tuple[str, float]]:
        """Return a few of `names` with their probabilities, likeliest first. `size` is in metres."""
        return self._chosen_names.suggest(embedding[_SIGLIP_PART], size)

    def match(self, text: str, embeddings: np.ndarray) -> list[int]:
        """Return the rows of `embeddings` that fit a description, best first."""
        return self._household_names.match(text, embeddings[_SIGLIP_PART]) if len(embeddings) else []

    def furniture(self, picture: np.ndarray) -> list[str]:
        """Return what an (H, W, 3) picture of a room shows, likeliest first."""
        names = self._furniture.suggest(self._siglip.embed(resized(picture, SIGLIP_SIDE)), 0.0, IN_A_PICTURE)
        return [name for name, _ in names]

    def outline(
        self, picture: np.ndarray, pixel: np.ndarray | None = None, box: np.ndarray | None = None
    ) -> list[Crop]:
        """Return the masks of what a pixel or a box could mean, best first; or else of the main thing."""
        if box is not None:
            return self._sam.in_box(picture, box)
        return self._sam.main_thing(picture) if pixel is None else self._sam.at_pixel(picture, pixel)

    def segment(self, frame: Frame) -> np.ndarray:
        """Find the things of a frame, as a `Segmenter`."""
        return segmenter.segment(self._sam, frame)

    def segment_images(self, depth: np.ndarray, color: np.ndarray, camera: Intrinsics) -> np.ndarray:
        """As `segment`, for a frame in the smaller form in which it is sent."""
        return self.segment(frame_from_depth(depth, color, camera))

    @cached_property
    def _chosen_names(self) -> Vocabulary:
        return Vocabulary(self.names, self._siglip, self._progress)

    @cached_property
    def _household_names(self) -> Vocabulary:
        return Vocabulary(read_names(), self._siglip, self._progress)

    @cached_property
    def _furniture(self) -> Vocabulary:
        return Vocabulary(list(map(Name, PLACE_OF)), self._siglip, self._progress)

    @cached_property
    def _sam(self) -> Sam:
        return Sam(self._sam_weights, self._runtime)


def check_installed() -> None:
    if missing := [name for name in ("torch", "transformers", "openvino") if not find_spec(name)]:
        raise ImportError(
            f'The pretrained models need {", ".join(missing)}. Install the extra: pip install ".[models]", '
            "or begin the command with `./run --models`."
        )
