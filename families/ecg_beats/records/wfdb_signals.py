"""Reads a WFDB record of any rate, gain, sample format and layout as two leads at 360 Hz."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np
import wfdb
from numpy.typing import NDArray
from wfdb.io._signal import BYTES_PER_SAMPLE, INVALID_SAMPLE_VALUE, _infer_sig_len

from beatkit.records import MAX_COUNT, MV_PER_UNIT, SAMPLING_RATE, Counts

from .resampling import resample
from .roles import USUAL_CHANNELS, Excerpt
from .wfdb_headers import GAP, UnusableRecord, read_header, read_record_line, unit_of

# Resampling is exact for every whole rate up to this, and within about a millionth for others.
_MAX_DOWNSAMPLING = 2000
_DIFFERENCES = "8"


@dataclass(frozen=True)
class Samples:
    counts: Counts
    """The samples as integers, of shape (samples, 2), with 0 at 0 mV."""
    counts_per_mv: list[float]
    leads: list[str]
    frame_rate: float
    """The source record's frames a second.

    Its annotations count in these, unless they say otherwise.
    """
    frames: range
    """The frames of the source record that these samples come from."""
    all_frames: int
    has_one_lead: bool


@dataclass(frozen=True)
class _Segment:
    path: Path
    header: wfdb.Record | None
    """The segment's header, or None if it is a gap."""
    frames: range


@dataclass(frozen=True)
class _Stretch:
    """The samples of one lead in one segment."""

    counts: Counts
    is_missing: NDArray[np.bool_]
    counts_per_mv: float


def resampling_ratio(rate: float) -> Fraction:
    return (SAMPLING_RATE / Fraction(rate)).limit_denominator(_MAX_DOWNSAMPLING)


def seconds_in(path: Path, excerpt: Excerpt | None = None) -> float:
    """Return a record's length in seconds, from its header alone."""
    stated = read_record_line(path)
    is_stated = stated["sig_len"] and not stated["n_seg"]
    length = stated["sig_len"] if is_stated else _length(path, read_header(path))
    return float(len(_frames_of(excerpt, stated["fs"], length)) / stated["fs"])


def read_samples(
    path: Path, channels: Sequence[int | str] = USUAL_CHANNELS, excerpt: Excerpt | None = None
) -> Samples:
    header = read_header(path)
    layout, segments = _layout_and_segments(path, header)
    names = [name or f"ECG{n + 1}" for n, name in enumerate(layout.sig_name or ())]
    is_alone = len(names) == 1 and tuple(channels) == USUAL_CHANNELS
    chosen = [0, 0] if is_alone else [_position(channel, names) for channel in channels]
    frames = _frames_of(excerpt, header.fs, all_frames := _length(path, header))
    is_by_name = getattr(header, "layout", None) == "variable"
    stretches = [list(_stretches(s, layout, chosen, frames, is_by_name)) for s in segments]
    leads, gains = [], []
    for position, parts in zip(chosen, zip(*filter(None, stretches), strict=True), strict=True):
        counts, gain = _joined(parts, names[position])
        ratio = resampling_ratio(header.fs * layout.samps_per_frame[position])
        leads.append(counts if ratio == 1 else resample(counts, *ratio.as_integer_ratio()))
        gains.append(gain)
    length = min(map(len, leads))
    counts = np.stack([lead[:length] for lead in leads], axis=1)
    named = [names[position] for position in chosen]
    return Samples(counts, gains, named, header.fs, frames, all_frames, chosen[0] == chosen[1])


def _length(path: Path, header: wfdb.Record | wfdb.MultiRecord) -> int:
    if isinstance(header, wfdb.MultiRecord):
        return sum(header.seg_len)
    return int(header.sig_len or (_frames_in_the_file(path, header, 0) if header.n_sig else 0))


def _frames_in_the_file(path: Path, header: wfdb.Record, signal: int) -> int:
    file = header.file_name[signal]
    pairs = zip(header.file_name, header.samps_per_frame, strict=True)
    samples_in_a_frame = sum(samples for name, samples in pairs if name == file)
    where = header.byte_offset[signal], str(path.parent)
    return int(_infer_sig_len(file, header.fmt[signal], samples_in_a_frame, *where))


def _frames_of(excerpt: Excerpt | None, rate: float, length: int) -> range:
    frames = range(length)
    if excerpt:
        first = round(60 * excerpt.start * rate)
        frames = frames[first : first + round(60 * excerpt.minutes * rate)]
    if not frames:
        cure = "Start its `excerpt` earlier, or leave it out" if length else "Leave it out"
        raise UnusableRecord(f"is only {length / rate / 60:.1f} minutes long. {cure}")
    return frames


def _layout_and_segments(
    path: Path, header: wfdb.Record | wfdb.MultiRecord
) -> tuple[wfdb.Record, list[_Segment]]:
    """Return the header that names the channels, and the segments that hold their samples."""
    if isinstance(header, wfdb.Record):
        return header, [_Segment(path, header, range(_length(path, header)))]
    segments, start = [], 0
    for name, length in zip(header.seg_name, header.seg_len, strict=True):
        own = None if name == GAP else read_header(path.with_name(name))
        if own and length and own.fs != header.fs:
            raise UnusableRecord(f"has {header.fs:g} Hz, but {own.fs:g} in {name}. Leave it out")
        segments.append(_Segment(path.with_name(name), own, range(start, start + length)))
        start += length
    return next(each.header for each in segments if each.header), segments


def _position(channel: int | str, names: list[str]) -> int:
    numbers = {form(position): position for position in range(len(names)) for form in (int, str)}
    if channel in names:
        return names.index(str(channel))
    if channel not in numbers:
        listed = ", ".join(f"{position} ({name})" for position, name in enumerate(names))
        raise UnusableRecord(
            f"has no channel {channel}, only {listed or 'none'}. Set `channels` for its database"
        )
    return numbers[channel]


def _stretches(
    segment: _Segment, layout: wfdb.Record, chosen: list[int], wanted: range, is_by_name: bool
) -> Iterator[_Stretch]:
    """Yield a segment's samples for each chosen channel, if it overlaps the wanted frames."""
    header, first = segment.header, segment.frames.start
    frames = range(len(segment.frames))[max(wanted.start - first, 0) : max(wanted.stop - first, 0)]
    if not frames:
        return
    own: dict[int, int] = {position: position for position in chosen if header}
    if header and is_by_name:
        wanted_names, names = _told_apart(layout.sig_name), _told_apart(header.sig_name)
        own = {p: names.index(wanted_names[p]) for p in chosen if wanted_names[p] in names}
    digital = _digital(segment, sorted(set(own.values())), frames) if own else {}
    for position in chosen:
        length = len(frames) * layout.samps_per_frame[position]
        if position not in own:
            yield _Stretch(np.zeros(length, np.int16), np.ones(length, bool), 0)
        elif len(digital[own[position]]) != length:
            raise UnusableRecord("has segments that differ in their rate. Leave it out")
        else:
            yield _stretch(digital[own[position]], segment, own[position])


def _told_apart(names: list[str | None]) -> list[tuple[str | None, int]]:
    """Number the signals that share a name, or have none, so that they can be told apart."""
    return [(name, names[:position].count(name)) for position, name in enumerate(names)]


def _digital(segment: _Segment, signals: list[int], frames: range) -> dict[int, Counts]:
    header = segment.header
    assert header
    # wfdb can read a part only of a plain record, so any other is read whole and then cut.
    is_plain = header.sig_len and _DIFFERENCES not in header.fmt and not any(header.skew)
    read, signals = (frames, signals) if is_plain else (range(0), list(range(header.n_sig)))
    options = {"physical": False, "smooth_frames": False, "return_res": 32}
    for signal in signals:
        has_a_size = BYTES_PER_SAMPLE[header.fmt[signal]]
        if has_a_size and _frames_in_the_file(segment.path, header, signal) < len(segment.frames):
            raise UnusableRecord(
                f"has a {header.file_name[signal]} that is cut short. Get a whole copy"
            )
    record = wfdb.rdrecord(str(segment.path), read.start, read.stop or None, signals, **options)
    found = zip(signals, record.e_d_signal, record.samps_per_frame, strict=True)
    skipped = frames.start - read.start
    return {signal: whole[skipped * n : (skipped + len(frames)) * n] for signal, whole, n in found}


def _stretch(digital: Counts, segment: _Segment, signal: int) -> _Stretch:
    header = segment.header
    assert header
    unit, baseline = unit_of(segment.path, header, signal), header.baseline[signal]
    if unit.lower() not in MV_PER_UNIT:
        raise UnusableRecord(
            f"has {header.sig_name[signal]} in {unit}, which is no voltage."
            " Set `channels` for its database"
        )
    is_wide = BYTES_PER_SAMPLE[header.fmt[signal]] > 3 or abs(baseline) > 1 << 30
    return _Stretch(
        counts=digital.astype(np.int64 if is_wide else np.int32, copy=False) - baseline,
        is_missing=digital == (INVALID_SAMPLE_VALUE[header.fmt[signal]] or np.iinfo(np.int32).min),
        counts_per_mv=float(header.adc_gain[signal] * (1 / MV_PER_UNIT[unit.lower()])),
    )


def _joined(stretches: Sequence[_Stretch], name: str) -> tuple[Counts, float]:
    """Join the stretches of one lead at the finest of their gains, and return that gain too."""
    gain = max((each.counts_per_mv for each in stretches), key=abs)

    def at_that_gain(stretch: _Stretch) -> Counts:
        if stretch.counts_per_mv in (gain, 0):
            return stretch.counts
        return np.asarray(np.rint(stretch.counts * (gain / stretch.counts_per_mv)), np.int64)

    counts = np.concatenate([at_that_gain(each) for each in stretches])
    is_missing = np.concatenate([each.is_missing for each in stretches])
    if is_missing.all():
        raise UnusableRecord(f"has no samples in {name}. Set `channels`, or leave it out")
    if is_missing.any():
        # A missing sample repeats the last one that is not.
        known = np.where(is_missing, is_missing.argmin(), np.arange(len(counts)))
        counts = counts[np.maximum.accumulate(known)]
    largest = max(-int(counts.min()), int(counts.max()))
    # Half of the range is left for the resampler's overshoot.
    while largest > MAX_COUNT // 2:
        counts, gain, largest = counts >> 1, gain / 2, largest >> 1
    # The later steps are quicker on 16 bits.
    return counts.astype(np.int16) if largest < 1 << 15 else counts, gain


def require_its_checksums(path: Path) -> None:
    """Refuse a record whose samples do not have the checksums in its header."""
    for segment in _layout_and_segments(path, read_header(path))[1]:
        if segment.header and segment.frames:
            options = {"physical": False, "smooth_frames": False, "ignore_skew": True}
            whole = wfdb.rdrecord(str(segment.path), return_res=32, **options)
            sums = zip(segment.header.checksum, whole.calc_checksum(expanded=True), strict=True)
            if any(stated and (stated - int(found)) % (1 << 16) for stated, found in sums):
                raise UnusableRecord("does not have its header's checksum. Get a whole copy")
