"""The form in which the networks see an ECG: (2 leads, samples) at 120 Hz, with a QRS of size 1."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.signal import butter, resample_poly, sosfiltfilt

Array = NDArray[Any]

RECORD_RATE = 360
RATE = 120
DECIMATION = RECORD_RATE // RATE

# The classes of beats. OTHER is a fusion or unclassifiable beat, which is found but not labelled.
N, S, V, OTHER = range(4)

_HIGH_PASS = butter(2, 0.6, "high", fs=RATE, output="sos")
_SPAN = 180  # samples: long enough to hold a beat at most heart rates


def class_numbers(labels: Array) -> Array:
    """N, S, V or OTHER for each of the kit's labels."""
    return np.array([{"N": N, "S": S, "V": V}.get(label, OTHER) for label in labels])


def decimate(signal: Array) -> Array:
    """From a record's (samples, 2) at 360 Hz to (2, samples) at 120 Hz."""
    return np.asarray(resample_poly(signal.T, 1, DECIMATION, axis=1, padtype="edge"), np.float32)


def to_record_samples(times: Array) -> Array:
    """From fractional samples at 120 Hz to whole samples at 360 Hz."""
    return np.asarray(np.rint(times * DECIMATION), int)


def remove_baseline(signal: Array) -> Array:
    return np.asarray(sosfiltfilt(_HIGH_PASS, signal))


def normalise(signal: Array) -> Array:
    """Remove the baseline and scale each lead so that its QRS is about 1 from peak to peak."""
    signal = remove_baseline(signal)
    whole_spans = signal[:, : signal.shape[1] // _SPAN * _SPAN].reshape(2, -1, _SPAN)
    sizes = np.ptp(whole_spans, axis=2)
    # The low quantile ignores noise. The high one takes over in a lead that is often lost.
    scale = np.maximum(np.quantile(sizes, 0.3, axis=1), 0.2 * np.quantile(sizes, 0.7, axis=1))
    return np.asarray(signal / np.maximum(scale, 1e-4)[:, None], np.float32)
