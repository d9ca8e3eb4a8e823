"""Adds the noise of a day of wearing electrodes. The judge corrupts its records with this code.

Each machine gets the same samples: the draws come from NumPy's frozen `RandomState`, and floats
go only through operations whose rounding is fixed.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from beatkit._noise_levels import at_unit_amplitude, noise_amplitude, qrs_sizes
from beatkit.records import SAMPLING_RATE, TRAINING_FOLDER, Record, Signal, read_kit_record

VERSION = 2
"""The version of the noise. It rises with any change to the samples that `corrupt` gives."""
NOISE_FOLDER = TRAINING_FOLDER.with_name("noise")
RECORDINGS = ("bw", "em", "ma")
"""The names of the noise recordings: baseline wander, electrode motion and muscle noise."""
MINUTE = 60 * SAMPLING_RATE
LOST_LEAD_DECIBELS = 12

_FADE = SAMPLING_RATE // 2
# Noise is played at 0.8 to 1.25 times its speed, counted in 1,024ths.
_SPEED_BITS, _SLOWEST, _FASTEST = 10, 819, 1280
# A signal whose own resolution is unknown gets that of MIT-BIH.
_USUAL_COUNTS_PER_MV = (200.0, 200.0)

Noise = Mapping[str, Signal]
"""Each of RECORDINGS by its name, of shape (2, samples) and at an amplitude of 1."""


@dataclass(frozen=True)
class Condition:
    description: str
    loses_a_lead: bool = False
    recording: str | None = None
    """The recording of noise that is added to each lead that is not lost."""
    decibels: int = 0
    """The ratio of signal to noise."""


CONDITIONS = {
    "clean": Condition("Nothing"),
    "one_lead": Condition("One lead is lost, and holds only baseline wander", loses_a_lead=True),
    "motion": Condition("Electrode motion at 0 dB", recording="em"),
    "heavy_motion": Condition("Electrode motion at -6 dB", recording="em", decibels=-6),
    "muscle": Condition("Muscle noise at -6 dB", recording="ma", decibels=-6),
    "one_lead_motion": Condition(
        "One lead is lost, and the other has electrode motion at 0 dB", True, "em"
    ),
}


@cache
def load_noise(folder: Path = NOISE_FOLDER) -> Noise:
    """Load the kit's share of the recorded noise, or the noise in another folder."""
    return noise_of({name: read_kit_record(folder / f"{name}.npz") for name in RECORDINGS})


def noise_of(recordings: Mapping[str, Record]) -> Noise:
    return {
        name: np.array([at_unit_amplitude(channel) for channel in recording.signal.T])
        for name, recording in recordings.items()
    }


def corrupt(
    record: Record,
    seed: int | None = None,
    *,
    conditions: Sequence[str] | None = None,
    noise: Noise | None = None,
) -> Record:
    """Return a noisy copy of a record, with its labels. `conditions` lists each minute's noise.

    Without a `seed` it is the copy that `make score` uses, so give each epoch of training another.
    Given `conditions`, only those occur.
    """
    gains = record.counts_per_mv or _USUAL_COUNTS_PER_MV
    noisy = _noisy_copy(record, seed, conditions, noise, gains)
    # Every minute goes through the same rounding, and adding 0 turns -0.0 into 0.0. Otherwise a
    # sample's last bit or its sign would tell which leads are disturbed.
    for lead, gain in zip(noisy.signal.T, gains, strict=True):
        lead[:] = _in_whole_counts(lead, gain) + 0
    return noisy


def _corrupt_as_version_1(record: Record, noise: Noise | None) -> Record:
    """Return the samples that the judge of a ZIP with `holter_version` 1 gives, for its audit."""
    return _noisy_copy(record, None, None, noise, _USUAL_COUNTS_PER_MV)


def _noisy_copy(
    record: Record,
    seed: int | None,
    conditions: Sequence[str] | None,
    noise: Noise | None,
    gains: Sequence[float],
) -> Record:
    random = _draws(record, seed)
    drawn = _in_equal_shares(conditions or list(CONDITIONS), len(record.signal), random)
    signal, size = record.signal.copy(), qrs_size(record)
    edges = [*range(0, len(drawn) * MINUTE, MINUTE), len(signal)]
    for condition, (start, stop) in zip(drawn, pairwise(edges), strict=True):
        signal[start:stop] = _disturbed(signal[start:stop], condition, size, random, noise, gains)
    return replace(record, signal=signal, conditions=drawn)


def conditions_for(record: Record) -> tuple[str, ...]:
    """Return the conditions that `corrupt(record)` would have, without making the noise."""
    return _in_equal_shares(list(CONDITIONS), len(record.signal), _draws(record, None))


def conditions_at(conditions: Sequence[str], samples: NDArray[np.int64]) -> NDArray[np.str_]:
    """Return the condition at each sample, given a record's `conditions`."""
    return np.array(conditions).take(samples // MINUTE, mode="clip")


def qrs_size(record: Record) -> Signal:
    """Return the median beat's size in each lead. All beats count, so the noise tells no label."""
    if not len(record.beats):
        raise ValueError("the level of the noise follows the size of the beats, and there are none")
    return np.asarray(np.median(qrs_sizes(record.signal, record.beats), axis=0))


def disturb(
    signal: Signal,
    condition: str,
    qrs_mv: Signal,
    random: "np.random.RandomState",
    noise: Noise | None = None,
) -> Signal:
    """Return a copy of any stretch in one condition. `qrs_mv` is its record's `qrs_size`."""
    return _disturbed(signal, condition, qrs_mv, random, noise, _USUAL_COUNTS_PER_MV) + 0


def _disturbed(
    signal: Signal,
    condition: str,
    qrs_mv: Signal,
    random: "np.random.RandomState",
    noise: Noise | None,
    gains: Sequence[float],
) -> Signal:
    if condition not in CONDITIONS:
        raise ValueError(f"the condition {condition!r} is none of {', '.join(CONDITIONS)}")
    what, noise, samples = CONDITIONS[condition], noise or load_noise(), len(signal)
    leads, changes = signal.T.copy(), {}
    if what.recording:
        for lead, channel in enumerate(draw_noise(noise[what.recording], samples, random)):
            changes[lead] = channel * noise_amplitude(qrs_mv[lead], what.decibels)
    if what.loses_a_lead:
        lost, wander = int(random.randint(2)), draw_noise(noise["bw"], samples, random)[0]
        changes[lost] = wander * noise_amplitude(qrs_mv[lost], LOST_LEAD_DECIBELS) - leads[lost]
    for lead, change in changes.items():
        leads[lead] = _in_whole_counts(leads[lead] + change * _fade(samples), gains[lead])
    return np.ascontiguousarray(leads.T)


def _in_whole_counts(lead: Signal, counts_per_mv: float) -> Signal:
    """Round to the recorder's steps, so that the last digits cannot separate ECG from noise."""
    return np.asarray(np.rint(lead * counts_per_mv) / counts_per_mv)


def draw_noise(recording: Signal, samples: int, random: "np.random.RandomState") -> Signal:
    """Draw two channels of noise at an amplitude of 1, by mixing two pieces of a recording."""
    first, second = (_piece(recording, max(samples, SAMPLING_RATE), random) for _ in range(2))
    return np.array([at_unit_amplitude(channel)[:samples] for channel in first + second])


def _piece(recording: Signal, samples: int, random: "np.random.RandomState") -> Signal:
    """Cut a piece of noise whose speed changes every second, so that it is never seen twice."""
    speeds = random.randint(_SLOWEST, _FASTEST + 1, samples // SAMPLING_RATE + 1, np.int64)
    positions = np.cumsum(np.repeat(speeds, SAMPLING_RATE)[:samples])
    before = positions >> _SPEED_BITS
    between = (positions - (before << _SPEED_BITS)).astype(np.float32) / (1 << _SPEED_BITS)
    before += random.randint(max(1, recording.shape[1] - before[-1] - 1), dtype=np.int64)
    channels = []
    for channel in random.permutation(2):
        left, right = (recording[channel].take(before + step, mode="wrap") for step in (0, 1))
        channels.append((left + (right - left) * between) * (1 if random.randint(2) else -1))
    return np.array(channels)


@lru_cache(maxsize=8)
def _fade(samples: int) -> Signal:
    """Return weights that fade in and out within a stretch, so that the next minute stays clean."""
    to_an_end = np.minimum(np.arange(samples), np.arange(samples)[::-1])
    return np.asarray(np.minimum(to_an_end / _FADE, 1), np.float32)


def _draws(record: Record, seed: int | None) -> "np.random.RandomState":
    """Return random numbers that are seeded by the clean signal, which no solution has in full."""
    digest = hashlib.sha256(np.ascontiguousarray(record.signal, "<f4").data)
    digest.update(b"" if seed is None else b"%d" % seed)
    return np.random.RandomState(np.frombuffer(digest.digest(), "<u4"))


def _in_equal_shares(
    names: Sequence[str], samples: int, random: "np.random.RandomState"
) -> tuple[str, ...]:
    """Deal a condition to each minute. A rest of under half a minute belongs to the last one."""
    minutes = max(1, (samples + MINUTE // 2) // MINUTE)
    dealt = np.resize(random.permutation(len(names)), minutes)
    return tuple(names[position] for position in random.permutation(dealt))
