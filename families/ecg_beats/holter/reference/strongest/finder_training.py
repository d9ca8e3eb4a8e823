"""Train the finder on crops from a pool of records that is renewed as it goes."""

import copy
from typing import NamedTuple

import numpy as np
import torch
from finder import FRAME, Finder, finder_loss, frame_targets
from optimiser import Muon, rate_share
from signals import OTHER, Array, S, V
from training_records import RecordSource

_LEARNING_RATE, _COOLING_SHARE, _WEIGHT_DECAY = 4e-3, 0.6, 0.03
_BATCH, _CROP_SAMPLES = 16, 1152
_POOL_SIZE = 200
_BLOCKS = 6  # in a record: one for each condition
_P_AROUND_ECTOPIC = 0.25  # that a crop is placed to hold an S or V beat
_AVERAGING_INTERVAL = 5  # steps
_CLASS_SHARES = np.eye(OTHER + 1)[:, :OTHER]  # for each label; OTHER teaches no class


class _Example(NamedTuple):
    signal: Array
    targets: Array
    ectopic_times: Array


class FinderTrainer:
    def __init__(self, source: RecordSource, steps: int, seed: int) -> None:
        torch.manual_seed(seed)
        self.random = np.random.default_rng(seed + 1000)  # apart from a source with that seed
        self.source = source
        self.steps = steps
        self.finder = Finder()
        self.average: Finder = copy.deepcopy(self.finder).eval()
        self.optimiser = Muon(self.finder, _WEIGHT_DECAY)
        self.pool = [self._new_example() for _ in range(_POOL_SIZE)]

    def take_step(self, step: int) -> float:
        """Returns the loss."""
        if step % 2:
            self.pool[step // 2 % _POOL_SIZE] = self._new_example()
        signals, targets = [], []
        for index in self.random.integers(_POOL_SIZE, size=_BATCH):
            example = self.pool[index]
            frame = self._draw_start(example) // FRAME
            signals.append(example.signal[:, frame * FRAME : frame * FRAME + _CROP_SAMPLES])
            targets.append(example.targets[:, frame : frame + _CROP_SAMPLES // FRAME])
        loss = finder_loss(self.finder, signals, targets)
        self.optimiser.descend(loss, _LEARNING_RATE * rate_share(step, self.steps, _COOLING_SHARE))
        if (step + 1) % _AVERAGING_INTERVAL == 0:
            self._update_average(max(0.02, _AVERAGING_INTERVAL / (step + 1)))
        return float(loss.item())

    def checkpoint(self) -> Finder:
        """The finder so far: a moving average of its weights, which smooths out the last steps."""
        return copy.deepcopy(self.average)

    def _new_example(self) -> _Example:
        signal, times, labels = self.source.noisy(_BLOCKS)
        targets = frame_targets(signal.shape[1], times, _CLASS_SHARES[labels])
        return _Example(signal, targets, times[(labels == S) | (labels == V)])

    def _draw_start(self, example: _Example) -> int:
        last = example.signal.shape[1] - _CROP_SAMPLES
        start = self.random.integers(last)
        if len(example.ectopic_times) > 3 and self.random.random() < _P_AROUND_ECTOPIC:
            time = self.random.choice(example.ectopic_times)
            start = np.clip(time - self.random.integers(_CROP_SAMPLES), 0, last)
        return int(start)

    def _update_average(self, share: float) -> None:
        current = self.finder.state_dict()
        for name, mean in self.average.state_dict().items():
            if mean.is_floating_point():
                mean.lerp_(current[name], share)
