"""Resampling in whole numbers, so that every machine gets the same samples.

The filter is that of SciPy's `resample_poly`: a sinc under a Kaiser window. Its taps come from
`decimal`, as the last bits of a hardware sine differ between machines and libraries.
"""

from decimal import Context, Decimal, localcontext
from functools import cache

import numpy as np
from numpy.typing import NDArray

_ZERO_CROSSINGS = 10
_KAISER_BETA = 5
# With samples of up to 25 bits, the sums stay far inside 64.
_TAP_BITS = 30
_PI = Decimal("3.14159265358979323846264338328")
_SERIES_TERMS = 24


def resample(samples: NDArray[np.integer], up: int, down: int) -> NDArray[np.int64]:
    """Resample one lead to `up / down` times its rate. Its edge samples repeat beyond its ends."""
    taps = _taps(up, max(up, down))
    middle, width = len(taps) // 2, -(-len(taps) // up)
    phases = np.pad(taps, (0, width * up - len(taps))).reshape(width, up).T[:, ::-1]
    padded = np.pad(samples.astype(np.int64), width, mode="edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, width)
    sums = np.empty(-(-len(samples) * up // down), np.int64)
    # Every `up`th output has the same taps, on inputs that lie `down` further on.
    for first in range(min(up, len(sums))):
        newest, phase = divmod(first * down + middle, up)
        outputs = sums[first::up]
        outputs[:] = np.einsum(
            "ij,j->i", windows[newest + 1 :: down][: len(outputs)], phases[phase]
        )
    sums += 1 << _TAP_BITS - 1
    sums >>= _TAP_BITS
    return sums


@cache
def _taps(gain: int, period: int) -> NDArray[np.int64]:
    reach = _ZERO_CROSSINGS * period
    with localcontext(Context(prec=28)):
        sines = [_sine(_PI * step / period) for step in range(period)]
        half = [_bessel(Decimal(_KAISER_BETA**2))]
        for step in range(1, reach + 1):
            turns, within = divmod(step, period)
            sinc = (-1) ** turns * sines[within] / (_PI * step / period)
            half.append(sinc * _bessel(_KAISER_BETA**2 * (1 - (Decimal(step) / reach) ** 2)))
        scale = (gain << _TAP_BITS) / (2 * sum(half) - half[0])
        return np.array([round(tap * scale) for tap in (*half[:0:-1], *half)], np.int64)


def _sine(angle: Decimal) -> Decimal:
    total = term = angle
    for order in range(1, _SERIES_TERMS):
        term *= -angle * angle / (2 * order * (2 * order + 1))
        total += term
    return total


def _bessel(square: Decimal) -> Decimal:
    """Return the Bessel function I0 at the square root of `square`."""
    total = term = Decimal(1)
    for order in range(1, _SERIES_TERMS):
        term *= square / (4 * order * order)
        total += term
    return total
