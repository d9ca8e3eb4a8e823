"""Altered copies of records: shorter, longer, with shuffled labels, or with noise."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from beatkit._noise_levels import at_unit_amplitude, noise_amplitude, qrs_sizes, trimmed_mean
from beatkit.records import SAMPLING_RATE, Record, Signal

Alteration = Callable[[Record], list[Record]]
"""A function that cuts or changes a record. Its results have all the beats, in order."""

_MIN_SCRAMBLED_BEATS = 300
SIGNAL_TO_NOISE_DB = (24, 12, 6, 0)
# Power is measured on this many normal beats of the signal, and this many seconds of the noise.
_MEASUREMENTS = 300
_NOISE_SECONDS = 600
# These bands, in Hz, mimic the audit's recorded noise: baseline wander, electrode motion and
# muscle.
_NOISE_BANDS = ((0.05, 1), (1, 10), (10, 90))


def excerpt(record: Record, start: int, stop: int) -> Record:
    """Return the part of a record from the sample `start` to just before `stop`."""
    kept = slice(*np.searchsorted(record.beats, [start, stop]))
    rhythms = record.rhythms
    if rhythms:
        running = [(0, name) for sample, name in rhythms if sample <= start][-1:]
        later = [(sample - start, name) for sample, name in rhythms if start < sample < stop]
        rhythms = (*running, *later)
    return replace(
        record,
        signal=record.signal[start:stop],
        beats=record.beats[kept] - start,
        labels=None if record.labels is None else record.labels[kept],
        symbols=None if record.symbols is None else record.symbols[kept],
        rhythms=rhythms,
        conditions=None,
    )


def from_beat_to_beat(record: Record, samples: int) -> Record:
    """Cut or repeat a record to about `samples`, with beats on its first and its last sample."""
    first, last = record.beats[[0, -1]]
    offsets = np.arange(samples // (last - first) + 1) * (last - first)
    beats = (offsets[:, None] + record.beats[:-1] - first).ravel()
    beats = beats[: max(2, int(np.searchsorted(beats, samples)))]
    signal = np.resize(record.signal[first:last], (beats[-1] + 1, len(record.leads)))
    gains = record.counts_per_mv
    return Record(signal, record.leads, record.fs, beats, name=record.name, counts_per_mv=gains)


def scrambled(records: Sequence[Record], share: float) -> list[Record]:
    """Return the first `share` of each record, with shuffled labels that teach nothing."""
    labels = np.concatenate([record.reference for record in records])
    symbols = np.concatenate([r.reference if r.symbols is None else r.symbols for r in records])
    order = np.random.default_rng(0).permutation(len(labels))
    changed = []
    for record in records:
        count = max(_MIN_SCRAMBLED_BEATS, round(share * len(record.beats)))
        part = excerpt(record, 0, record.beats[count]) if count < len(record.beats) else record
        drawn, order = np.split(order, [len(part.beats)])
        changed.append(replace(part, labels=labels[drawn], symbols=symbols[drawn]))
    return changed


def mixed(kinds: Sequence[Signal]) -> Signal:
    """Mix kinds of noise in equal parts, to an amplitude of 1."""

    def levelled(noise: Signal) -> Signal:
        return np.column_stack([at_unit_amplitude(each, _MEASUREMENTS) for each in noise.T])

    return levelled(np.sum([levelled(kind) for kind in kinds], axis=0))


def with_noise(record: Record, noise: Signal, decibels: int) -> Record:
    """Add noise to a whole record, at this ratio to the size of its normal beats."""
    normal = record.beats[record.reference == "N"]
    sizes = qrs_sizes(record.signal, (normal if len(normal) else record.beats)[:_MEASUREMENTS])
    signal = np.resize(noise, record.signal.shape)
    for lead, size in zip(signal.T, map(trimmed_mean, sizes.T), strict=True):
        lead *= noise_amplitude(size, decibels)
    signal += record.signal
    return replace(record, signal=signal)


def in_synthetic_noise(decibels: int, record: Record) -> list[Record]:
    """Add made-up noise to a record, for a kit that has no recorded noise."""
    return [with_noise(record, _synthetic_noise(), decibels)]


@cache
def _synthetic_noise() -> Signal:
    # The judge loads this module too, and SciPy takes long to import.
    from scipy.signal import butter, sosfilt

    random, shape = np.random.default_rng(0), (_NOISE_SECONDS * SAMPLING_RATE, 2)
    filters = [butter(2, band, "bandpass", output="sos", fs=SAMPLING_RATE) for band in _NOISE_BANDS]
    kinds = [sosfilt(each, random.standard_normal(shape), axis=0) for each in filters]
    return mixed([kind.astype(np.float32) for kind in kinds])
