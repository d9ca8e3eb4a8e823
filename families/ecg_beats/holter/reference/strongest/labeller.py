"""The labeller: a network that reads a record's candidates in order, and judges each anew."""

import torch
from candidates import Candidates
from features import (
    BEAT_FEATURES,
    LEAD_FEATURES,
    OWN_WAVE,
    RAW_NOISE,
    SLOPE_NOISE,
    TEMPLATE,
    Description,
)
from layers import ConvUnit
from torch import Tensor, nn
from torch.nn import functional

_WAVE_WIDTH, _LEAD_WIDTH, _BEAT_WIDTH = 48, 64, 96


class Labeller(nn.Module):
    """From a batch of descriptions to the logits of beat, N, S and V (batch, 4, candidates)."""

    def __init__(self) -> None:
        super().__init__()
        self.wave = nn.Sequential(
            ConvUnit(4, 16, 7, stride=2),
            ConvUnit(16, 32, 3, stride=2),
            ConvUnit(32, 32, 3, stride=2),
        )
        self.project = nn.Linear(32 * 11, _WAVE_WIDTH)  # the strides leave 11 of 88 samples
        self.lead = nn.Sequential(
            nn.Linear(_WAVE_WIDTH + LEAD_FEATURES, _LEAD_WIDTH), nn.ReLU(inplace=True)
        )
        self.join = nn.Linear(2 * _LEAD_WIDTH + BEAT_FEATURES, _BEAT_WIDTH)
        self.context = nn.ModuleList(
            nn.Sequential(ConvUnit(_BEAT_WIDTH, 64, 3, dilation=d), nn.Conv2d(64, _BEAT_WIDTH, 1))
            for d in (1, 1, 2, 4, 8, 16, 1)
        )
        self.last = ConvUnit(_BEAT_WIDTH, _BEAT_WIDTH, 1)
        self.head = nn.Conv2d(_BEAT_WIDTH, 4, 1)
        self.head.bias.data = torch.tensor([2.5, 2.0, -1.0, -1.0])  # most candidates are N beats
        self.to(memory_format=torch.channels_last)

    def forward(self, windows: Tensor, lead_features: Tensor, beat_features: Tensor) -> Tensor:
        batch, count = beat_features.shape[:2]
        leads = self._encode_leads(windows.flatten(0, 2), lead_features.flatten(0, 2))
        first, second = leads.view(batch, count, 2, -1).unbind(2)
        # Neither the mean nor the distance depends on the order of the leads.
        joined = torch.cat([(first + second) / 2, (first - second).abs() / 2, beat_features], 2)
        sequence = _as_image(self.join(joined))
        for block in self.context:
            sequence = sequence + block(sequence)
        return self.head(self.last(sequence))[:, :, 0]

    def _encode_leads(self, windows: Tensor, features: Tensor) -> Tensor:
        """Each row is one lead of one candidate."""
        wave, template = windows[:, OWN_WAVE], windows[:, TEMPLATE]
        residual = wave - template
        slope = torch.diff(residual, dim=1, prepend=residual[:, :1])
        channels = [
            2 * template,
            2 * wave,
            0.25 * residual / (features[:, RAW_NOISE, None] + 0.03),
            slope / (features[:, SLOPE_NOISE, None] + 0.06),
        ]
        encoded = self.wave(_as_image(torch.stack(channels, 2))).permute(0, 2, 3, 1).flatten(1)
        return self.lead(torch.cat([functional.relu(self.project(encoded)), features], 1))


def relabel(labeller: Labeller, candidates: Candidates, description: Description) -> Candidates:
    """The candidates with the labeller's probabilities, averaged over both signs of the signal."""
    windows, *features = (torch.from_numpy(part).float()[None] for part in description)
    with torch.no_grad():
        logits = (labeller(windows, *features)[0] + labeller(-windows, *features)[0]) / 2
    p_beat, p_class = torch.sigmoid(logits[0]), torch.softmax(logits[1:], 0)
    return Candidates(candidates.times, p_beat.numpy(), p_class.numpy().T)


def _as_image(sequences: Tensor) -> Tensor:
    """From (batch, length, channels) to (batch, channels, 1, length), without a copy."""
    return sequences[:, None].permute(0, 3, 1, 2)
