"""Reads a WFDB annotation file's beats and rhythms, at 360 Hz."""

import math
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np
import wfdb
from numpy.typing import NDArray

from beatkit.records import SAMPLING_RATE, Labels, Rhythms

from .roles import CLASS_OF_A_SYMBOL
from .wfdb_headers import UnusableRecord
from .wfdb_signals import Samples, resampling_ratio

# Fewer beats leave no intervals to compare, and nothing once the audit has cropped the record.
_MIN_BEATS = 4
_MOST_STRAY_BEATS = 10
_RHYTHM_CHANGE = "+"


@dataclass(frozen=True)
class Marks:
    beats: NDArray[np.int64]
    labels: Labels
    symbols: Labels
    rhythms: Rhythms
    before_the_start: int
    """How many beats were dropped because they are marked before the signal starts."""
    unknown_symbols: set[str]
    """The symbols that WFDB does not define. They were dropped, as they may not be beats."""


def is_whole(annotations: bytes) -> bool:
    """Whether these bytes end as an annotation file does."""
    return len(annotations) % 2 == 0 and annotations.endswith(b"\0\0")


def require_whole_marks(path: Path, annotator: str) -> None:
    if not is_whole(path.with_name(f"{path.name}.{annotator}").read_bytes()):
        raise UnusableRecord(f"has a .{annotator} file that is cut short. Get a whole copy")


def read_marks(path: Path, annotator: str, samples: Samples) -> Marks:
    try:
        marks = wfdb.rdann(str(path), annotator)
    except Exception:
        require_whole_marks(path, annotator)
        raise
    symbols = np.array(list(map(str, marks.symbol)), str)
    classes = np.array([CLASS_OF_A_SYMBOL.get(symbol, "") for symbol in symbols.tolist()], str)
    frames_per_tick = Fraction(samples.frame_rate) / Fraction(marks.fs or samples.frame_rate)
    per_frame, frames = resampling_ratio(samples.frame_rate), samples.frames
    per_tick = per_frame * frames_per_tick.limit_denominator(1_000_000)
    in_the_whole = _nearest(marks.sample * per_tick.numerator, per_tick.denominator)
    positions, is_beat = in_the_whole - round(frames.start * per_frame), classes != ""
    is_to_the_end = frames.stop == samples.all_frames
    # Some databases mark a last beat just past the signal's end.
    end = math.ceil(samples.all_frames * per_frame) + float(per_tick)
    early, late = (int(np.sum(is_beat & side)) for side in (in_the_whole < 0, in_the_whole > end))
    if early > _MOST_STRAY_BEATS or late > (0 if is_to_the_end else _MOST_STRAY_BEATS):
        raise UnusableRecord(
            f"has {early + late} beats outside its signal, so its .{annotator} file does not fit."
            " Set `annotator` for its database, or leave it out"
        )
    is_before_the_end = (positions < len(samples.counts)) | is_to_the_end
    within = np.flatnonzero(is_beat & (positions >= 0) & is_before_the_end)
    if len(within) < _MIN_BEATS:
        raise UnusableRecord(
            f"has {len(within)} beats in its .{annotator} file, fewer than {_MIN_BEATS}."
            " Set `annotator` or `excerpt` for its database, or leave it out"
        )
    changes = np.flatnonzero((symbols == _RHYTHM_CHANGE) & is_before_the_end)
    # Of the rhythm changes before the excerpt starts, only the last still holds.
    changes = changes[max(np.count_nonzero(positions[changes] < 0) - 1, 0) :]
    positions = positions.clip(0, len(samples.counts) - 1)
    kept = within[_first_marks(positions[within], classes[within])]
    rhythms = tuple((int(positions[mark]), _rhythm_in(marks.aux_note[mark])) for mark in changes)
    unknown = set(symbols.tolist()) - set(wfdb.io.annotation.ann_label_table.symbol)
    return Marks(
        positions[kept], classes[kept], symbols[kept].astype("U1"), rhythms, early, unknown
    )


def _rhythm_in(note: str) -> str:
    return note.partition("\0")[0].strip("( ")


def _nearest(numerators: NDArray[np.int64], denominator: int) -> NDArray[np.int64]:
    """Divide and round to the nearest integer, with ties to even, without floating point."""
    nearest, rest = np.divmod(2 * numerators + denominator, 2 * denominator)
    return np.asarray(nearest - ((rest == 0) & (nearest % 2 == 1)))


def _first_marks(beats: NDArray[np.int64], classes: Labels) -> NDArray[np.intp]:
    """Return the first mark of each beat, as some databases mark a beat once for each channel."""
    _, first, group = np.unique(beats, return_index=True, return_inverse=True)
    if (disputed := classes[first][group] != classes).any():
        second = beats[disputed][0] / SAMPLING_RATE
        raise UnusableRecord(f"gives two classes to its beat at {second:.2f} s. Leave it out")
    return first
