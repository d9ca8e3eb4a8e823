"""Altered copies of a record: disguised, or under recorded noise."""

from dataclasses import replace

import numpy as np
from scipy.signal import resample_poly

from beatkit import Record

from .data import Signal

SIGNAL_TO_NOISE_DB = (24, 12, 6, 0)
_CROPPED_SHARE = (0.01, 0.04)
_LENGTH_PERCENT = (97, 98, 102, 103)
_GAIN_CHANGE = (0.04, 0.10)
_STEP_MV = 0.005
_QRS_HALF_WIDTH = 18


def kept_beats(beats: int, seed: int) -> slice:
    """The beats that `disguised` keeps, for the same seed."""
    front, back = np.random.default_rng([seed, 0]).uniform(*_CROPPED_SHARE, 2) * beats
    return slice(1 + int(front), beats - 1 - int(back))


def disguised(record: Record, seed: int) -> Record:
    """The same heartbeats with another length, other sample values and other intervals."""
    random = np.random.default_rng([seed, 1])
    kept = kept_beats(len(record.beats), seed)
    # Cut half way between two beats, so that no beat is there without its mark.
    start, stop = ((record.beats[at - 1] + record.beats[at]) // 2 for at in (kept.start, kept.stop))
    percent = int(random.choice(_LENGTH_PERCENT))
    signal = resample_poly(record.signal[start:stop], percent, 100, padtype="edge")
    for lead in signal.T:
        lead *= 1 + random.choice([-1, 1]) * random.uniform(*_GAIN_CHANGE)
    # Noise of one step of the converter, and then its steps again, as in any other record.
    steps = np.rint(signal / _STEP_MV + random.standard_normal(signal.shape, np.float32))
    signal = np.multiply(steps, _STEP_MV, dtype=np.float32)
    beats = np.rint((record.beats[kept] - start) * percent / 100).astype(np.int64)
    beats = np.minimum(beats, len(signal) - 1)
    return replace(record, signal=signal, beats=beats, labels=record.reference[kept])


def with_noise(record: Record, noise: Signal, decibels: int) -> Record:
    """Signal power is the squared peak-to-peak size of the median QRS over 8, as for a sine."""
    around = record.beats[:300, None] + np.arange(-_QRS_HALF_WIDTH, _QRS_HALF_WIDTH + 1)
    size = np.median(np.ptp(record.signal.take(around, axis=0, mode="clip"), axis=1), axis=0)
    signal = np.resize(noise, record.signal.shape)
    for lead, amplitude in zip(signal.T, size / np.sqrt(8) / 10 ** (decibels / 20), strict=True):
        lead *= float(amplitude)
    signal += record.signal
    return replace(record, signal=signal)
