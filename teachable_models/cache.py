"""Where what is derived from weights is kept between runs."""

from __future__ import annotations

import fcntl
import hashlib
import os
from collections.abc import Callable
from pathlib import Path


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
