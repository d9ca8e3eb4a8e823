"""Noise at a signal-to-noise ratio as WFDB's `nst` and `sigamp` define it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from beatkit.records import SAMPLING_RATE, Record

SIGNAL_TO_NOISE_DB = (24, 12, 6, 0)
# Of normal beats for the signal, and of seconds for the noise.
_MEASUREMENTS = 300
_TRIMMED_SHARE = 0.05
_QRS_HALF_WIDTH = SAMPLING_RATE // 20

Signal = NDArray[np.float32]


def mixed(kinds: Sequence[Signal]) -> Signal:
    """The kinds at equal amplitude, and at an amplitude of 1 together."""
    return _at_unit_amplitude(np.sum([_at_unit_amplitude(kind) for kind in kinds], axis=0))


def with_noise(record: Record, noise: Signal, decibels: int) -> Record:
    """Signal power is the squared peak-to-peak size of a normal QRS over 8, as for a sine."""
    normal = record.beats[record.reference == "N"]
    centres = (normal if len(normal) else record.beats)[:_MEASUREMENTS, None]
    around = centres + np.arange(-_QRS_HALF_WIDTH, _QRS_HALF_WIDTH + 1)
    size = _trimmed_mean(np.ptp(record.signal.take(around, axis=0, mode="clip"), axis=1))
    signal = np.resize(noise, record.signal.shape)
    for lead, amplitude in zip(signal.T, size / np.sqrt(8) / 10 ** (decibels / 20), strict=True):
        lead *= float(amplitude)
    signal += record.signal
    return replace(record, signal=signal)


def _at_unit_amplitude(noise: Signal) -> Signal:
    """The amplitude is the usual RMS of a second, about that second's own mean."""
    seconds = noise[: _MEASUREMENTS * SAMPLING_RATE].reshape(-1, SAMPLING_RATE, 2)
    return np.asarray((noise - noise.mean(axis=0)) / _trimmed_mean(seconds.std(axis=1)))


def _trimmed_mean(rows: Signal) -> Signal:
    dropped = int(_TRIMMED_SHARE * len(rows))
    return np.asarray(np.sort(rows, axis=0)[dropped : len(rows) - dropped].mean(axis=0))
