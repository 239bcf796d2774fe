"""Files that last as long as their process: shared memory and profiles."""

from __future__ import annotations

import fcntl
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

SHARED_MEMORY = Path("/dev/shm")
PROFILE_PREFIX = "teachable_dds_"
_SEGMENT_NAME = re.compile(r"fast(rtps|dds)_[0-9a-f]{16}")


def remove_leftovers() -> None:
    """Remove the shared memory and the profiles of killed processes.

    Fast DDS locks `SEGMENT_el` before it creates `SEGMENT` and until it has removed it, so a segment
    whose lock can be taken has no owner. A profile is locked before it is written.
    """
    for segment in SHARED_MEMORY.glob("fast*"):
        if _SEGMENT_NAME.fullmatch(segment.name):
            _remove_if_unlocked(segment, lock=segment.with_name(f"{segment.name}_el"))
    for profile in written_profiles():
        _remove_if_unlocked(profile, lock=profile)


def written_profiles() -> Iterator[Path]:
    return Path(tempfile.gettempdir()).glob(f"{PROFILE_PREFIX}*.xml")


def locked_file(prefix: str, profile: str) -> IO[bytes]:
    """A file that holds the profile until it is closed."""
    file = tempfile.NamedTemporaryFile(prefix=prefix, suffix=".xml", buffering=0)  # noqa: SIM115
    fcntl.flock(file, fcntl.LOCK_EX)
    file.write(profile.encode())
    return file


def _remove_if_unlocked(path: Path, lock: Path) -> None:
    with suppress(OSError):  # In use, gone, or another user's.
        if path.stat().st_size:
            with lock.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.unlink()
                lock.unlink(missing_ok=True)
