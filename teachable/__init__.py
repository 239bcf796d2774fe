"""Objects, visual words and contexts joined into one pipeline with a memory on disk, without ROS."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from teachable.errors import ErrorCode, RequestError

if TYPE_CHECKING:
    from teachable.config.settings import Settings
    from teachable.perception import Perception
    from teachable.places.results import MapEntry, MisplacedEntry
    from teachable.readers import read_frames, read_view

__all__ = [
    "ErrorCode",
    "MapEntry",
    "MisplacedEntry",
    "Perception",
    "RequestError",
    "Settings",
    "read_frames",
    "read_view",
]

_HOMES = {
    "MapEntry": "places.results",
    "MisplacedEntry": "places.results",
    "Perception": "perception",
    "Settings": "config.settings",
    "read_frames": "readers",
    "read_view": "readers",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a node or a command loads only the part that it needs."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
