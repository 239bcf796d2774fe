"""Networks under plain PyTorch."""

from __future__ import annotations

import numpy as np
import torch

from teachable_models.runtimes import Blueprint, Network
from teachable_models.runtimes.networks import build


def load(blueprint: Blueprint, device: str) -> Network:
    module = build(blueprint).to(device)

    def run(*inputs: np.ndarray) -> list[np.ndarray]:
        with torch.inference_mode():
            outputs = module(*(torch.from_numpy(array).to(device) for array in inputs))
        return [output.cpu().numpy() for output in outputs]

    return run
