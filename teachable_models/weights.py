"""Finds a model's weights, in a folder or on the Hugging Face hub, and caches what is derived from them."""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

DINOV2 = "facebook/dinov2-small"
SIGLIP = "google/siglip-base-patch16-224"
SAM = "facebook/sam2.1-hiera-tiny"
REVISIONS = {
    DINOV2: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    SIGLIP: "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    SAM: "de431c4043854a71d8101e17995dfe596bf101a5",
}
"""The commits on the hub with which the constants were chosen."""
_FILES = ["config.json", "*.safetensors", "*.safetensors.index.json", "tokenizer.json"]


class WeightsError(OSError):
    """A model's weights cannot be had. The text names the cause and the remedy."""


class Weights:
    """A folder in the format of the transformers library."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._files = sorted(folder.glob("*.safetensors"))
        try:
            self.config = json.loads((folder / "config.json").read_bytes())
        except (OSError, ValueError):
            self._files = []
        if not self._files:
            raise WeightsError(
                f"{folder} does not hold a model's config.json and weights. "
                "`teachable models download --to FOLDER` fills a folder for models_dir."
            )

    @classmethod
    def find(cls, name: str, models_dir: str | Path = "") -> Weights:
        """Look in `models_dir` if that is given. Else use the hub's cache, and download what it lacks."""
        if models_dir:
            return cls(Path(models_dir).expanduser() / Path(name).name)
        from huggingface_hub import snapshot_download

        with suppress(OSError):  # A robot without a network must not wait for the hub.
            return cls(
                Path(
                    snapshot_download(
                        name, revision=REVISIONS[name], allow_patterns=_FILES, local_files_only=True
                    )
                )
            )
        return cls.download(name)

    @classmethod
    def download(cls, name: str, models_dir: Path | None = None) -> Weights:
        """Fetch a model, with progress bars, into `models_dir` or else the hub's cache."""
        from huggingface_hub import snapshot_download

        folder = models_dir and models_dir / Path(name).name
        try:
            return cls(
                Path(
                    snapshot_download(name, revision=REVISIONS[name], allow_patterns=_FILES, local_dir=folder)
                )
            )
        except Exception as error:  # Its HTTP library's errors have no base class in common with its own.
            cause = str(error).partition("\n")[0]
            raise WeightsError(
                f"The weights of {name} are not on this computer, and could not be downloaded. "
                "Run `teachable models download` with a network, or set models_dir to a folder that "
                f"`teachable models download --to FOLDER` has filled. ({cause})"
            ) from error

    @cached_property
    def id(self) -> str:
        """A hash of the weights."""
        hashed = hashlib.sha256()
        for path in self._files:
            with path.open("rb") as file:
                while chunk := file.read(1 << 20):
                    hashed.update(chunk)
        return hashed.hexdigest()[:16]


def digest(*parts: object) -> str:
    data = (part if isinstance(part, bytes) else repr(part).encode() for part in parts)
    return hashlib.sha256(b"\0".join(data)).hexdigest()[:16]


def cached_folder(name: str, fill: Callable[[Path], None]) -> Path:
    """Return the cache's folder of this name. `fill` writes a missing one, which appears only when whole."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "teachable_perception"
    folder = cache / name
    if not folder.is_dir():
        cache.mkdir(parents=True, exist_ok=True)
        with (cache / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # Another process may be at the same work.
            if not folder.is_dir():
                draft = cache / f"{name}.draft"
                draft.mkdir(exist_ok=True)
                fill(draft)
                os.sync()  # A robot may lose power at any time.
                draft.rename(folder)
    return folder
