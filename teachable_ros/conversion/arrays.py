"""NumPy arrays as message fields."""

from __future__ import annotations

import array

import numpy as np


def as_field(values: np.ndarray, typecode: str = "B") -> array.array:
    """Return the `array.array` that rclpy takes whole. Anything else it checks element by element."""
    field = array.array(typecode)
    field.frombytes(np.ascontiguousarray(values, typecode).reshape(-1).view(np.uint8).data)
    return field
