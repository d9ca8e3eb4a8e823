"""Turn some normal beats into S beats: early, with another P wave and much the same QRS."""

from typing import NamedTuple

import numpy as np
from draws import episodes, log_uniform
from numpy.random import Generator
from rhythms import Heart
from signals import Array, N, S


class _Focus(NamedTuple):
    """A place in the atria that fires early."""

    p_gain: Array
    p_bump: list[float]
    pr_stretch: float
    mix_change: Array
    coupling_shift: float


class _Habits(NamedTuple):
    """What one patient's S beats have in common."""

    coupling: float
    """The interval before an S beat, as a share of the normal one."""
    jitter: float
    compensation: float
    """The share of the time gained that the pause afterwards gives back."""
    p_aberrant: float
    """Of the earlier half of the beats, twice this share has a wider and altered QRS."""
    aberrant_mix_change: Array


def add_atrial_beats(random: Generator, heart: Heart) -> None:
    foci = [_draw_focus(random) for _ in range(random.integers(1, 4))]
    habits = _Habits(
        coupling=random.uniform(0.55, 0.84),
        jitter=random.uniform(0.015, 0.08),
        compensation=random.uniform(0, 0.8),
        p_aberrant=random.choice([0, 0, 0, random.uniform(0.05, 0.5)]),
        aberrant_mix_change=random.normal(0, 0.25, (2, 2)),
    )
    rate = log_uniform(random, 0.003, 0.2)
    for episode in episodes(random, len(heart.labels), rate, p_prone_to_runs=0.4):
        around = slice(episode.start - 1, episode.stop + 1)
        if (heart.in_sinus_rhythm[around] & (heart.labels[around] == N)).all():
            _add_episode(random, heart, episode, foci[random.integers(len(foci))], habits)


def _draw_focus(random: Generator) -> _Focus:
    looks_normal = random.random() < 0.2
    p_gain = np.ones(2) if looks_normal else random.uniform(-1, 1.3) + random.normal(0, 0.35, 2)
    time, width = random.uniform(-0.2, -0.11), random.uniform(0.014, 0.025)
    heights = random.normal(0, 0.05, 2) * (random.random() < 0.5)
    return _Focus(
        p_gain=p_gain,
        p_bump=[time, width, *heights],
        pr_stretch=random.uniform(0.7, 1.25),
        mix_change=random.normal(0, 0.06, (2, 2)),
        coupling_shift=random.normal(0, 0.04),
    )


def _add_episode(
    random: Generator, heart: Heart, episode: range, focus: _Focus, habits: _Habits
) -> None:
    intervals = heart.intervals
    usual_coupling = habits.coupling + focus.coupling_shift
    coupling = np.clip(usual_coupling + habits.jitter * random.normal(), 0.42, 0.89)
    pace = min(coupling * random.uniform(0.8, 1.08), 0.85)
    if len(episode) > 2:  # a run is fast, however slow the sinus rhythm is
        pace = min(pace, random.uniform(0.45, 0.75) / intervals[episode.start])
    for beat in episode:
        is_first = beat == episode.start
        share = coupling if is_first else pace * (1 + 0.7 * habits.jitter * random.normal())
        intervals[beat] = max(intervals[beat] * share, random.uniform(0.3, 0.36))
        heart.labels[beat] = S
        shape = heart.shapes[beat]
        shape["p_gain"] *= focus.p_gain
        shape["p_bump"] = focus.p_bump
        shape["pr_stretch"] *= focus.pr_stretch
        shape["qt_stretch"] *= 0.95 if is_first else 0.88
        mix_change = focus.mix_change
        if is_first and coupling < usual_coupling and random.random() < 2 * habits.p_aberrant:
            mix_change = habits.aberrant_mix_change * random.uniform(0.5, 1.2)
            shape["qrs_stretch"] *= random.uniform(1, 1.3)
        shape["mix"] = (np.eye(2) + mix_change) @ shape["mix"]
    compensation = np.clip(habits.compensation + 0.18 * random.normal(), -0.1, 1.05)
    intervals[episode.stop] *= 1 + (1 - coupling) * compensation
