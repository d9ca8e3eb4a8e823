"""Fit a copy of the finder to one patient.

In a record's quiet minutes the first labels are mostly right. Those minutes, with noise added,
teach the finder what this patient's beats look like in the noisy ones.
"""

import copy
from functools import cache

import numpy as np
from candidates import Candidates
from features import PRESENCE, RAW_NOISE, TEMPLATE, Description
from finder import FRAME, Finder, finder_loss, frame_targets
from noise_bank import (
    CONDITIONS,
    LOST_LEAD_DAMPING,
    PIECE_LENGTH,
    QRS_OVER_NOISE,
    WANDER,
    NoiseBank,
    amplitude,
    make_noise_bank,
)
from optimiser import Muon
from scipy.ndimage import median_filter, uniform_filter1d
from signals import Array, S, V, remove_baseline

from beatkit import holter

STEPS = 80
LEARNING_RATE = 4e-3

_BATCH = 12
_CROP_SAMPLES = 768
_CROP_FRAMES = _CROP_SAMPLES // FRAME
_FEWEST_STARTS = 4 * _CROP_FRAMES  # about half a minute of quiet signal
_QUIET_LEVEL = 0.14  # noise over the size of the QRS
_QRS_IN_WINDOW = slice(33, 48)
_CONDITION_ODDS = (0.04, 0.04, 0.17, 0.3, 0.15, 0.3)  # for CONDITIONS: the hard ones come most
_EXTRA_ODDS = {S: 0.3, V: 0.6}  # shared by the crops that hold such a beat; all crops share 1


def adapt(
    finder: Finder, signal: Array, labels: Candidates, description: Description, seed: int
) -> Finder:
    """A copy that has learnt from `labels`, or `finder` itself if too little signal is quiet."""
    random = np.random.default_rng(seed)
    patient = _Patient(signal, labels.times, description)
    starts = patient.quiet_starts()
    if len(starts) < _FEWEST_STARTS:
        return finder
    targets = _sharpened_targets(signal.shape[1], labels)
    batches = random.choice(starts, (STEPS, _BATCH), p=_crop_odds(starts, targets))
    adapted: Finder = copy.deepcopy(finder).eval()  # the batch norms keep their statistics
    optimiser = Muon(adapted, weight_decay=0)
    for step, batch in enumerate(batches):
        crops = [patient.noisy_crop(start, random) for start in batch]
        wanted = [targets[:, start : start + _CROP_FRAMES] for start in batch]
        rate = LEARNING_RATE * min(1, 1.5 * (1 - step / STEPS))
        optimiser.descend(finder_loss(adapted, crops, wanted), rate)
    return adapted


class _Patient:
    """A record as a source of crops. A crop is named by its start, in frames."""

    def __init__(self, signal: Array, times: Array, description: Description) -> None:
        self.signal = signal
        self.times = times
        self.has_lead = median_filter(description.lead_features[:, :, PRESENCE], (9, 1)) > 0.4
        qrs = description.windows[:, :, TEMPLATE, _QRS_IN_WINDOW].astype(np.float32)
        qrs_size = np.median(np.ptp(qrs, axis=2), axis=0) + 1e-3
        noise = uniform_filter1d(description.lead_features[:, :, RAW_NOISE], 9, axis=0)
        self.noise_level = (noise / qrs_size * self.has_lead).max(1)
        self.zero_decibels = (qrs_size / QRS_OVER_NOISE).astype(np.float32)[:, None]

    def quiet_starts(self) -> Array:
        # However noisy the record is, between 25% and 60% of its candidates count as quiet.
        lowest, highest = np.quantile(self.noise_level, 0.25), np.quantile(self.noise_level, 0.6)
        is_quiet = self.noise_level <= np.clip(_QUIET_LEVEL, lowest, highest)
        frame_times = np.arange(self.signal.shape[1] // FRAME) * FRAME
        quiet_frames = np.interp(frame_times, self.times, is_quiet) > 0.5
        return np.flatnonzero(_count_in_each_crop(quiet_frames) > 0.9 * _CROP_FRAMES)

    def noisy_crop(self, start: int, random: np.random.Generator) -> Array:
        first = start * FRAME
        gains = np.exp(0.08 * random.normal(size=(2, 1)))
        crop: Array = self.signal[:, first : first + _CROP_SAMPLES] * gains
        middle = int(np.searchsorted(self.times, first + _CROP_SAMPLES // 2))
        has_lead = self.has_lead[min(middle, len(self.times) - 1)]
        if has_lead.all():
            condition = CONDITIONS[random.choice(len(CONDITIONS), p=_CONDITION_ODDS)]
        else:  # the judge adds nothing worse to a lone lead
            condition = holter.CONDITIONS["motion"]
        if condition.recording:
            noise = self._draw_noise(condition.recording, random)
            crop += noise * amplitude(condition) * has_lead[:, None]
        if condition.loses_a_lead:
            lost = random.integers(2)
            crop[lost] = self._draw_noise(WANDER, random)[lost] / LOST_LEAD_DAMPING
        return crop

    def _draw_noise(self, recording: str, random: np.random.Generator) -> Array:
        pieces = _filtered_noise()[recording]
        first = random.integers(PIECE_LENGTH - _CROP_SAMPLES)
        noise = pieces[random.integers(len(pieces)), :, first : first + _CROP_SAMPLES]
        return np.asarray(noise * self.zero_decibels * random.choice([1, -1]))


@cache
def _filtered_noise() -> NoiseBank:
    """Without its baseline, like the signal to which it is added."""
    bank = make_noise_bank(seed=0, pieces=160)
    return {name: remove_baseline(pieces).astype(np.float32) for name, pieces in bank.items()}


def _sharpened_targets(samples: int, labels: Candidates) -> Array:
    squares = labels.p_class[labels.likely] ** 2
    shares = squares / squares.sum(1, keepdims=True)
    return frame_targets(samples, labels.times[labels.likely], shares)


def _crop_odds(starts: Array, targets: Array) -> Array:
    """Crops with an S or V beat come more often, since those beats are rare and make the score."""
    odds = np.ones(len(starts)) / len(starts)
    class_targets = targets[1:]
    for beat_class, extra in _EXTRA_ODDS.items():
        holds_one = _count_in_each_crop(class_targets[beat_class] > 0.6)[starts] > 0
        odds += extra * holds_one / (holds_one.sum() + _FEWEST_STARTS)
    return np.asarray(odds / odds.sum())


def _count_in_each_crop(frames: Array) -> Array:
    return np.convolve(frames, np.ones(_CROP_FRAMES), "valid")
