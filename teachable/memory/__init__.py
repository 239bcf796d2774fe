"""The memory on disk: one SQLite file for each node. `docs/memory.md` describes the format."""

from __future__ import annotations

import os
from pathlib import Path

DEFAULT_NAMESPACE = "teachable"

VIEWS_FILE = "views.sqlite"
CODEBOOK_FILE = "codebook.sqlite"
LESSONS_FILE = "recognizer.sqlite"
CONTEXTS_FILE = "context.sqlite"
MAP_FILE = "map.sqlite"


def memory_folder(given: str | Path | None = None, namespace: str = DEFAULT_NAMESPACE) -> Path:
    """Return the folder that was given, or else the default one of a ROS namespace."""
    ros_home = Path(os.environ.get("ROS_HOME") or "~/.ros")
    return Path(given or ros_home / "teachable_perception" / namespace.strip("/")).expanduser().absolute()
