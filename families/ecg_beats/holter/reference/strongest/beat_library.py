"""The real beats from which simulated patients are made."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from rendering import plain_shapes
from scipy.ndimage import uniform_filter1d
from scipy.signal import firwin, oaconvolve
from signals import DECIMATION, RECORD_RATE, Array, N, S, V, class_numbers

from beatkit import Record, holter

_ANTI_ALIAS = firwin(41, 54, fs=RECORD_RATE)[:, None]
_QRS_WINDOW = np.arange(-27, 28, DECIMATION)
_NOT_SINUS = ("AFIB", "AFL", "VFL", "NOD")
_BUNDLE_BRANCH_BLOCKS = ("L", "R")


@dataclass(frozen=True, eq=False)
class Donor:
    """The beats of one training record, but for two at each end. Durations are in seconds."""

    peaks: Array
    """Where each beat lies in the library's signal."""
    intervals: Array
    """From the beat before."""
    before: Array
    """How much signal belongs to the beat, before and after its peak."""
    after: Array
    labels: Array
    in_sinus_rhythm: Array
    calm_beats: Array
    """The indices of N beats between N beats, whose P and T waves are whole."""
    v_beats: Array
    """The indices of V beats whose T wave is whole."""
    has_wide_qrs: bool

    def shapes(self, beats: Array) -> Array:
        return plain_shapes(self.before[beats], self.after[beats])


class BeatLibrary:
    """All records end to end, at 360 Hz and with a QRS of size 1."""

    def __init__(self, records: list[Record]) -> None:
        self.donors: list[Donor] = []
        signals, offset = [], 0
        for record in records:
            self.donors.append(_donor(record, offset))
            scaled = record.signal / holter.qrs_size(record)
            signals.append(oaconvolve(scaled, _ANTI_ALIAS, "same", 0))
            offset += len(record.signal)
        self.signal: Array = np.concatenate(signals).astype(np.float32)
        self.baseline: Array = uniform_filter1d(self.signal, 11, axis=0)
        # Donors with many ectopic beats come more often, but roots keep them from dominating.
        self.v_odds = _shares([min(len(donor.v_beats), 150) ** 0.5 for donor in self.donors])
        self.rhythm_odds = _shares([_interest(donor.labels) for donor in self.donors])

    def pick(self, random: Generator, odds: Array | None = None) -> Donor:
        return self.donors[random.choice(len(self.donors), p=odds)]

    def qrs(self, peaks: Array) -> Array:
        """(beats, time, leads)"""
        return np.asarray(self.signal[peaks[:, None] + _QRS_WINDOW])

    def draw_mix(
        self, random: Generator, peaks: Array, spread: float, sizes: Array | float
    ) -> Array:
        """A mix of the leads, as if the electrodes lay elsewhere, that gives the beats `sizes`."""
        mix = np.eye(2) + spread * random.normal(size=(2, 2))
        mixed_sizes = np.median(np.ptp(self.qrs(peaks[:40]) @ mix.T, axis=1), axis=0)
        # Where the leads nearly cancel, the little that is left must not be blown up.
        scales = sizes / np.maximum(mixed_sizes, 0.35 * np.abs(mix).sum(1))
        return np.asarray(mix * scales[:, None])


def _donor(record: Record, offset: int) -> Donor:
    if record.symbols is None or record.rhythms is None:
        raise ValueError(f"record {record.name} lacks its symbols or rhythms")
    all_intervals = np.diff(record.beats) / RECORD_RATE
    all_before = np.minimum(0.27, 0.4 * all_intervals)
    intervals, after = all_intervals[1:-2], (all_intervals - all_before)[2:-1]
    all_labels = class_numbers(record.reference)
    peaks, labels = record.beats[2:-2], all_labels[2:-2]
    among_normal = (all_labels[1:-3] == N) & (labels == N) & (all_labels[3:-1] == N)
    starts, names = zip(*record.rhythms, strict=True)
    rhythms = np.array(names)[np.maximum(np.searchsorted(starts, peaks, "right") - 1, 0)]
    return Donor(
        peaks=peaks + offset,
        intervals=intervals,
        before=all_before[1:-2],
        after=after,
        labels=labels,
        in_sinus_rhythm=~np.isin(rhythms, _NOT_SINUS),
        calm_beats=np.flatnonzero(
            among_normal & (intervals > 0.48) & (after > 0.28) & (after < 1.3)
        ),
        v_beats=np.flatnonzero((labels == V) & (after > 0.36)),
        has_wide_qrs=bool(np.isin(record.symbols, _BUNDLE_BRANCH_BLOCKS).mean() > 0.5),
    )


def _interest(labels: Array) -> float:
    return float(1 + (labels == S).sum() ** 0.5 / 5 + (labels == V).sum() ** 0.5 / 15)


def _shares(weights: list[float]) -> Array:
    return np.asarray(np.array(weights) / np.sum(weights))
