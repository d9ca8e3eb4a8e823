"""A cleaned recording, and the array helpers that the other modules share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, median_filter

if TYPE_CHECKING:
    from beatkit import Record

Floats = NDArray[np.floating]
Indices = NDArray[np.integer]
Mask = NDArray[np.bool_]
Labels = NDArray[np.str_]
Features = dict[str, Floats]

# Lengths and offsets are in samples at this rate throughout.
FS = 360
TINY = 1e-6


@dataclass(frozen=True)
class Ecg:
    """Shape (2, samples), with the limb lead first, no baseline and a QRS about 1 high."""

    signal: Floats
    beats: Indices


def clean(record: Record) -> Ecg:
    signal = np.nan_to_num(record.signal.T).astype(np.float32)
    if record.leads[1] in ("MLII", "II"):
        signal = signal[::-1]
    signal = gaussian_filter1d(signal, 1.5)
    signal = np.stack([lead - _baseline(lead) for lead in signal])
    height = np.median(np.ptp(windows(signal, record.beats, np.arange(-24, 25, 2)), axis=2), axis=0)
    # A nearly flat lead is mostly noise, so it is not raised to the level of the other.
    scale = np.hypot(height, 0.5 * height.max()) + TINY
    return Ecg(signal / scale[:, None], record.beats)


def _baseline(lead: Floats) -> Floats:
    step = 4
    coarse = median_filter(median_filter(lead[::step], 19, mode="nearest"), 55, mode="nearest")
    smooth: Floats = gaussian_filter1d(coarse, 5)
    return np.repeat(smooth, step)[: len(lead)]


def windows(signal: Floats, centres: Indices, offsets: Indices) -> Floats:
    """Shape (centres, 2, offsets); the edge samples stand in beyond the recording."""
    positions = centres[:, None] + offsets
    return np.stack([lead.take(positions, mode="clip") for lead in signal], axis=1)


def flatten(waves: Floats) -> Floats:
    return waves.reshape(len(waves), -1)


def centre(waves: Floats) -> Floats:
    centred: Floats = waves - waves.mean(axis=-1, keepdims=True)
    return centred


def rms(waves: Floats) -> Floats:
    size: Floats = np.sqrt((waves**2).mean(axis=-1)) + TINY
    return size


def cosine(first: Floats, second: Floats) -> Floats:
    similarity: Floats = (first * second).mean(axis=-1) / (rms(first) * rms(second))
    return similarity


def squared_distances(first: Floats, second: Floats) -> Floats:
    squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    distances: Floats = np.maximum(squares, 0)
    return distances


def shifted(values: Floats, by: int) -> Floats:
    """The value `by` beats later."""
    return values.take(np.arange(len(values)) + by, axis=0, mode="clip")


def spread_over(count: int, limit: int) -> Indices:
    """At most `limit` indices, evenly spaced: keeps pairwise work linear in the record's length."""
    return np.linspace(0, count - 1, min(count, limit)).astype(np.intp)


def running_quantile(values: Floats, among: Mask, size: int, quantile: float = 0.5) -> Floats:
    """For every beat, a quantile over the `size` nearest beats that are in `among`."""
    chosen = np.flatnonzero(among) if among.any() else np.arange(len(values))
    padded = np.pad(values[chosen], size // 2, mode="symmetric")
    spans = np.lib.stride_tricks.sliding_window_view(padded, size)
    rank = round(quantile * (size - 1))
    return np.interp(np.arange(len(values)), chosen, np.partition(spans, rank)[:, rank])


def log_intervals(beats: Indices) -> Floats:
    """The logarithm of the seconds before each beat, so that differences are ratios."""
    gaps = np.diff(beats) / FS
    first = np.median(gaps[:8]) if len(gaps) else 0.8
    intervals: Floats = np.log(np.clip(np.append(first, gaps), 0.15, 4))
    return intervals
