"""A small 1-D network that says, for each frame of an ECG, whether a beat is there and which."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.signal import butter, sosfiltfilt
from torch import nn

from beatkit.records import SAMPLING_RATE

WEIGHTS = Path(__file__).resolve().with_name("weights.pt")
CLASSES = ("no beat", "N", "S", "V")
NO_BEAT = 0
DECIMATION = 3
FRAME = 8 * DECIMATION  # samples of the record for each output, after three strides of 2
CHANNELS = 32

BAND_PASS = butter(2, (1, 40), "bandpass", fs=SAMPLING_RATE, output="sos")
SMALLEST_SCALE_MV = 0.01  # a flat lead must not divide by zero


def prepare(signal: NDArray[np.float32]) -> torch.Tensor:
    """The network's input, of shape (leads, time): filtered, decimated and free of the gain."""
    leads = sosfiltfilt(BAND_PASS, signal.T)[:, ::DECIMATION]
    scale = np.maximum(leads.std(axis=1, keepdims=True), SMALLEST_SCALE_MV)
    return torch.tensor(leads / scale, dtype=torch.float32)


def convolution(inputs: int, width: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    padding = dilation * (width // 2)
    return nn.Sequential(
        nn.Conv1d(inputs, CHANNELS, width, stride, padding, dilation, bias=False),
        nn.BatchNorm1d(CHANNELS),
        nn.ReLU(),
    )


class BeatNetwork(nn.Module):
    """From (batch, leads, time) to logits of shape (batch, classes, frames)."""

    def __init__(self) -> None:
        super().__init__()
        self.shape_layers = nn.Sequential(
            convolution(2, width=9, stride=2),
            convolution(CHANNELS, width=5, stride=2),
            convolution(CHANNELS, width=5, stride=2),
        )
        # A beat is only early next to its neighbours: these see two seconds to either side.
        self.rhythm_layers = nn.ModuleList(
            convolution(CHANNELS, width=5, dilation=dilation) for dilation in (1, 2, 4, 8)
        )
        self.head = nn.Conv1d(CHANNELS, len(CLASSES), kernel_size=1)

    def forward(self, leads: torch.Tensor) -> torch.Tensor:
        features = self.shape_layers(leads)
        for layer in self.rhythm_layers:
            features = features + layer(features)
        logits: torch.Tensor = self.head(features)
        return logits
