"""A second example: a small 1-D convolutional network, trained from scratch in `fit`.

The same filters read each lead: the beat, and how it differs from the record's median beat.
What they find joins a few RR-interval ratios, and a small head names the class.
"""

import numpy as np
import torch
from scipy.ndimage import median_filter
from scipy.signal import butter, sosfiltfilt
from torch import Tensor, nn

from beatkit import Record

CLASSES = ("N", "S", "V", "F")
BEATS_PER_EPOCH = (8000, 700, 1500, 300)  # by class: a natural sample would be nearly all N
EPOCHS = 12
BATCH_SIZE = 128


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.filters = nn.Sequential(
            nn.Conv1d(2, 8, kernel_size=7, stride=2),
            nn.ReLU(),
            nn.Conv1d(8, 16, kernel_size=5, stride=2),
            nn.ReLU(),
            nn.Conv1d(16, 16, kernel_size=5, stride=2),
            nn.ReLU(),
            nn.AdaptiveMaxPool1d(1),  # keeps what was found, not where: that varies by patient
            nn.Flatten(),
            nn.Linear(16, 16),
            nn.ReLU(),
        )
        self.head = nn.Sequential(nn.Linear(16 + 4, 32), nn.ReLU(), nn.Linear(32, len(CLASSES)))

    def forward(self, waves: Tensor, ratios: Tensor) -> Tensor:
        # Averaging over the leads makes their order irrelevant.
        shape = (self.filters(waves[:, 0]) + self.filters(waves[:, 1])) / 2
        logits: Tensor = self.head(torch.cat([shape, ratios], dim=1))
        return logits


model: Network


def waveforms(record: Record) -> Tensor:
    """Shape (beats, leads, 2, time): each beat, and its difference from the median beat."""
    band = butter(2, [0.5, 35], btype="bandpass", fs=record.fs, output="sos")
    signal = sosfiltfilt(band, record.signal, axis=0)
    offsets = np.arange(-96, 144, 3)  # from 267 ms before the beat to 400 ms after it
    waves = signal[np.clip(record.beats[:, None] + offsets, 0, len(signal) - 1)].swapaxes(1, 2)
    waves -= np.median(waves, axis=2, keepdims=True)
    # Measuring in typical beat heights cancels the gain of each lead.
    waves /= np.median(np.ptp(waves, axis=2, keepdims=True), axis=0) + 1e-6
    channels = np.stack([waves, waves - np.median(waves, axis=0)], axis=2)
    return torch.tensor(np.arcsinh(4 * channels), dtype=torch.float32)  # tames large artefacts


def rhythm(record: Record) -> Tensor:
    """The intervals before and after each beat, against the local and the overall rhythm."""
    intervals = np.diff(record.beats)
    overall = np.median(intervals) if len(intervals) else record.fs
    before, after = np.r_[overall, intervals], np.r_[intervals, overall]
    local = median_filter(before, size=21)
    ratios = np.column_stack([before / local, after / local, before / overall, after / overall])
    # Times 4, to be about as large as the network's other inputs.
    return torch.tensor(4 * np.log(np.clip(ratios, 0.3, 3)), dtype=torch.float32)


def fit(records: list[Record]) -> None:
    global model
    torch.manual_seed(0)
    waves = torch.cat([waveforms(record) for record in records])
    ratios = torch.cat([rhythm(record) for record in records])
    labels = np.concatenate([record.reference for record in records])
    targets = torch.zeros(len(labels), dtype=torch.long)
    chances = torch.zeros(len(labels))  # stays 0 for Q, which is not scored
    for index, name in enumerate(CLASSES):
        members = torch.from_numpy(labels == name)
        targets[members] = index
        chances[members] = BEATS_PER_EPOCH[index] / max(int(members.sum()), 1)

    model = Network()
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, EPOCHS)
    for _ in range(EPOCHS):
        drawn = torch.multinomial(chances, sum(BEATS_PER_EPOCH), replacement=True)
        for batch in torch.split(drawn, BATCH_SIZE):
            # Flip and scale each lead at random, so that patients are harder to memorise.
            size = (len(batch), 2, 1, 1)
            gains = torch.randn(size).sign() * torch.empty(size).uniform_(0.7, 1.3)
            logits = model(waves[batch] * gains, ratios[batch])
            loss = nn.functional.cross_entropy(logits, targets[batch])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        schedule.step()
    model.eval()


def predict(record: Record) -> list[str]:
    with torch.no_grad():
        logits = model(waveforms(record), rhythm(record))
    return [CLASSES[index] for index in logits.argmax(dim=1).tolist()]
