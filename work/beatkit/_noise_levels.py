"""How strong noise is beside an ECG, as in the noise stress test (WFDB's `nst`).

Sums are of whole numbers, as the last bits of a sum of floats differ between machines.
"""

import math

import numpy as np
from numpy.typing import NDArray

from beatkit.records import SAMPLING_RATE, Signal

_QRS_HALF_WIDTH = SAMPLING_RATE // 20
_TRIMMED_SHARE = 0.05
_STEPS_OF_A_UNIT = 1024


def qrs_sizes(signal: Signal, beats: NDArray[np.int64]) -> Signal:
    """Return each beat's size from peak to peak, in an array of shape (beats, leads)."""
    around = np.arange(-_QRS_HALF_WIDTH, _QRS_HALF_WIDTH + 1)[:, None] + beats
    return np.asarray(np.ptp(signal.take(around, axis=0, mode="clip"), axis=0))


def noise_amplitude(qrs_mv: float, decibels: int) -> np.float32:
    """Return the noise's amplitude for a signal whose power is its QRS size squared, over 8."""
    return np.float32(float(qrs_mv) / math.sqrt(8) / 10 ** (decibels / 20))


def at_unit_amplitude(channel: Signal, measured_seconds: int | None = None) -> Signal:
    """Scale a channel to a mean of 0, and so that its typical second has an RMS of 1."""
    steps = np.rint(channel * _STEPS_OF_A_UNIT).astype(np.int64)
    seconds = steps[: len(steps) // SAMPLING_RATE * SAMPLING_RATE].reshape(-1, SAMPLING_RATE)
    seconds = seconds[:measured_seconds]
    squares = np.einsum("ij,ij->i", seconds, seconds) / SAMPLING_RATE
    rms = np.sqrt((squares - np.square(seconds.sum(axis=1) / SAMPLING_RATE)).clip(0))
    mean = np.float32(steps.sum() / len(steps) / _STEPS_OF_A_UNIT)
    return (channel - mean) * np.float32(_STEPS_OF_A_UNIT / max(trimmed_mean(rms), 1))


def trimmed_mean(values: NDArray[np.floating]) -> float:
    dropped = int(_TRIMMED_SHARE * len(values))
    kept = np.sort(values)[dropped : len(values) - dropped]
    return math.fsum(kept) / len(kept)
