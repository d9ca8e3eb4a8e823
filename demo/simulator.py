"""Simulated ECGs with a label on every beat, and WFDB records of them.

A beat is a sum of bell curves, one for each of its waves. Each seed gives another patient, with a
rate, shapes and noise of their own. It looks like an ECG, and is no model of a real heart.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import wfdb
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Shares = Mapping[str, float]
MANY_ABNORMAL: Shares = {"N": 0.7, "S": 0.1, "V": 0.1, "F": 0.1}
"""With these shares, even a record of two minutes has every class."""
_REACH_SECONDS = 0.48


class Wave(NamedTuple):
    seconds_after_the_mark: float
    seconds_wide: float
    millivolts: float


_P_WAVE = Wave(-0.17, 0.028, 0.11)
_NARROW_QRS_AND_T = (
    Wave(-0.03, 0.009, -0.1),
    Wave(0, 0.016, 1),
    Wave(0.032, 0.011, -0.2),
    Wave(0.25, 0.06, 0.2),
)
_WIDE_QRS_AND_T = (Wave(0, 0.048, -1.2), Wave(0.24, 0.08, 0.32))


class Recording(NamedTuple):
    signal: Floats
    """The signal in millivolts, with a column for each lead."""
    beats: NDArray[np.int64]
    labels: list[str]


def heartbeats(
    seed: object, fs: float, count: int, leads: int, shares: Shares = MANY_ABNORMAL
) -> Recording:
    """Simulate `count` beats of the patient that `seed` stands for."""
    random = np.random.default_rng(zlib.crc32(str(seed).encode()))
    labels: list[str] = random.choice(list(shares), count, p=list(shares.values())).tolist()
    beats = np.rint(_times(labels, random) * fs).astype(np.int64)
    reach = int(_REACH_SECONDS * fs)
    shapes = _shapes(np.arange(-reach, reach) / fs, leads, random)
    # The first beat's waves may begin before the record does.
    signal = np.zeros((reach + beats[-1] + int(fs) // 2, leads))
    for beat, label in zip(beats, labels, strict=True):
        # An abnormal beat may differ much or little from a normal one.
        shape = shapes["N"] + random.uniform(0.7, 1.1) * (shapes[label] - shapes["N"])
        signal[beat : beat + 2 * reach] += shape * random.normal(1, 0.08)
    signal = signal[reach:]
    return Recording(signal + _noise(len(signal), leads, fs, random), beats, labels)


def _times(labels: Sequence[str], random: np.random.Generator) -> Floats:
    """Return each beat's second. S and V beats come early, and a pause follows a V beat."""
    breathing = random.uniform(0.02, 0.14) * np.sin(np.arange(len(labels)) * random.uniform(1, 1.6))
    usual = random.uniform(0.8, 0.88) * (1 + breathing + random.normal(0, 0.015, len(labels)))
    early = {"N": 1, "S": random.uniform(0.7, 0.94), "V": random.uniform(0.62, 0.9), "F": 0.96}
    share = np.array([early[label] for label in labels])
    share += (share < 0.95) * random.normal(0, 0.04, len(labels))
    follows_a_v_beat = np.r_[False, np.array(labels[:-1]) == "V"]
    return np.cumsum(usual * (share + follows_a_v_beat * (1 - early["V"])))


def _shapes(seconds: Floats, leads: int, random: np.random.Generator) -> dict[str, Floats]:
    """Return the patient's beat of each class. Each lead sees each wave at another size."""

    def drawn(*waves: Wave) -> Floats:
        total = np.zeros((len(seconds), leads))
        for after, wide, millivolts in waves:
            bell = np.exp(-(((seconds - after) / (wide * random.uniform(0.85, 1.15))) ** 2))
            sizes = millivolts * random.uniform(0.75, 1.25, leads) * 0.8 ** np.arange(leads)
            total += bell[:, None] * sizes
        return total

    p_wave, narrow, wide = drawn(_P_WAVE), drawn(*_NARROW_QRS_AND_T), drawn(*_WIDE_QRS_AND_T)
    return {
        "N": p_wave + narrow,
        # An S beat starts elsewhere in the upper chambers, so its P wave is small or upside down.
        "S": p_wave * random.uniform(-0.2, 0.6) + narrow,
        "V": wide,
        "F": p_wave + 0.8 * narrow + 0.2 * wide,
    }


def _noise(samples: int, leads: int, fs: float, random: np.random.Generator) -> Floats:
    """Return a wandering baseline, and muscle noise that comes and goes."""
    seconds = np.arange(samples) / fs

    def slow(seconds_apart: float) -> Floats:
        knots = np.arange(0, seconds[-1] + 2 * seconds_apart, seconds_apart)
        heights = random.normal(0, 1, (leads, len(knots)))
        return np.column_stack([np.interp(seconds, knots, each) for each in heights])

    wander = random.uniform(0.05, 0.2) * slow(0.7) + 0.022 * slow(0.05)
    loudness = 0.012 + random.uniform(0.02, 0.06) * np.maximum(slow(5), 0)
    return wander + loudness * random.normal(0, 1, (samples, leads))


@dataclass(frozen=True)
class Recorder:
    """How a database stores its signals. The defaults are those of MIT-BIH."""

    fs: float = 360
    leads: Sequence[str] = ("MLII", "V1")
    fmt: str = "212"
    gain: float = 200
    """How many counts make one `unit`."""
    baseline: int = 1024
    unit: str = "mV"
    annotator: str = "atr"

    def write(self, folder: Path, name: str, recording: Recording) -> None:
        """Write the record's header, signal and annotation files."""
        per_millivolt = self.gain * {"uV": 1000, "V": 0.001}.get(self.unit, 1)
        counts = np.rint(recording.signal * per_millivolt).astype(np.int64) + self.baseline
        each = len(self.leads)
        folder.mkdir(parents=True, exist_ok=True)
        wfdb.wrsamp(
            name,
            self.fs,
            [self.unit] * each,
            list(self.leads),
            d_signal=counts,
            fmt=[self.fmt] * each,
            adc_gain=[self.gain] * each,
            baseline=[self.baseline] * each,
            write_dir=str(folder),
        )
        wfdb.wrann(name, self.annotator, recording.beats, recording.labels, write_dir=str(folder))
