"""Runs a network: under PyTorch on an NVIDIA GPU, and else under OpenVINO with 8-bit weights."""

from __future__ import annotations

import ctypes.util
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from teachable_models.weights import Weights

Network = Callable[..., list[np.ndarray]]


class Blueprint(NamedTuple):
    """What a runtime makes a network from.

    Attributes:
        module: The name of a class in `networks`, which is imported only if it is needed.
        inputs: The shape and type of each. A negative length may vary, and its absolute value is an example.
    """

    module: str
    weights: Weights
    inputs: tuple[tuple[tuple[int, ...], str], ...]


Runtime = Callable[[Blueprint], Network]


@cache
def has_gpu() -> bool:
    if not ctypes.util.find_library("cuda"):  # Importing PyTorch takes seconds, and 200 MB.
        return False
    import torch

    return bool(torch.cuda.is_available())


def pytorch(blueprint: Blueprint) -> Network:
    from teachable_models.runtimes.networks import with_pytorch

    return with_pytorch(blueprint, "cuda" if has_gpu() else "cpu")


def openvino(blueprint: Blueprint) -> Network:
    from teachable_models.runtimes.with_openvino import load

    return load(blueprint)


def fastest(blueprint: Blueprint) -> Network:
    return pytorch(blueprint) if has_gpu() else openvino(blueprint)
