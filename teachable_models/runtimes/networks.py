"""The models as PyTorch modules with plain tensors in and out, which any runtime can take over."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
import transformers
from safetensors import SafetensorError
from torch import Tensor

from teachable_models.runtimes import Blueprint, Network
from teachable_models.weights import WeightsError


def build(blueprint: Blueprint) -> torch.nn.Module:
    module: torch.nn.Module = globals()[blueprint.module](blueprint)
    return module.eval().requires_grad_(False)


def example_inputs(blueprint: Blueprint) -> tuple[Tensor, ...]:
    return tuple(torch.from_numpy(np.ones(np.abs(shape), kind)) for shape, kind in blueprint.inputs)


def _pretrained(kind: Any, blueprint: Blueprint, **options: Any) -> Any:
    transformers.logging.set_verbosity_error()  # It would list the weights of each part that is left out.
    transformers.logging.disable_progress_bar()
    try:
        return kind.from_pretrained(blueprint.weights.folder, **options).float()
    except (SafetensorError, RuntimeError) as error:
        folder = blueprint.weights.folder
        raise WeightsError(f"The weights in {folder} are damaged. Download them again. ({error})") from error


class Dinov2(torch.nn.Module):
    """From (B, 3, S, S) pictures to their (B, T, D) tokens: first the class token, last the patches."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.model = _pretrained(transformers.AutoModel, blueprint)

    def forward(self, pictures: Tensor) -> tuple[Tensor]:
        return (self.model(pixel_values=pictures).last_hidden_state,)


class SiglipPictures(torch.nn.Module):
    """From (B, 3, S, S) pictures to (B, D) embeddings."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.model = _pretrained(transformers.SiglipVisionModel, blueprint)

    def forward(self, pictures: Tensor) -> tuple[Tensor]:
        resized = pictures.shape[-1] != self.model.config.image_size
        return (self.model(pixel_values=pictures, interpolate_pos_encoding=bool(resized)).pooler_output,)


class SiglipTexts(torch.nn.Module):
    """From (B, T) token ids to (B, D) embeddings."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.model = _pretrained(transformers.SiglipTextModel, blueprint)

    def forward(self, tokens: Tensor) -> tuple[Tensor]:
        return (self.model(input_ids=tokens).pooler_output,)


class Sam(torch.nn.Module):
    """From a (1, 3, S, S) picture, (P, N, 2) points and their (P, N) kinds to 3 P logits and scores."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        side, config = blueprint.inputs[0][0][-1], transformers.Sam2Config(**blueprint.weights.config)
        config.prompt_encoder_config.image_size = side
        config.vision_config.backbone_feature_sizes = [[side // stride] * 2 for stride in (4, 8, 16)]
        self.model = _pretrained(transformers.Sam2Model, blueprint, config=config)

    def forward(self, picture: Tensor, points: Tensor, kinds: Tensor) -> tuple[Tensor, Tensor]:
        output = self.model(picture, points[None], kinds[None], multimask_output=True)
        return output.pred_masks[0].flatten(0, 1), output.iou_scores.flatten()


def with_pytorch(blueprint: Blueprint, device: str) -> Network:
    module = build(blueprint).to(device)

    def run(*inputs: np.ndarray) -> list[np.ndarray]:
        with torch.inference_mode():
            outputs = module(*(torch.from_numpy(array).to(device) for array in inputs))
        return [output.cpu().numpy() for output in outputs]

    return run
