from glob import glob

import numba
import numpy as np


@numba.njit(cache=True, parallel=True)
def energy(samples):
    total = 0.0
    for position in numba.prange(len(samples)):
        total += samples[position] ** 2
    return total


def predict(record):
    samples = record.signal[:1000, 0].astype(float)
    assert np.isclose(energy(samples), samples @ samples)
    assert glob("__pycache__/*.nbc") and numba.get_num_threads() == 2
    return ["N"] * len(record.beats)
