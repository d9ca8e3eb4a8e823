"""Wave boundaries in one lead. The paper took them from ecgpuwave; this is a simple stand-in."""

from dataclasses import dataclass

import numpy as np
from filters import Floats, samples
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, maximum_filter1d
from scipy.signal import detrend

Indices = NDArray[np.int64]

QUIET_SLOPE = 0.12
QUIET_HEIGHT = 0.4
SMALLEST_P_MV = 0.04


@dataclass(frozen=True)
class Waves:
    qrs_onset: Indices
    qrs_offset: Indices
    t_offset: Indices
    has_p_wave: NDArray[np.bool_]


def delineate(lead: Floats, beats: Indices) -> Waves:
    # The running maximum bridges the moments of zero slope at the Q, R and S peaks.
    slope = maximum_filter1d(np.abs(np.diff(lead, prepend=lead[0])), samples(20))
    # The plateau of a wide complex is flat too, but far from the baseline.
    height = np.abs(lead)
    onset = _first_quiet(slope, height, beats, -np.arange(samples(15), samples(120)))
    offset = _first_quiet(slope, height, beats, np.arange(samples(15), samples(150)))
    smooth = gaussian_filter1d(lead, samples(12))
    return Waves(onset, offset, _t_offset(smooth, beats, offset), _has_p_wave(smooth, onset))


def _read(lead: Floats, origins: Indices, offsets: Indices) -> Floats:
    return lead.take(origins[:, None] + offsets, mode="clip")


def _is_below(share: float, values: Floats, beats: Indices, offsets: Indices) -> NDArray[np.bool_]:
    peak = _read(values, beats, np.arange(-samples(60), samples(60))).max(axis=1, keepdims=True)
    below: NDArray[np.bool_] = _read(values, beats, offsets) < share * peak
    return below


def _first_quiet(slope: Floats, height: Floats, beats: Indices, offsets: Indices) -> Indices:
    quiet = _is_below(QUIET_SLOPE, slope, beats, offsets)
    quiet &= _is_below(QUIET_HEIGHT, height, beats, offsets)
    quiet[:, -1] = True
    boundaries: Indices = beats + offsets[quiet.argmax(axis=1)]
    return boundaries


def _t_offset(lead: Floats, beats: Indices, qrs_offset: Indices) -> Indices:
    """The knee after the T peak: the point farthest below the chord from the peak to the end."""
    offsets = np.arange(samples(60), samples(500))
    next_gap = np.diff(beats, append=beats[-1] + samples(1000))
    last = np.clip(beats + 2 * next_gap // 3 - qrs_offset - offsets[0], 2, len(offsets) - 1)
    waves = _read(lead, qrs_offset, offsets)
    rows, time = np.arange(len(beats)), np.arange(len(offsets))
    peak = np.where(time < 0.8 * last[:, None], np.abs(waves), -1).argmax(axis=1)
    waves *= np.sign(waves[rows, peak])[:, None]
    fall = (waves[rows, peak] - waves[rows, last]) / (last - peak)
    after_peak = (time >= peak[:, None]) & (time <= last[:, None])
    knee = np.where(after_peak, waves + fall[:, None] * time, np.inf).argmin(axis=1)
    ends: Indices = qrs_offset + offsets[knee]
    return ends


def _has_p_wave(lead: Floats, qrs_onset: Indices) -> NDArray[np.bool_]:
    """A hump well inside the window before the QRS; its edges belong to other waves."""
    height = np.abs(detrend(_read(lead, qrs_onset, np.arange(-samples(220), -samples(20)))))
    found: NDArray[np.bool_] = height[:, samples(40) : -samples(20)].max(axis=1) > SMALLEST_P_MV
    return found
