"""A simulated patient's underlying rhythm: a donor's own, or a new one from its normal beats."""

from dataclasses import dataclass, replace

import numpy as np
from beat_library import Donor
from draws import log_uniform
from numpy.random import Generator
from scipy.signal import lfilter
from signals import Array, N

_SHORTEST_MEAN_INTERVAL = 0.33  # seconds: bounds the number of beats that a signal needs
# Slow, middling and beat-to-beat changes of the heart rate: (memory, least size, greatest size).
_RATE_CHANGES = ((0.985, 0.02, 0.1), (0.8, 0.006, 0.055), (0, 0.003, 0.02))


@dataclass(frozen=True)
class Heart:
    """A simulated patient's beats. The arrays have one entry for each, and are edited in place."""

    donor: Donor
    peaks: Array
    """Where the real beat lies in the library's signal."""
    shapes: Array
    intervals: Array
    """In seconds, from the beat before."""
    labels: Array
    in_sinus_rhythm: Array
    qrs_stretch: float
    """Of the patient's normal beats."""
    time_stretch: float = 1
    """Of the donor's own rhythm."""
    fibrillation: slice | None = None
    """The beats during simulated atrial fibrillation."""

    def trimmed(self, seconds: float) -> "Heart":
        """With beats for that long, and some to spare, as premature beats will shorten it."""
        count = int(1.6 * np.searchsorted(np.cumsum(self.intervals), seconds))
        return replace(
            self,
            peaks=self.peaks[:count],
            shapes=self.shapes[:count],
            intervals=self.intervals[:count],
            labels=self.labels[:count],
            in_sinus_rhythm=self.in_sinus_rhythm[:count],
        )


def real_rhythm(random: Generator, donor: Donor, seconds: float) -> Heart:
    """The donor's beats in their own order, somewhat faster or slower."""
    stretch = log_uniform(random, 0.82, 1.25)
    available = len(donor.intervals)
    needed = min(int(1.1 * seconds / stretch / donor.intervals.mean()), available)
    # Drawing past the ends and clipping keeps the first and last beats from being rare.
    first = np.clip(random.integers(-needed // 2, available - needed // 2), 0, available - needed)
    beats = (first + np.arange(int(seconds / _SHORTEST_MEAN_INTERVAL))) % available
    shapes = donor.shapes(beats)
    shapes["pr_stretch"] = shapes["qt_stretch"] = stretch
    shapes["qrs_stretch"] = qrs_stretch = stretch * log_uniform(random, 0.85, 1.12)
    return Heart(
        donor=donor,
        peaks=donor.peaks[beats],
        shapes=shapes,
        intervals=donor.intervals[beats] * stretch,
        labels=donor.labels[beats],
        in_sinus_rhythm=donor.in_sinus_rhythm[beats],
        qrs_stretch=qrs_stretch,
        time_stretch=stretch,
    )


def new_rhythm(random: Generator, donor: Donor, seconds: float) -> Heart:
    """The donor's calm beats, reshaped, in a new sinus rhythm or in atrial fibrillation."""
    count, calm = int(seconds / _SHORTEST_MEAN_INTERVAL), donor.calm_beats
    beats = calm[(random.integers(len(calm)) + np.arange(count)) % len(calm)]
    real_interval = np.median(donor.intervals[beats])
    mean = np.clip(np.sqrt(real_interval * 0.8) * log_uniform(random, 0.68, 1.5), 0.46, 1.5)
    heart = Heart(
        donor=donor,
        peaks=donor.peaks[beats],
        shapes=donor.shapes(beats),
        intervals=_sinus_intervals(random, count, mean),
        labels=np.full(count, N),
        in_sinus_rhythm=np.ones(count, bool),
        qrs_stretch=log_uniform(random, 0.8, 1.1 if donor.has_wide_qrs else 1.4),
    )
    _reshape_normal_beats(random, heart, mean, real_interval)
    if random.random() < 0.15:
        return _with_fibrillation(random, heart, beats_in_signal=int(seconds / mean))
    return heart


def _sinus_intervals(random: Generator, count: int, mean: float) -> Array:
    beats_per_breath = random.uniform(3, 9)
    breath = np.cumsum(2 * np.pi / beats_per_breath * (1 + 0.25 * random.normal(size=count)))
    log_change = log_uniform(random, 0.004, 0.07) * mean * np.sin(breath)
    for memory, least, greatest in _RATE_CHANGES:
        size = log_uniform(random, least, greatest)
        steps = random.normal(size=count)
        log_change += size * lfilter([np.sqrt(1 - memory**2)], [1, -memory], steps)
    if random.random() < 0.15:
        is_pause = random.random(count) < log_uniform(random, 0.002, 0.03)
        log_change += is_pause * random.uniform(0.25, 0.75, count)
    return np.asarray(mean * np.exp(log_change))


def _reshape_normal_beats(
    random: Generator, heart: Heart, mean_interval: float, real_interval: float
) -> None:
    shapes = heart.shapes
    shapes["qrs_stretch"] = heart.qrs_stretch
    # The QT interval grows with about the root of the interval between beats.
    shapes["qt_stretch"] = (mean_interval / real_interval) ** 0.55 * random.uniform(0.88, 1.12)
    shapes["pr_stretch"] = random.uniform(0.8, 1.3)
    shapes["p_gain"] = log_uniform(random, 0.4, 1.6, 2)
    if random.random() < 0.6:
        time, width = random.uniform(0.18, 0.3) * mean_interval**0.5, random.uniform(0.035, 0.06)
        shapes["t_bump"] = [time, width, *random.normal(0, 0.16, 2)]
        time, width = random.uniform(-0.03, 0.05), random.uniform(0.007, 0.018)
        shapes["qrs_bump"] = [time, width, *random.normal(0, 0.25, 2)]


def _with_fibrillation(random: Generator, heart: Heart, beats_in_signal: int) -> Heart:
    """Irregular beats without P waves, throughout or for a while. They stay N, however early."""
    start = 0 if random.random() < 0.6 else random.integers(beats_in_signal // 2)
    span = slice(start, None if start == 0 else start + random.integers(80, beats_in_signal))
    count = len(heart.intervals[span])
    scatter = random.uniform(0.12, 0.3) * random.normal(size=count)
    irregular = heart.intervals[span] * random.uniform(0.7, 1) * np.exp(scatter)
    heart.intervals[span] = np.maximum(irregular, random.uniform(0.33, 0.42, count))
    heart.shapes["p_gain"][span] = 0
    heart.in_sinus_rhythm[span] = False
    return replace(heart, fibrillation=span)
