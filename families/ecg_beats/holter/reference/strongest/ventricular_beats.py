"""Replace some normal beats with V beats: wide, without a P wave, and mostly before a pause."""

from typing import NamedTuple

import numpy as np
from beat_library import BeatLibrary, Donor
from draws import episodes, log_uniform
from numpy.random import Generator
from rhythms import Heart
from signals import Array, N, V

_MOST_FORMS = 12  # real beats for each focus


class _Forms(NamedTuple):
    """A few alike beats: where they lie in the library, and how they are reshaped."""

    peaks: Array
    shapes: Array


class _Focus(NamedTuple):
    """A place in the ventricles that fires early."""

    forms: _Forms
    coupling: float
    """The interval before its beat, as a share of the normal one."""
    jitter: float
    p_interpolated: float
    """That its beat falls between two normal ones, and replaces neither."""


def add_ventricular_beats(random: Generator, heart: Heart, library: BeatLibrary) -> None:
    foci = [_draw_focus(random, heart, library) for _ in range(random.choice([1, 1, 2, 3]))]
    odds = random.dirichlet(np.ones(len(foci)))
    p_short_pause = random.choice([0.03, 0.03, 0.6])
    rate = log_uniform(random, 0.003, 0.18)
    for episode in episodes(random, len(heart.labels), rate, p_prone_to_runs=0.2):
        if (heart.labels[episode.start - 1 : episode.stop + 1] != N).any():
            continue
        normal_interval = heart.intervals[episode.start]
        pace = random.uniform(0.78, 1.25 if len(episode) > 3 else 1)
        for beat in episode:
            is_first = beat == episode.start
            if is_first or random.random() < 0.3:
                focus = foci[random.choice(len(foci), p=odds)]
            _replace_beat(random, heart, beat, focus, 1 if is_first else pace)
        gained = normal_interval - heart.intervals[episode.start]
        if len(episode) == 1 and gained > 0.3 and random.random() < focus.p_interpolated:
            heart.intervals[episode.stop] = gained + random.uniform(0.02, 0.1)
        else:
            compensation = random.uniform(0.1, 0.8) if random.random() < p_short_pause else 1
            heart.intervals[episode.stop] += max(gained, 0) * compensation


def _replace_beat(random: Generator, heart: Heart, beat: int, focus: _Focus, pace: float) -> None:
    form = random.integers(len(focus.forms.peaks))
    heart.peaks[beat], heart.shapes[beat] = focus.forms.peaks[form], focus.forms.shapes[form]
    heart.shapes["mix"][beat] *= 1 + 0.08 * random.normal()
    heart.labels[beat] = V
    interval = heart.intervals[beat] * (focus.coupling + focus.jitter * random.normal()) * pace
    heart.intervals[beat] = max(interval, random.uniform(0.31, 0.38))


def _draw_focus(random: Generator, heart: Heart, library: BeatLibrary) -> _Focus:
    coupling = random.uniform(0.5, 0.8) if random.random() < 0.8 else random.uniform(0.8, 0.97)
    normal = np.flatnonzero(heart.labels == N)[:_MOST_FORMS]
    if len(normal) and random.random() < 0.12:
        forms = _subtle_forms(random, _Forms(heart.peaks[normal], heart.shapes[normal]))
    else:
        forms = _distinct_forms(random, library, heart.donor, min(heart.qrs_stretch, 1.15))
    return _Focus(
        forms=forms,
        coupling=coupling,
        jitter=random.uniform(0.01, 0.07),
        p_interpolated=random.choice([0, 0, 0, random.random()]),
    )


def _subtle_forms(random: Generator, normal: _Forms) -> _Forms:
    """The patient's own beats, only somewhat wider and without their P wave."""
    shapes = normal.shapes.copy()
    shapes["before"], shapes["p_bump"] = 0.1, 0
    shapes["after"] = np.minimum(shapes["after"], 0.5)
    shapes["qrs_stretch"] *= random.uniform(1.2, 1.7)
    shapes["mix"] = (np.eye(2) + random.normal(0, 0.4, (2, 2))) @ shapes["mix"]
    shapes["t_bump"] = [random.uniform(0.2, 0.3), 0.055, *random.normal(0, 0.25, 2)]
    shapes["qrs_bump"] = [random.uniform(-0.05, 0.05), 0.02, *random.normal(0, 0.3, 2)]
    return _Forms(normal.peaks, shapes)


def _distinct_forms(random: Generator, library: BeatLibrary, own: Donor, stretch: float) -> _Forms:
    """Any donor's V beats, or its normal beats made wide, in leads of their own."""
    is_real = random.random() < 0.72
    forms = (_real_v_beats if is_real else _widened_beats)(random, library, own, stretch)
    shapes = forms.shapes
    shapes["after"] = np.minimum(shapes["after"], 0.55)
    shapes["qt_stretch"] = random.uniform(0.8, 1.1)
    sizes = log_uniform(random, 0.7, 1.7) * log_uniform(random, 0.6, 1.6, 2)
    sizes *= random.choice([1, 1, -1], 2)
    shapes["mix"] = library.draw_mix(random, forms.peaks, random.choice([0.2, 0.8]), sizes)
    shapes["t_gain"] = random.uniform(0.5, 1.2, 2)
    if not is_real:
        _oppose_t_wave(random, library, forms)
    if random.random() < 0.5:
        time, width = random.uniform(-0.04, 0.05), random.uniform(0.01, 0.025)
        shapes["qrs_bump"] = [time, width, *random.normal(0, 0.25, 2)]
    return forms


def _real_v_beats(random: Generator, library: BeatLibrary, own: Donor, stretch: float) -> _Forms:
    """One V beat and those most like it, which probably share its focus."""
    uses_own = len(own.v_beats) > 5 and random.random() < 0.2
    donor = own if uses_own else library.pick(random, library.v_odds)
    waves = library.qrs(donor.peaks[donor.v_beats])
    waves = waves - waves.mean(1, keepdims=True)
    distances = ((waves - waves[random.integers(len(waves))]) ** 2).sum((1, 2))
    beats = donor.v_beats[np.argsort(distances)[: max(2, min(_MOST_FORMS, len(waves) // 5))]]
    shapes = donor.shapes(beats)
    shapes["before"] = np.minimum(shapes["before"], 0.14)
    shapes["qrs_stretch"] = random.uniform(0.72, 1.15) * stretch**0.5
    return _Forms(donor.peaks[beats], shapes)


def _widened_beats(random: Generator, library: BeatLibrary, own: Donor, stretch: float) -> _Forms:
    donor = library.pick(random)
    first = random.integers(len(donor.calm_beats) - _MOST_FORMS)
    beats = donor.calm_beats[first : first + _MOST_FORMS]
    shapes = donor.shapes(beats)
    shapes["before"] = 0.09  # cuts off the P wave
    is_wide_already = donor.has_wide_qrs and donor is not own
    widening = random.uniform(0.95, 1.4) if is_wide_already else random.uniform(1.35, 2.3)
    shapes["qrs_stretch"] = widening * stretch
    return _Forms(donor.peaks[beats], shapes)


def _oppose_t_wave(random: Generator, library: BeatLibrary, forms: _Forms) -> None:
    """The T wave of a V beat points away from its QRS."""
    qrs = library.qrs(forms.peaks).mean(0) @ forms.shapes["mix"][0].T
    area = (qrs - qrs[0]).mean(0)
    forms.shapes["t_gain"] *= 0.5
    time, width = random.uniform(0.22, 0.3), random.uniform(0.045, 0.07)
    forms.shapes["t_bump"] = [time, width, *(-area * random.uniform(0.8, 2.5)).clip(-0.6, 0.6)]
