"""Train the labeller on a finder's candidates in records whose true beats are known."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from candidates import pick_candidates
from features import BEAT_FEATURES, Description, describe
from finder import Finder, run_finder
from labeller import Labeller
from optimiser import Muon, rate_share
from signals import OTHER, Array, to_record_samples
from timing import TIMING_FEATURES
from torch import Tensor
from torch.nn import functional
from training_records import RecordSource

from beatkit.detections import match_beats

_LEARNING_RATE, _COOLING_SHARE, _WEIGHT_DECAY = 3e-3, 0.7, 0.08
_LOSS_SCALE = 3  # sets how often the optimiser clips the gradient
_BATCH, _CROP_CANDIDATES = 12, 80
_FEWEST_LIKELY_BEATS = 128
_RECORD_BLOCKS = (18, 6, 12, 6, 12, 6)  # in turn, since features of a whole record vary with length
_NO_BEAT = OTHER + 1


class Example(NamedTuple):
    """The candidates of one record."""

    description: Description
    labels: Array


def make_examples(finder: Finder, source: RecordSource, records: int) -> Iterator[Example]:
    """One for each of that many records, but for those in which the finder sees too few beats."""
    for index in range(records):
        record = source.noisy(_RECORD_BLOCKS[index % len(_RECORD_BLOCKS)])
        found = pick_candidates(run_finder(finder, record.signal))
        if found.likely.sum() < _FEWEST_LIKELY_BEATS:
            continue
        found, description = describe(record.signal, found)
        partners = match_beats(to_record_samples(record.times), to_record_samples(found.times))
        labels = np.full(len(found.times), _NO_BEAT)
        labels[partners[partners >= 0]] = record.labels[partners >= 0]
        yield Example(description, labels)


class LabellerTrainer:
    def __init__(self, examples: list[Example], steps: int, seed: int) -> None:
        if not examples:
            raise ValueError("the finder sees too few beats to learn from: train it for longer")
        torch.manual_seed(seed)
        self.random = np.random.default_rng(seed)
        self.examples = examples
        self.steps = steps
        # A long record has more to teach, but it is still only one patient.
        weights = np.array([len(example.labels) ** 0.7 for example in examples])
        self.odds = weights / weights.sum()
        self.labeller = Labeller()
        self.optimiser = Muon(self.labeller, _WEIGHT_DECAY)

    def take_step(self, step: int) -> float:
        """Returns the loss."""
        windows, lead_features, beat_features, labels = self._draw_batch()
        logits = self.labeller(_vary_gains(windows), lead_features, _offset(beat_features))
        is_beat = (labels != _NO_BEAT).float()
        finding = functional.binary_cross_entropy_with_logits(logits[:, 0], is_beat)
        classes = labels.clamp(max=OTHER)
        classifying = functional.cross_entropy(logits[:, 1:], classes, ignore_index=OTHER)
        loss = _LOSS_SCALE * (finding + classifying)
        self.optimiser.descend(loss, _LEARNING_RATE * rate_share(step, self.steps, _COOLING_SHARE))
        return float(loss.item())

    def _draw_batch(self) -> list[Tensor]:
        """The parts of a description, and then the labels."""
        crops = []
        for index in self.random.choice(len(self.examples), _BATCH, p=self.odds):
            description, labels = self.examples[index]
            start = self.random.integers(len(labels) - _CROP_CANDIDATES)
            crops.append(
                [part[start : start + _CROP_CANDIDATES] for part in (*description, labels)]
            )
        return [torch.from_numpy(np.array(parts)) for parts in zip(*crops, strict=True)]


def _vary_gains(windows: Tensor) -> Tensor:
    for_each_lead = (_BATCH, 1, 2, 1, 1)
    signs = torch.randint(2, for_each_lead) * 2 - 1
    return windows.float() * (signs * torch.exp(0.1 * torch.randn(for_each_lead)))


def _offset(beat_features: Tensor) -> Tensor:
    """Shift all but the timing a little, so that the labeller cannot know a record by them."""
    is_shifted = torch.arange(BEAT_FEATURES) >= TIMING_FEATURES
    return beat_features + 0.08 * torch.randn(_BATCH, 1, BEAT_FEATURES) * is_shifted
