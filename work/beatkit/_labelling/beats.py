"""Has the solution find the beats of a recording of any length, a stretch at a time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.signal import detrend

from beatkit._kit import Settings
from beatkit._labelling.leads import Lead, stretch_of
from beatkit._running.launcher import Launcher, Solution
from beatkit.detections import TOLERANCE, Detections
from beatkit.records import SAMPLING_RATE, Record

STRETCH_SECONDS = 1800
# Stretches overlap by this much on each side, so that a beat at a join is seen with its neighbours.
_OVERLAP_SECONDS = 30
_BEATS_COMPARED, _LEAST_LIKENESS = 60, 0.8


def find_beats(solution: Solution, settings: Settings, leads: Sequence[Lead]) -> Detections:
    """Run the solution on a recording. The beats' samples count at the first lead's rate."""
    count = len(_edges(leads)) - 1
    with Launcher(solution, settings, 1 + count) as launcher, launcher.running("", count) as client:
        launcher.progress.advance(0)
        client.fit()
        launcher.progress.advance()

        def detect(record: Record) -> Detections:
            found = Detections(*client.answer(record))
            launcher.progress.advance()
            return found

        return joined_beats(leads, detect)


def joined_beats(leads: Sequence[Lead], detect: Callable[[Record], Detections]) -> Detections:
    edges, latest, slack, parts = _edges(leads), -math.inf, TOLERANCE / SAMPLING_RATE, []
    for start, stop in pairwise(edges):
        first, last = max(0, start - _OVERLAP_SECONDS), min(edges[-1], stop + _OVERLAP_SECONDS)
        record = stretch_of(leads, first, last)
        found = detect(replace(record, name=f"{first:.0f} s to {last:.0f} s"))
        seconds = first + found.samples * (last - first) / len(record.signal)
        # Two stretches may put one beat on either side of their join.
        kept = (seconds > max(start - slack, latest + slack)) & (seconds < stop)
        latest = seconds[kept].max(initial=latest)
        parts.append((seconds[kept], found.labels[kept]))
    seconds, labels = map(np.concatenate, zip(*parts, strict=True))
    samples = np.minimum(np.rint(seconds * leads[0].rate), leads[0].samples - 1)
    samples, earliest = np.unique(samples, return_index=True)
    return Detections.of(samples, labels[earliest])


def _edges(leads: Sequence[Lead]) -> list[float]:
    seconds = min(lead.seconds for lead in leads)
    count = math.ceil(seconds / (STRETCH_SECONDS + 2 * _OVERLAP_SECONDS))
    return [*(round(seconds * part / count) for part in range(count)), seconds]


def resemble_each_other(leads: Sequence[Lead], beats: Detections) -> bool:
    """Whether most beats have the shape of their median, in some lead, as a heart's do."""
    seconds = beats.samples / leads[0].rate
    inner = seconds[(seconds > 0.3) & (seconds < min(lead.seconds for lead in leads) - 0.3)]
    if len(chosen := inner[:: len(inner) // _BEATS_COMPARED + 1]) < 3:
        return False
    wide = detrend([stretch_of(leads, t - 0.3, t + 0.3).signal[:210] for t in chosen], axis=1)
    # A solution's marks may be some samples off, so each beat is centred on its own peak.
    shifts = np.abs(wide[:, 88:128]).sum(axis=2).argmax(axis=1)
    waves = np.array([wave[shift:][:170] for wave, shift in zip(wide, shifts, strict=True)])
    usual = np.median(waves, axis=0)
    sizes = np.linalg.norm(waves, axis=1) * np.linalg.norm(usual, axis=0) + 1e-12
    return bool(np.median((waves * usual).sum(axis=1) / sizes, axis=0).max() >= _LEAST_LIKENESS)
