"""The bootstrap: 95% intervals from resampling patients, as one patient's beats are alike."""

import math

import numpy as np
from numpy.typing import NDArray

_RESAMPLES = 4000


def resample_counts(patients: int) -> NDArray[np.int64]:
    """Return how often each patient is drawn in each resample.

    Every call gives the same draws, so two solutions can be compared resample by resample.
    """
    return np.random.default_rng(0).multinomial(patients, [1 / patients] * patients, _RESAMPLES)


def interval(resampled: NDArray[np.float64], patients: int) -> tuple[float, float]:
    """Return the 95% interval of resampled values.

    Plain percentiles are too narrow for few patients, so they are widened as by Student's t.
    """
    # Every judge and solution loads this module, and few of them need these two.
    from statistics import NormalDist

    from scipy.special import stdtrit

    freedom = max(patients - 1, 1)
    tail = NormalDist().cdf(math.sqrt(patients / freedom) * stdtrit(freedom, 0.025))
    low, high = np.quantile(resampled, [tail, 1 - tail])
    return round(float(low), 2), round(float(high), 2)
