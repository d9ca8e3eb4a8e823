"""The finder: a U-Net that tells, for each frame of a signal, whether a beat is there and which."""

import numpy as np
import torch
from layers import ConvUnit
from signals import Array
from torch import Tensor, nn
from torch.nn import functional

FRAME = 4  # samples for each frame of the output
BUMP_SIGMA = 0.9  # frames: a beat's target is a Gaussian bump
BUMP_FRAMES = np.arange(-2, 3)  # where a bump lies, around its beat

_COARSEST_STRIDE = 16
_CHUNK, _CHUNK_MARGIN = 16384, 384  # samples that are run at once, and their context on each side
_CLASS_WEIGHTS = torch.tensor([1.0, 1.5, 2.0])[:, None]
_LOSS_SCALE = 10  # sets how often the optimiser clips the gradient


class Finder(nn.Module):
    """From signals (batch, 2, samples) to the logits of beat, N, S and V (batch, 4, frames)."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = ConvUnit(10, 48, 7, stride=2)
        self.down1 = ConvUnit(48, 64, 5, stride=2)
        self.mid1 = ConvUnit(64, 64, 3)
        self.down2 = ConvUnit(64, 80, 3, stride=2)
        self.mid2 = ConvUnit(80, 80, 3)
        self.down3 = ConvUnit(80, 96, 3, stride=2)
        self.context = nn.ModuleList(ConvUnit(96, 96, 3, dilation=d) for d in (1, 2, 4, 8, 3))
        self.up2 = nn.Conv2d(96, 80, 1)
        self.out2 = ConvUnit(80, 64, 3)
        self.up1 = nn.Conv2d(64, 64, 1)
        self.out1 = ConvUnit(64, 40, 3)
        self.head = nn.Conv2d(40, 4, (1, 3), padding=(0, 1))
        self.head.bias.data = torch.tensor([-2.5, 1.5, -1.0, -1.0])  # beats are rare, and mostly N
        self.to(memory_format=torch.channels_last)

    def forward(self, signals: Tensor) -> Tensor:
        image = _input_channels(signals)[:, :, None].contiguous(memory_format=torch.channels_last)
        fine = self.down1(self.stem(image))
        fine = fine + self.mid1(fine)
        middle = self.down2(fine)
        middle = middle + self.mid2(middle)
        coarse = self.down3(middle)
        for block in self.context:
            coarse = coarse + block(coarse)
        middle = self.out2(middle + functional.interpolate(self.up2(coarse), scale_factor=(1, 2)))
        fine = self.out1(fine + functional.interpolate(self.up1(middle), scale_factor=(1, 2)))
        return self.head(fine)[:, :, 0]


def run_finder(finder: Finder, signal: Array) -> Tensor:
    """The logits (4, frames) for a whole signal."""
    padded = functional.pad(torch.from_numpy(signal), (0, -signal.shape[1] % _COARSEST_STRIDE))
    parts = []
    with torch.no_grad():
        for start in range(0, padded.shape[1], _CHUNK):
            margin = min(start, _CHUNK_MARGIN)
            logits = finder(padded[None, :, start - margin : start + _CHUNK + _CHUNK_MARGIN])[0]
            parts.append(logits[:, margin // FRAME : (margin + _CHUNK) // FRAME])
    return torch.cat(parts, 1)


def frame_targets(samples: int, times: Array, class_shares: Array) -> Array:
    """(4, frames): a bump at each beat, then that bump times the beat's shares of N, S and V."""
    frames = samples // FRAME
    near = np.rint(times / FRAME).astype(int)[:, None] + BUMP_FRAMES
    bumps = np.exp(-0.5 * ((near - times[:, None] / FRAME) / BUMP_SIGMA) ** 2)
    inside = (near >= 0) & (near < frames)
    targets = np.zeros((4, frames), np.float32)
    for row, shares in enumerate([np.ones(len(times)), *class_shares.T]):
        targets[row, near[inside]] = (bumps * shares[:, None])[inside]
    return targets


def finder_loss(finder: Finder, signals: list[Array], targets: list[Array]) -> Tensor:
    """For finding the beats of a batch, and for classifying them."""
    logits = finder(torch.from_numpy(np.array(signals, np.float32)))
    wanted = torch.from_numpy(np.array(targets))
    finding = functional.binary_cross_entropy_with_logits(logits[:, 0], wanted[:, 0])
    log_classes = functional.log_softmax(logits[:, 1:], 1)
    classifying = -(log_classes * wanted[:, 1:] * _CLASS_WEIGHTS).sum(1).mean()
    return _LOSS_SCALE * (finding + classifying)


def _input_channels(signals: Tensor) -> Tensor:
    slope = 4 * torch.diff(signals, dim=2, prepend=signals[:, :, :1])
    band = _moving_mean(signals, 3) - _moving_mean(signals, 21)
    fast_noise, slow_noise = _moving_mean(slope.abs(), 41), _moving_mean(band.abs(), 91)
    # Dividing by the local noise lets the network lean on whichever lead is quieter just then.
    levelled = [
        slope / (fast_noise + 0.3),
        band / (0.15 * fast_noise + slow_noise + 0.08),
        0.5 * torch.log(fast_noise + 0.1),
    ]
    return torch.cat([signals, 0.5 * slope, *levelled], 1).clamp(-8, 8)


def _moving_mean(signals: Tensor, width: int) -> Tensor:
    total = functional.pad(signals, (width // 2 + 1, width // 2), "replicate").cumsum(2)
    return (total[:, :, width:] - total[:, :, :-width]) / width
