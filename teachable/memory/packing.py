"""Named arrays as the bytes of an `.npz` file."""

from __future__ import annotations

import io
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

Arrays = Mapping[str, Any]


def pack(arrays: Arrays, *, compressed: bool = False) -> bytes:
    buffer = io.BytesIO()
    (np.savez_compressed if compressed else np.savez)(buffer, **arrays)
    return buffer.getvalue()


def unpack(data: bytes, checksum: int | None) -> Arrays:
    """Raise ValueError for damage. Format 1 has no `checksum`, and relies on those that ZIP has."""
    try:
        if checksum not in (None, zlib.crc32(data)):
            raise ValueError("a checksum does not match")
        with zipfile.ZipFile(io.BytesIO(data)) as archive:  # `np.load` would parse before it checks.
            files = {name.removesuffix(".npy"): archive.read(name) for name in archive.namelist()}
        return {name: np.lib.format.read_array(io.BytesIO(file)) for name, file in files.items()}
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, TypeError) as error:
        raise ValueError(error) from error
