"""Random draws from one generator, which is seeded anew for each scene and each training step."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar

import cv2
import numpy as np

T = TypeVar("T")

generator = np.random.default_rng(0)


def seed(*numbers: int) -> None:
    generator.bit_generator.state = np.random.default_rng(numbers).bit_generator.state


def uniform(low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
    return generator.uniform(low, high, size)


def log_uniform(low: Any, high: Any, size: Any = None) -> Any:
    return np.exp(uniform(np.log(low), np.log(high), size))


def normal(deviation: Any = 1.0, size: Any = None) -> Any:
    return generator.normal(0, deviation, size)


def integer(low: int, high: int) -> int:
    """From `low` to `high`, both included."""
    return int(generator.integers(low, high + 1))


def chance(probability: float) -> bool:
    return bool(generator.random() < probability)


def pick(*options: T) -> T:
    return options[generator.integers(len(options))]


def weighted(options: Mapping[T, float]) -> T:
    ends = np.cumsum(list(options.values()))
    return list(options)[np.searchsorted(ends, uniform(0, ends[-1]))]


def smooth_noise(shape: tuple[int, ...], grain: float, stretch: float = 1.0) -> np.ndarray:
    """An image of deviation near 1, with blotches `grain` pixels high and `stretch` times as wide."""
    rows, columns = int(shape[0] / grain) + 2, int(shape[1] / grain / stretch) + 2
    coarse = generator.standard_normal((rows, columns, *shape[2:]), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
