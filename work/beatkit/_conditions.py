"""The same heartbeats as another recorder, or a worse day, would give them."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise

import numpy as np
from scipy.signal import butter, resample_poly, sosfilt

from beatkit._excerpts import excerpt
from beatkit._noise import Signal, mixed, with_noise
from beatkit.records import SAMPLING_RATE, Record

Condition = Callable[[Record], list[Record]]
"""Gives records that have all the beats of this one between them, in order."""

_PIECES = 6
_MIN_BEATS_IN_A_PIECE = 20
_NOISE_SECONDS = 600
# In Hz: baseline wander, electrode motion and muscle, the kinds that the audit has recordings of.
_NOISE_BANDS = ((0.05, 1), (1, 10), (10, 90))


def _with_gains(gains: tuple[float, float], record: Record) -> list[Record]:
    return [replace(record, signal=record.signal * np.array(gains, np.float32))]


def _in_pieces(record: Record) -> list[Record]:
    count = max(1, min(_PIECES, len(record.beats) // _MIN_BEATS_IN_A_PIECE))
    firsts = np.arange(1, count) * len(record.beats) // count
    cuts = (record.beats[firsts - 1] + record.beats[firsts] + 1) // 2
    return [excerpt(record, *ends) for ends in pairwise([0, *cuts, len(record.signal)])]


def _stretched(percent: int, record: Record) -> list[Record]:
    signal = resample_poly(record.signal, percent, 100, padtype="edge")
    beats = np.minimum(np.rint(record.beats * percent / 100).astype(np.int64), len(signal) - 1)
    return [replace(record, signal=signal, beats=beats)]


def _sampled_at(rate: int, record: Record) -> list[Record]:
    coarse = resample_poly(record.signal, rate, record.fs, padtype="edge")
    signal = resample_poly(coarse, record.fs, rate, padtype="edge")
    return [replace(record, signal=signal[: len(record.signal)])]


def _swapped(record: Record) -> list[Record]:
    return [replace(record, signal=record.signal[:, ::-1], leads=record.leads[::-1])]


def _swapped_unannounced(record: Record) -> list[Record]:
    return [replace(record, signal=record.signal[:, ::-1])]


@cache
def _noise() -> Signal:
    random, shape = np.random.default_rng(0), (_NOISE_SECONDS * SAMPLING_RATE, 2)
    filters = [butter(2, band, "bandpass", output="sos", fs=SAMPLING_RATE) for band in _NOISE_BANDS]
    kinds = [sosfilt(each, random.standard_normal(shape), axis=0) for each in filters]
    return mixed([kind.astype(np.float32) for kind in kinds])


def _noisy(decibels: int, record: Record) -> list[Record]:
    return [with_noise(record, _noise(), decibels)]


CONDITIONS: dict[str, Condition] = {
    "gain halved": partial(_with_gains, (0.5, 0.5)),
    "gain doubled": partial(_with_gains, (2, 2)),
    "gains of 0.7 and 1.4": partial(_with_gains, (0.7, 1.4)),
    f"cut into {_PIECES} short records": _in_pieces,
    "stretched by 3%": partial(_stretched, 103),
    "sampled at 128 Hz": partial(_sampled_at, 128),
    "leads swapped": _swapped,
    "leads swapped, not their names": _swapped_unannounced,
    **{f"noise at {decibels} dB": partial(_noisy, decibels) for decibels in (12, 6, 0)},
}
