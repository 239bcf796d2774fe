"""The one way in which this package compiles its inner loops."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on first use, and keep the machine code for later starts.

    Division by zero gives inf or NaN, as in NumPy. Numba notices an edit only in the file of the kernel
    itself, so a kernel calls no kernel and reads no constant of another file.
    """
    try:
        return numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    except RuntimeError:  # Neither the package's folder nor the user's cache is writable.
        return numba.njit(nogil=True, error_model="numpy")(function)
