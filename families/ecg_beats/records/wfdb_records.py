"""Reads a WFDB record of any rate, gain and sample format as two leads at 360 Hz."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np
import wfdb
from numpy.typing import NDArray
from wfdb.io._signal import INVALID_SAMPLE_VALUE

from beatforge.plugin import SourceError
from beatkit.records import MAX_COUNT, MV_PER_UNIT, SAMPLING_RATE, Counts, Labels, Rhythms

from .resampling import resample
from .roles import SYMBOLS

# Exact for every whole rate up to this. Any other is met within a millionth or so.
_MAX_DOWNSAMPLING = 2000
_GAP = "~"
# Fewer leave no interval to compare, and nothing once the audit has cropped them.
_MIN_BEATS = 4
_RHYTHM_CHANGE = "+"


class UnusableRecord(Exception):
    """The text follows the record's name."""


@dataclass(frozen=True)
class Samples:
    counts: Counts
    """Shape (samples, 2), with 0 at 0 mV."""
    counts_per_mv: list[float]
    leads: list[str]
    frame_rate: float
    """The source's, in which its annotations count unless they say otherwise."""


@dataclass(frozen=True)
class Marks:
    """Positions are at 360 Hz."""

    beats: NDArray[np.int64]
    labels: Labels
    symbols: Labels
    rhythms: Rhythms


@contextmanager
def reading(what: object) -> Iterator[None]:
    try:
        yield
    except UnusableRecord as problem:
        raise SourceError(f"{what} {problem}.") from None
    # wfdb raises whatever it happens to, down to a bare Exception.
    except Exception as error:
        raise SourceError(
            f"wfdb cannot read {what} ({type(error).__name__}: {error}). Get a whole copy of it"
            " and pin it again, or leave it out."
        ) from error


def files_named_in(header: Path) -> list[str]:
    """The signal files of a header, or the headers of its segments."""
    record = wfdb.rdheader(str(header.with_suffix("")))
    if isinstance(record, wfdb.MultiRecord):
        return [f"{name}.hea" for name in record.seg_name if name != _GAP]
    return [name for name in record.file_name or () if name != _GAP]


def require_undamaged(path: Path, annotator: str) -> None:
    """By what WFDB's own files allow, for a source that has no list of checksums."""
    if not path.with_name(f"{path.name}.{annotator}").read_bytes().endswith(b"\0\0"):
        raise UnusableRecord(f"has a .{annotator} file that is cut short. Get a whole copy")
    whole = wfdb.rdrecord(
        str(path), physical=False, smooth_frames=False, m2s=False, ignore_skew=True
    )
    for segment in whole.segments if isinstance(whole, wfdb.MultiRecord) else [whole]:
        if segment is not None and segment.e_d_signal:
            sums = zip(segment.checksum, segment.calc_checksum(expanded=True), strict=True)
            if any(stated and (stated - found) % (1 << 16) for stated, found in sums):
                raise UnusableRecord("does not have its header's checksum. Get a whole copy")


def read_samples(path: Path, channels: Sequence[int | str] = (0, 1)) -> Samples:
    record = wfdb.rdrecord(str(path), physical=False, smooth_frames=False, return_res=32)
    names = [name or f"ECG{n + 1}" for n, name in enumerate(record.sig_name or ())]
    chosen = [_position(channel, names) for channel in channels]
    leads, gains = zip(
        *(_lead(record, position, names[position]) for position in chosen), strict=True
    )
    length = min(map(len, leads))
    counts = np.stack([lead[:length] for lead in leads], axis=1)
    return Samples(counts, list(gains), [names[position] for position in chosen], record.fs)


def _position(channel: int | str, names: list[str]) -> int:
    positions: list[int | str] = [*range(len(names))] if isinstance(channel, int) else [*names]
    if channel not in positions:
        listed = ", ".join(f"{position} ({name})" for position, name in enumerate(names))
        raise UnusableRecord(
            f"has no channel {channel}, only {listed or 'none'}. Set `channels` for its database"
        )
    return positions.index(channel)


def _lead(record: wfdb.Record, position: int, name: str) -> tuple[Counts, float]:
    unit = record.units[position]
    if unit.lower() not in MV_PER_UNIT:
        raise UnusableRecord(
            f"has {name} in {unit}, which is no voltage. Set `channels` for its database"
        )
    gain = float(record.adc_gain[position] * (1 / MV_PER_UNIT[unit.lower()]))
    digital = _without_gaps(record.e_d_signal[position], record.fmt[position], name)
    baseline = record.baseline[position]
    largest = max(abs(int(extreme) - baseline) for extreme in (digital.min(), digital.max()))
    # Narrow arrays are quicker. Where they are enough, an overflow on the way cancels out.
    counts: Counts = digital.astype(np.int16 if largest < 1 << 15 else np.int64)
    counts -= np.int64(baseline).astype(counts.dtype)
    # Half of the range is left for the resampler's overshoot.
    while largest > MAX_COUNT // 2:
        counts, gain, largest = counts >> 1, gain / 2, largest >> 1
    ratio = _ratio(record.fs * record.samps_per_frame[position])
    return (counts if ratio == 1 else resample(counts, ratio.numerator, ratio.denominator)), gain


def _without_gaps(samples: Counts, sample_format: str, name: str) -> Counts:
    """A sample that is marked as missing repeats the last one that is not."""
    if samples.min() != INVALID_SAMPLE_VALUE[sample_format]:
        return samples
    missing = samples == INVALID_SAMPLE_VALUE[sample_format]
    if missing.all():
        raise UnusableRecord(f"has no samples in {name}. Set `channels`, or leave it out")
    latest = np.maximum.accumulate(np.where(missing, missing.argmin(), np.arange(len(samples))))
    return samples[latest]


def _ratio(rate: float) -> Fraction:
    return (SAMPLING_RATE / Fraction(rate)).limit_denominator(_MAX_DOWNSAMPLING)


def read_marks(path: Path, annotator: str, samples: Samples) -> Marks:
    """The annotations that are beats or changes of rhythm."""
    # Codes rather than symbols: wfdb takes as long to convert them as to read the file.
    marks = wfdb.rdann(str(path), annotator, return_label_elements=["label_store"])
    class_of_symbol = {symbol: name for name, group in SYMBOLS.items() for symbol in group}
    symbol_of_code, class_of_code = np.full((2, 64), "", "U1")
    for label in wfdb.io.annotation.ann_labels:
        symbol_of_code[label.label_store] = label.symbol
        class_of_code[label.label_store] = class_of_symbol.get(label.symbol, "")
    symbols, classes = symbol_of_code[marks.label_store], class_of_code[marks.label_store]
    is_beat = classes != ""
    if is_beat.sum() < _MIN_BEATS:
        raise UnusableRecord(
            f"has {is_beat.sum()} beats in its .{annotator} file, fewer than {_MIN_BEATS}."
            " Set `annotator` for its database, or leave it out"
        )
    frames_per_tick = Fraction(samples.frame_rate) / Fraction(marks.fs or samples.frame_rate)
    ratio = _ratio(samples.frame_rate) * frames_per_tick.limit_denominator(1_000_000)
    positions = _nearest(marks.sample * ratio.numerator, ratio.denominator)
    beats = positions[is_beat]
    # Some databases mark a last beat just past the signal's end.
    if beats.min() < 0 or beats.max() > len(samples.counts) + ratio:
        raise UnusableRecord("has beats outside its signal. Get a whole copy, or leave it out")
    positions = positions.clip(0, len(samples.counts) - 1)
    kept = np.flatnonzero(is_beat)[_first_marks(positions[is_beat], classes[is_beat])]
    rhythms = [
        (int(positions[mark]), marks.aux_note[mark].strip("(\0 "))
        for mark in np.flatnonzero(symbols == _RHYTHM_CHANGE)
    ]
    return Marks(positions[kept], classes[kept], symbols[kept], tuple(rhythms))


def _nearest(numerators: NDArray[np.int64], denominator: int) -> NDArray[np.int64]:
    """Like `round`, with ties going to the even number, but never through floating point."""
    nearest, rest = np.divmod(2 * numerators + denominator, 2 * denominator)
    return np.asarray(nearest - ((rest == 0) & (nearest % 2 == 1)))


def _first_marks(beats: NDArray[np.int64], classes: Labels) -> NDArray[np.intp]:
    """Some databases mark a beat once for each channel."""
    _, first, group = np.unique(beats, return_index=True, return_inverse=True)
    if (disputed := classes[first][group] != classes).any():
        second = beats[disputed][0] / SAMPLING_RATE
        raise UnusableRecord(f"gives two classes to its beat at {second:.2f} s. Leave it out")
    return first
