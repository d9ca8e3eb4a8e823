"""Draw a signal from real beats, each warped, remixed and dented as its shape says."""

import numba
import numpy as np
from signals import RATE, RECORD_RATE, Array

# Times are in seconds from the R peak. A bump is (time, width, height in lead 0, in lead 1).
SHAPE = np.dtype(
    [
        ("before", float),  # how much of the real beat is used, on each side of its R peak
        ("after", float),
        ("pr_stretch", float),  # of time before, during and after the QRS
        ("qrs_stretch", float),
        ("qt_stretch", float),
        ("p_gain", float, 2),  # for each lead
        ("t_gain", float, 2),
        ("mix", float, (2, 2)),  # from the real beat's leads to the new ones
        ("p_bump", float, 4),
        ("qrs_bump", float, 4),
        ("t_bump", float, 4),
    ]
)

_QRS_BEFORE, _QRS_AFTER = 0.065, 0.08  # seconds of a real QRS on each side of its R peak


def plain_shapes(before: Array, after: Array) -> Array:
    """Shapes that leave their beats as they are."""
    shapes = np.zeros(len(before), SHAPE)
    shapes["before"], shapes["after"] = before, np.minimum(after, 3)
    for factor in ("pr_stretch", "qrs_stretch", "qt_stretch", "p_gain", "t_gain"):
        shapes[factor] = 1
    shapes["mix"] = np.eye(2)
    return shapes


@numba.njit(fastmath=True)
def render(
    samples: int, source: Array, baseline: Array, peaks: Array, seconds: Array, shapes: Array
) -> Array:
    """(2, samples): the beats that lie at `peaks` in `source`, each moved to its `seconds`."""
    signal = np.zeros((2, samples))
    for beat in range(len(seconds)):
        _add_beat(signal, source, baseline, peaks[beat], seconds[beat], shapes[beat])
    return signal


@numba.njit(fastmath=True)
def _add_beat(
    signal: Array, source: Array, baseline: Array, peak: int, second: float, shape: np.void
) -> None:
    before, after, mix = shape["before"], shape["after"], shape["mix"]
    # Less the line between its two ends, a beat joins its new neighbours without a step.
    left = baseline[peak - int(before * RECORD_RATE)]
    right = baseline[peak + int(after * RECORD_RATE)]
    start = second - _QRS_BEFORE * shape["qrs_stretch"]
    start -= (before - _QRS_BEFORE) * shape["pr_stretch"]
    stop = second + _QRS_AFTER * shape["qrs_stretch"] + (after - _QRS_AFTER) * shape["qt_stretch"]
    real = np.empty(2)
    for sample in range(max(int(start * RATE), 0), min(int(stop * RATE) + 2, signal.shape[1])):
        time = sample / RATE - second
        real_time = _unstretch(time, shape)
        if real_time < -before or real_time >= after:
            continue
        progress = (real_time + before) / (before + after)
        for lead in range(2):
            value = _interpolate(source, peak + real_time * RECORD_RATE, lead)
            real[lead] = value - left[lead] - (right[lead] - left[lead]) * progress
        for lead in range(2):
            value = (mix[lead, 0] * real[0] + mix[lead, 1] * real[1]) * _gain(
                real_time, shape, lead
            )
            value += _bump(time, shape["t_bump"], lead)
            value += _bump(time, shape["qrs_bump"], lead)
            signal[lead, sample] += value + _bump(time, shape["p_bump"], lead)


@numba.njit(fastmath=True)
def _unstretch(time: float, shape: np.void) -> float:
    """From a time in the new beat to that in the real one."""
    onset, end = -_QRS_BEFORE * shape["qrs_stretch"], _QRS_AFTER * shape["qrs_stretch"]
    if time < onset:
        return float(-_QRS_BEFORE + (time - onset) / shape["pr_stretch"])
    if time > end:
        return float(_QRS_AFTER + (time - end) / shape["qt_stretch"])
    return float(time / shape["qrs_stretch"])


@numba.njit(fastmath=True)
def _interpolate(source: Array, position: float, lead: int) -> float:
    whole = int(position)
    fraction = position - whole
    return float(source[whole, lead] * (1 - fraction) + source[whole + 1, lead] * fraction)


@numba.njit(fastmath=True)
def _gain(real_time: float, shape: np.void, lead: int) -> float:
    """1 in the QRS, from where it ramps to the gains of the P and T waves."""
    in_p = min(max((-real_time - 0.055) / 0.035, 0), 1)
    in_t = min(max((real_time - 0.06) / 0.08, 0), 1)
    return float(1 + in_p * (shape["p_gain"][lead] - 1) + in_t * (shape["t_gain"][lead] - 1))


@numba.njit(fastmath=True)
def _bump(time: float, bump: Array, lead: int) -> float:
    """Nearly a Gaussian, but it ends at three widths."""
    centre, width, height = bump[0], bump[1], bump[2 + lead]
    if width <= 0:
        return 0.0
    distance = (time - centre) / width
    return float(height * (1 - distance * distance / 9) ** 4) if abs(distance) < 3 else 0.0
