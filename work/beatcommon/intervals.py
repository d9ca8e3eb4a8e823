"""The bootstrap: 95% intervals from resampling patients, as one patient's beats are alike."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

_RESAMPLES = 4000


def resample_counts(patients: int) -> NDArray[np.int64]:
    """How often each patient is drawn in each resample. The same at every call, so they pair."""
    return np.random.default_rng(0).multinomial(patients, [1 / patients] * patients, _RESAMPLES)


def interval(resampled: NDArray[np.float64], patients: int) -> tuple[float, float]:
    """Percentiles, moved out as Student's t does: plain ones are too narrow for few patients."""
    from scipy.special import stdtrit

    freedom = max(patients - 1, 1)
    tail = NormalDist().cdf(math.sqrt(patients / freedom) * stdtrit(freedom, 0.025))
    low, high = np.quantile(resampled, [tail, 1 - tail])
    return round(float(low), 2), round(float(high), 2)
