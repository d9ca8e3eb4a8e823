"""Simulated patients, since 22 real ones show too few kinds of beats, rhythms and leads.

Each is made of real beats (beat_library.py) in a real or new rhythm (rhythms.py), with added S and
V beats (atrial_beats.py, ventricular_beats.py). It is drawn in new leads (rendering.py), and passed
through a recorder of random bandwidth. The ranges of the draws are plausible guesses, not fits.
"""

import numpy as np
from atrial_beats import add_atrial_beats
from beat_library import BeatLibrary
from draws import log_uniform
from numpy.random import Generator
from rendering import render
from rhythms import Heart, new_rhythm, real_rhythm
from scipy.signal import butter, filtfilt, lfilter
from signals import RATE, RECORD_RATE, Array, N
from training_records import LabelledSignal, RecordSource
from ventricular_beats import add_ventricular_beats

from beatkit import Record

_P_REAL_RHYTHM = 0.45


class Simulator(RecordSource):
    def __init__(self, records: list[Record], seed: int) -> None:
        super().__init__(seed)
        self.library = BeatLibrary(records)

    def clean(self, samples: int) -> LabelledSignal:
        random, library = self.random, self.library
        is_real = random.random() < _P_REAL_RHYTHM
        heart = self._draw_heart(is_real, samples / RATE)
        real_baseline = self._baseline_at_onsets(heart)
        # A real rhythm has ectopic beats of its own, so it gets new ones less often.
        if random.random() < (0.5 if is_real else 0.72):
            add_atrial_beats(random, heart)
        if random.random() < (0.3 if is_real else 0.7):
            add_ventricular_beats(random, heart, library)
        _vary_shapes(random, heart)

        seconds = np.cumsum(heart.intervals) - heart.intervals[0] * random.random()
        signal = render(
            samples, library.signal, library.baseline, heart.peaks, seconds, heart.shapes
        )
        signal *= _drifting_gains(random, samples)
        if is_real:
            onsets = np.sort(seconds - heart.shapes["before"] * heart.time_stretch)
            signal += [np.interp(_clock(samples), onsets, lead) for lead in real_baseline.T]
        if heart.fibrillation is not None and len(seconds[heart.fibrillation]):
            signal += _fibrillation_waves(random, samples, seconds[heart.fibrillation])
        signal = self.flip_and_swap(_limit_bandwidth(random, signal))
        inside = seconds * RATE < samples - 1
        return LabelledSignal(signal, seconds[inside] * RATE, heart.labels[inside])

    def _draw_heart(self, is_real: bool, seconds: float) -> Heart:
        """The underlying rhythm, seen through new leads."""
        random, library = self.random, self.library
        donor = library.pick(random, library.rhythm_odds if is_real else None)
        heart = (real_rhythm if is_real else new_rhythm)(random, donor, seconds).trimmed(seconds)
        heart.shapes["t_gain"] = log_uniform(random, 0.6, 1.6, 2)
        some_peaks = heart.peaks[:: len(heart.peaks) // 40]
        spread = random.choice([0, 0.25, 0.7])
        heart.shapes["mix"] = library.draw_mix(random, some_peaks, spread, sizes=1)
        return heart

    def _baseline_at_onsets(self, heart: Heart) -> Array:
        """(beats, leads): the donor's own wander, which rendering takes out of each beat."""
        onsets = heart.peaks - (heart.shapes["before"] * RECORD_RATE).astype(int)
        baseline = self.library.baseline[onsets] @ heart.shapes["mix"][0].T
        return np.asarray(baseline - baseline[0])


def _vary_shapes(random: Generator, heart: Heart) -> None:
    """Not every odd beat is ectopic: a bundle branch block may come and go, and all beats vary."""
    shapes, count = heart.shapes, len(heart.labels)
    if random.random() < 0.14:
        spell_length, share = log_uniform(random, 1, 60), log_uniform(random, 0.02, 0.5)
        spells = (np.arange(count) / spell_length).astype(int)
        blocked = (random.random(count) < share)[spells] & (heart.labels == N)
        remix = np.eye(2) + random.normal(0, random.uniform(0.1, 0.4), (2, 2))
        shapes["mix"][blocked] = remix @ shapes["mix"][blocked]
        shapes["qrs_stretch"][blocked] *= random.uniform(0.9, 1.45)
    shapes["mix"] *= 1 + random.uniform(0, 0.08) * random.normal(size=(count, 2, 1))


def _drifting_gains(random: Generator, samples: int) -> Array:
    """Breathing and posture change the size of the beats in each lead."""
    clock = _clock(samples)
    radians_per_second = np.repeat(random.normal(1.6, 0.5, samples // RATE), RATE)
    breath = np.sin(np.cumsum(radians_per_second) / RATE)
    gains = []
    for _ in range(2):
        postures = random.normal(0, random.uniform(0, 0.15), 8)
        drift = np.interp(clock, np.linspace(0, clock[-1], len(postures)), postures)
        gains.append(1 + random.normal(0, 0.06) * breath + drift)
    return np.array(gains)


def _fibrillation_waves(random: Generator, samples: int, beat_seconds: Array) -> Array:
    """The ripple of fibrillating atria, from the first of those beats to the last."""
    held = RATE // 10  # samples for which a frequency holds
    hertz = np.repeat(random.normal(random.uniform(4.5, 7.5), 1.2, samples // held), held)
    phase = np.cumsum(hertz) * 2 * np.pi / RATE
    during = (_clock(samples) > beat_seconds[0]) & (_clock(samples) < beat_seconds[-1])
    ripple = np.sin(phase) + 0.3 * np.sin(2 * phase)
    return np.asarray(random.normal(0, 0.035, (2, 1)) * ripple * during)


def _limit_bandwidth(random: Generator, signal: Array) -> Array:
    """The hidden patients come from two recorders, and the training records from only one."""
    if random.random() < 0.55:
        signal = filtfilt(*butter(2, random.uniform(18, 48), fs=RATE), signal)
    if random.random() < 0.35:
        signal = lfilter(*butter(1, log_uniform(random, 0.2, 1.5), "high", fs=RATE), signal)
    return signal


def _clock(samples: int) -> Array:
    return np.arange(samples) / RATE
