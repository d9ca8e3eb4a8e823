"""The building block of both networks.

Sequences pass through them as images of height 1, with the channels last in memory, which suits
PyTorch's convolutions on a CPU.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional


class ConvUnit(nn.Sequential):
    """Convolution along time, batch norm and ReLU."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int, stride: int = 1, dilation: int = 1
    ) -> None:
        padding = dilation * (kernel - 1) // 2
        conv = nn.Conv2d(
            inputs, outputs, (1, kernel), (1, stride), (0, padding), (1, dilation), bias=False
        )
        super().__init__(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))

    def forward(self, x: Tensor) -> Tensor:
        if self.training:
            return super().forward(x)
        # With fixed statistics the norm folds into the convolution, which is faster.
        conv, norm, _ = self
        scale = norm.weight * torch.rsqrt(norm.running_var + norm.eps)
        weight = conv.weight * scale[:, None, None, None]
        bias = norm.bias - norm.running_mean * scale
        return functional.conv2d(x, weight, bias, conv.stride, conv.padding, conv.dilation).relu_()
