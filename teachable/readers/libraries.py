"""The libraries that only pip serves, imported when first needed so that the nodes start without them."""

from __future__ import annotations

import importlib
import sys
from types import ModuleType

OPEN3D_SYSTEM_PACKAGES = "libusb-1.0-0 libegl1 libgl1 libgomp1"


def require(module: str, purpose: str, package: str = "") -> ModuleType:
    """Import `module`, or raise an ImportError that says how to get it."""
    package = package or module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"{purpose} needs {package} ({error}). Install it with: {sys.executable} -m pip install {package}"
            "\nBeside a ROS installation, follow docs/install.md instead, which keeps its NumPy."
        ) from error
    except (ImportError, OSError) as error:
        if package != "open3d":
            raise
        raise ImportError(
            f"{purpose} needs open3d, which does not load ({error}). "
            f"Install its system libraries with: sudo apt install {OPEN3D_SYSTEM_PACKAGES}"
        ) from error
