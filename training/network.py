"""The U-Net, and its export to ONNX."""

from __future__ import annotations

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

INPUTS, FINE, COARSE = 10, 3, 6
WIDTHS = 16, 32, 64, 96


def layer(inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, dilation * ((size - 1) // 2), dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, width: int, dilations: tuple[int, int] = (1, 1)) -> None:
        super().__init__()
        self.branch = nn.Sequential(*(layer(width, width, dilation=dilation) for dilation in dilations))[:]
        del self.branch[1][2]

    def forward(self, features: Tensor) -> Tensor:
        return (features + self.branch(features)).relu_()


class Up(nn.Module):
    def __init__(self, coarse: int, fine: int) -> None:
        super().__init__()
        self.narrow, self.mix = nn.Conv2d(coarse, fine, 1), layer(fine, fine)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return self.mix(interpolate(self.narrow(coarse), scale_factor=2.0) + fine)


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        a, b, c, d = WIDTHS
        self.down = nn.ModuleList(
            [
                layer(INPUTS, a, 4, 2),
                nn.Sequential(layer(a, b, stride=2), Residual(b)),
                nn.Sequential(layer(b, c, stride=2), Residual(c)),
                nn.Sequential(
                    layer(c, d, stride=2), Residual(d, (1, 2)), Residual(d, (3, 1)), Residual(d, (2, 1))
                ),
            ]
        )
        self.up = nn.ModuleList([Up(d, c), Up(c, b), Up(b, a)])
        self.coarse = nn.Conv2d(b, COARSE, 1)
        self.fine = nn.Conv2d(a, 4 * FINE, 3, padding=1)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        skips = []
        for stage in self.down:
            skips.append(features := stage(features))
        eighth = self.up[0](skips[3], skips[2])
        quarter = self.up[1](eighth, skips[1])
        return self.fine(self.up[2](quarter, skips[0])), self.coarse(quarter)


def export(network: UNet, path: Path) -> None:
    """Write ONNX that OpenCV 4.5 reads, and runs at any size whose sides are multiples of 16."""
    example = (torch.zeros(1, INPUTS, 240, 320),)
    names = {"input_names": ["features"], "output_names": ["fine", "coarse"]}
    sizes = {"features": {2: "height", 3: "width"}}
    torch.onnx.export(
        network.eval(), example, path, opset_version=11, dynamo=False, dynamic_axes=sizes, **names
    )
