"""How early or late each candidate is for the patient's rhythm.

Intervals are logarithms of seconds, so that a difference between two is a ratio.
"""

from typing import NamedTuple

import numpy as np
from candidates import Candidates
from scipy.ndimage import median_filter, percentile_filter
from signals import RATE, Array, N

FEWEST_BEATS = 8  # below which there is no rhythm or template to speak of
TIMING_FEATURES = 21

_ADDED_BEATS = 3  # at each end, so that every candidate has neighbours


class Timing(NamedTuple):
    features: list[Array]
    interval_before: Array
    excess_before: Array
    """The interval before, less the sinus interval: negative for a premature beat."""
    excess_after: Array


class _Gaps(NamedTuple):
    """The intervals between a candidate and the likely beats around it."""

    before: Array
    after: Array
    second_before: Array
    second_after: Array
    mean_around: Array


class _Rhythm(NamedTuple):
    """A series of intervals, and which of them is nearest to each candidate."""

    intervals: Array
    nearest: Array

    def median(self, width: int) -> Array:
        return np.asarray(median_filter(self.intervals, width)[self.nearest])

    def percentile(self, percentile: int, width: int) -> Array:
        return np.asarray(percentile_filter(self.intervals, percentile, width)[self.nearest])

    def overall_median(self) -> Array:
        return np.full(len(self.nearest), np.median(self.intervals))

    def changes(self) -> "_Rhythm":
        """The sizes of the steps from one interval to the next."""
        return _Rhythm(np.abs(np.diff(self.intervals, prepend=self.intervals[0])), self.nearest)


def measure_timing(candidates: Candidates) -> Timing:
    seconds = candidates.times / RATE
    beats = seconds[candidates.likely]
    intervals = np.log(np.diff(beats).clip(0.2, 3))
    rhythm = _Rhythm(intervals, np.clip(np.searchsorted(beats, seconds), 0, len(intervals) - 1))
    sinus = _sinus_rhythm(rhythm, candidates.p_class[candidates.likely, N] > 0.6)
    gaps = _gaps(seconds, beats, np.exp(np.median(intervals)))
    expected = sinus.median(9)
    other_expectations = [
        rhythm.median(7),
        sinus.median(61),
        rhythm.percentile(80, 25),
        rhythm.overall_median(),
    ]
    features = [
        2 * (gaps.before + 0.3),
        2 * (expected + 0.3),
        *(4 * (gap - expected) for gap in gaps),
        *(5 * (other - expected) for other in other_expectations),
        *_irregularity(rhythm.changes(), sinus.changes()),
        *_surprise(gaps, expected, sinus.changes().median(41)),
    ]
    return Timing(features, gaps.before, gaps.before - expected, gaps.after - expected)


def _sinus_rhythm(rhythm: _Rhythm, is_normal: Array) -> _Rhythm:
    """The intervals between two normal beats, or all intervals if those are too few."""
    kept = np.flatnonzero(is_normal[1:] & is_normal[:-1])
    if len(kept) < FEWEST_BEATS:
        return rhythm
    nearest = np.searchsorted(kept, rhythm.nearest).clip(0, len(kept) - 1)
    return _Rhythm(rhythm.intervals[kept], nearest)


def _gaps(seconds: Array, beats: Array, usual_seconds: float) -> _Gaps:
    added = usual_seconds * np.arange(1, _ADDED_BEATS + 1)
    padded = np.concatenate([beats[0] - added[::-1], beats, beats[-1] + added])
    previous = np.searchsorted(beats, seconds) - 1 + _ADDED_BEATS
    following = np.searchsorted(beats, seconds, "right") + _ADDED_BEATS
    gaps = _Gaps(
        before=seconds - padded[previous],
        after=padded[following] - seconds,
        second_before=padded[previous] - padded[previous - 1],
        second_after=padded[following + 1] - padded[following],
        mean_around=(padded[following] - padded[previous]) / 2,
    )
    return _Gaps(*np.log(np.clip(gaps, 0.1, 4)))


def _irregularity(changes: _Rhythm, sinus_changes: _Rhythm) -> list[Array]:
    """In an irregular rhythm, such as atrial fibrillation, an early beat means little."""
    spreads = [
        changes.median(15),
        changes.percentile(25, 61),
        sinus_changes.median(41),
        sinus_changes.percentile(85, 121),
        sinus_changes.overall_median(),
    ]
    return [np.log(spread + 0.005) + 3.3 for spread in spreads]


def _surprise(gaps: _Gaps, expected: Array, usual_change: Array) -> list[Array]:
    """Departures from the rhythm, as multiples of its usual change from beat to beat."""
    departures = [
        gaps.before - expected,
        gaps.after - expected,
        gaps.before - gaps.second_before,
        gaps.after - gaps.before,
        gaps.mean_around - expected,
    ]
    return [0.7 * np.arcsinh(departure / (2 * usual_change + 0.01)) for departure in departures]
