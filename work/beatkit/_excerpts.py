"""Shorter and longer records, made of a whole one."""

from dataclasses import replace

import numpy as np

from beatkit.records import Record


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
