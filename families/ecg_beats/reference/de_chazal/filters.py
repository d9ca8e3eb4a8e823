"""The paper's preprocessing: two median filters for the baseline, then a low-pass."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import convolve1d, median_filter
from scipy.signal import remez

Floats = NDArray[np.float64]

FS = 360
# Twelve taps of equal ripple; these band edges put the 3 dB point near 35 Hz.
LOW_PASS = remez(12, [0, 23, 63, FS / 2], [1, 0], fs=FS)
LOW_PASS /= LOW_PASS.sum()


def samples(milliseconds: float) -> int:
    return round(milliseconds * FS / 1000)


def clean(lead: Floats) -> Floats:
    without_qrs_and_p = median_filter(lead, samples(200) + 1, mode="nearest")
    baseline = median_filter(without_qrs_and_p, samples(600) + 1, mode="nearest")
    filtered: Floats = convolve1d(lead - baseline, LOW_PASS, mode="nearest")
    return filtered
