"""Objects, visual words and contexts joined into one pipeline with a memory on disk, without ROS."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from teachable_core.errors import ErrorCode, RequestError

if TYPE_CHECKING:
    from teachable.perception import Perception
    from teachable.readers import read_frames, read_view
    from teachable_core.config.settings import Settings
    from teachable_core.results import MapEntry, MisplacedEntry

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


def __getattr__(name: str) -> Any:
    """Import on first use, so that `teachable --help` does not wait for NumPy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(
        import_module("teachable.readers" if name.startswith("read_") else "teachable.perception"), name
    )
