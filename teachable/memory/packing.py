"""Views as named arrays, and named arrays as the bytes of an `.npz` file."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import Any

import numpy as np

from object_views import View

Arrays = Mapping[str, Any]

_SENSED = ("points", "colors", "mask", "viewpoint", "up")


def pack(arrays: Arrays) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def unpack(data: bytes) -> Arrays:
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        return dict(arrays)


def view_arrays(view: View) -> Arrays:
    return {name: getattr(view, name) for name in _SENSED if getattr(view, name) is not None}
