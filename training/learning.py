"""The loss, the optimiser, and a training loop that resumes where it stopped."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import interpolate, pixel_shuffle
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import default_convert

from training.network import UNet
from training.pictures import Pictures

LEARNING_RATE, WEIGHT_DECAY, MOMENTUM = 3e-3, 0.08, 0.93
WARM_UP, DECAY_SHARE = 60, 0.6
SAVE_EVERY = 250
PROCESSES = 2
"""Each has one thread and a batch of its own, which is faster than two threads on one batch."""


class Muon(torch.optim.Optimizer):
    """Jordan et al.'s momentum with orthogonalised steps. PyTorch's own takes no convolutions."""

    def __init__(self, weights: Iterable[Tensor]) -> None:
        super().__init__(weights, {"lr": LEARNING_RATE})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                step = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM).flatten(1)
                step = step / (step.norm() + 1e-12)
                for _ in range(5):  # Newton-Schulz iterations.
                    gram = step @ step.T
                    step = 3.4445 * step + (2.0315 * gram @ gram - 4.775 * gram) @ step
                weight.mul_(1 - group["lr"] * WEIGHT_DECAY)
                weight.sub_(step.view(weight.shape), alpha=group["lr"] * 0.2 * step.shape[1] ** 0.5)


def losses(network: nn.Module, batch: Sequence[Tensor]) -> dict[str, Tensor]:
    features, fine, weight, votes, kinds = batch
    fine_logits, coarse = network(features.contiguous(memory_format=torch.channels_last))
    logits = pixel_shuffle(fine_logits.contiguous(), 2)
    coarse = interpolate(coarse, scale_factor=2.0, mode="bilinear")
    errors = cross_entropy(logits, fine, weight[:, None], reduction="none").mean((0, 2, 3))
    borders = logits[:, 1:].sigmoid()
    dice = 1 - (2 * borders * fine[:, 1:]).sum((0, 2, 3)) / (borders**2 + fine[:, 1:] ** 2 + 1e-4).sum(
        (0, 2, 3)
    )

    is_thing, radius = kinds[:, 3], votes[:, 2].exp()
    share = is_thing / radius
    share = share / (share.sum() + 100)
    miss = ((coarse[:, :2] - votes[:, :2]).square().sum(1) + 1e-4).sqrt() / radius
    kind_errors = cross_entropy(coarse[:, 3:], kinds[:, :3], reduction="none")
    return {
        "thing": 2 * errors[0],
        "outline": 2 * errors[1] + 0.3 * dice[0],
        "contact": 4 * errors[2] + 0.4 * dice[1],
        "vote": (share * miss.log1p()).sum(),
        "radius": 0.15 * (share * (coarse[:, 2] - votes[:, 2]).abs()).sum(),
        "held": 0.35 * (share * kind_errors[:, 0] * (1 + 3 * kinds[:, 0])).sum(),
        "body": 1.5 * kind_errors[:, 1].mean(),
        "level": 0.15 * kind_errors[:, 2].mean(),
    }


def train(pictures: Pictures, steps: int, checkpoint: Path, until: int | None = None) -> UNet:
    """Go on from `checkpoint`, to the last of all `steps` or `until` an earlier one."""
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    checkpoint.with_suffix(".meeting").unlink(missing_ok=True)
    torch.multiprocessing.spawn(_work, (pictures, steps, until or steps, checkpoint), PROCESSES)
    network = UNet()
    network.load_state_dict(torch.load(checkpoint)[1][0])
    return network


def _work(rank: int, pictures: Pictures, steps: int, until: int, checkpoint: Path) -> None:
    meeting = distributed.FileStore(str(checkpoint.with_suffix(".meeting")), PROCESSES)
    distributed.init_process_group("gloo", store=meeting, rank=rank, world_size=PROCESSES)
    torch.set_num_threads(1)
    torch.manual_seed(0)
    network = UNet().to(memory_format=torch.channels_last)
    inner = [weight for weight in network.parameters() if weight.ndim == 4 and len(weight) >= 16]
    others = [weight for weight in network.parameters() if all(weight is not each for each in inner)]
    optimisers = Muon(inner), torch.optim.AdamW(others, LEARNING_RATE, (0.9, 0.98), weight_decay=0)
    parts, done = (network, *optimisers), 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    history, start = [], time.monotonic()
    shared = DistributedDataParallel(network)
    for step in range(done + 1, until + 1):
        terms = losses(shared, default_convert(pictures.batch(step, rank)))
        network.zero_grad()
        torch.stack(list(terms.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        for optimiser in optimisers:
            rate = min(step / WARM_UP, 1, (1.01 - step / steps) / DECAY_SHARE)
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * rate
            optimiser.step()
        history.append([term.item() for term in terms.values()])
        if rank == 0 and (step % SAVE_EVERY == 0 or step == until):
            torch.save((step, [part.state_dict() for part in parts]), checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").rename(checkpoint)
            means = " ".join(
                f"{name} {mean:.3f}" for name, mean in zip(terms, np.mean(history, 0), strict=True)
            )
            print(f"step {step}, {time.monotonic() - start:.0f} s: {means}", flush=True)
            history.clear()
    distributed.destroy_process_group()
