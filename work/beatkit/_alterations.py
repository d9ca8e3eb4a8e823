"""Altered copies of records: shorter, longer, with shuffled labels, or with noise."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from beatkit.records import SAMPLING_RATE, Record

_MIN_SCRAMBLED_BEATS = 300
SIGNAL_TO_NOISE_DB = (24, 12, 6, 0)
# Of normal beats for the signal, and of seconds for the noise.
_MEASUREMENTS = 300
_TRIMMED_SHARE = 0.05
_QRS_HALF_WIDTH = SAMPLING_RATE // 20

Signal = NDArray[np.float32]


def excerpt(record: Record, start: int, stop: int) -> Record:
    """From the sample `start` to just before `stop`."""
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
    )


def from_beat_to_beat(record: Record, samples: int) -> Record:
    """About that long, by repeating it if need be, with beats on its first and its last sample."""
    first, last = record.beats[[0, -1]]
    offsets = np.arange(samples // (last - first) + 1) * (last - first)
    beats = (offsets[:, None] + record.beats[:-1] - first).ravel()
    beats = beats[: max(2, int(np.searchsorted(beats, samples)))]
    signal = np.resize(record.signal[first:last], (beats[-1] + 1, len(record.leads)))
    return Record(signal, record.leads, record.fs, beats, name=record.name)


def scrambled(records: Sequence[Record], share: float) -> list[Record]:
    """The first `share` of each record, with labels from which nothing can be learnt."""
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
    """The kinds at equal amplitude, and at an amplitude of 1 together."""
    return _at_unit_amplitude(np.sum([_at_unit_amplitude(kind) for kind in kinds], axis=0))


def with_noise(record: Record, noise: Signal, decibels: int) -> Record:
    """As in WFDB's `nst`, signal power is the squared peak-to-peak size of a normal QRS over 8."""
    normal = record.beats[record.reference == "N"]
    centres = (normal if len(normal) else record.beats)[:_MEASUREMENTS, None]
    around = centres + np.arange(-_QRS_HALF_WIDTH, _QRS_HALF_WIDTH + 1)
    size = _trimmed_mean(np.ptp(record.signal.take(around, axis=0, mode="clip"), axis=1))
    signal = np.resize(noise, record.signal.shape)
    for lead, amplitude in zip(signal.T, size / np.sqrt(8) / 10 ** (decibels / 20), strict=True):
        lead *= float(amplitude)
    signal += record.signal
    return replace(record, signal=signal)


def _at_unit_amplitude(noise: Signal) -> Signal:
    """The amplitude is the usual RMS of a second, about that second's own mean."""
    seconds = noise[: _MEASUREMENTS * SAMPLING_RATE].reshape(-1, SAMPLING_RATE, 2)
    return np.asarray((noise - noise.mean(axis=0)) / _trimmed_mean(seconds.std(axis=1)))


def _trimmed_mean(rows: Signal) -> Signal:
    dropped = int(_TRIMMED_SHARE * len(rows))
    return np.asarray(np.sort(rows, axis=0)[dropped : len(rows) - dropped].mean(axis=0))
