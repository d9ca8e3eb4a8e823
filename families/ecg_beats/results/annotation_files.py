"""Reads answers from a folder of WFDB annotation files, such as `100.test`, made by any program."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
import wfdb

from beatforge.plugin import UserError
from beatkit.detections import Detections, match_beats
from beatkit.records import SAMPLING_RATE

from ..records.roles import CLASS_OF_A_SYMBOL
from ..records.wfdb_marks import is_whole
from .answers import StoredRecord

MAX_FILE_BYTES = 4_000_000
# A record's other files may end in two zero bytes too, as annotation files do.
_OTHER_EXTENSIONS = {"dat", "edf", "mat", "npy", "npz", "zip"}
# wfdb loops for ever on a first note that starts with ## and is none of its own.
_FOREIGN_DEFINITION = re.compile(
    rb"(?s)\xfc## (?!time resolution: \d|annotation type definitions|end of definitions)"
    rb"|\xfc## time resolution.*\xfc## time resolution"
)
_NAMES_SHOWN = 8
_MARGIN = 2 * SAMPLING_RATE

FilesByRecord = dict[str, Path]


def annotators_in(folder: Path, records: Sequence[StoredRecord]) -> dict[str, FilesByRecord]:
    """Find the annotation files of these records. Their extension is the annotator's name."""
    names = {record.name.lower(): record.name for record in records}
    found: dict[str, FilesByRecord] = {}
    for path in sorted(folder.iterdir()):
        extension = path.suffix[1:].lower()
        is_of_a_record = path.stem.lower() in names and re.fullmatch(r"\w+", extension)
        if is_of_a_record and extension not in _OTHER_EXTENSIONS and path.is_file():
            found.setdefault(extension, {})[names[path.stem.lower()]] = path
    return {
        name: files
        for name, files in sorted(found.items())
        if any(map(_is_annotations, files.values()))
    }


def _is_annotations(path: Path) -> bool:
    return path.stat().st_size > MAX_FILE_BYTES or is_whole(path.read_bytes())


def chosen_annotator(
    folder: Path, records: Sequence[StoredRecord], wanted: str | None, reference: Collection[str]
) -> tuple[str, FilesByRecord]:
    """Return the annotator that is meant, and its file for every record.

    `reference` has the annotators of the task's own labels.
    """
    found = annotators_in(folder, records)
    name = wanted.lower().lstrip(".") if wanted else next(iter(found), "test")
    example = f"{min(record.name for record in records)}.{name}"
    if name not in found:
        others = f" It has those of {', '.join(found)}." if found else ""
        lacks = "no" if wanted else "neither a predict.py nor a"
        raise UserError(
            f"{folder} holds {lacks} whole WFDB annotation file of a hidden record, such as"
            f" {example}.{others}"
        )
    if len(found) > 1 and not wanted:
        raise UserError(
            f"{folder} holds the files of several annotators: {', '.join(found)}."
            " Choose one with --annotator."
        )
    if name in reference and not wanted:
        raise UserError(
            f"{folder} holds only .{name} files, as the database's own labels are named. If these"
            f" are your answers, add --annotator {name}."
        )
    if missing := sorted(record.name for record in records if record.name not in found[name]):
        files = ", ".join(f"{record}.{name}" for record in missing[:_NAMES_SHOWN])
        more = f" and {len(missing) - _NAMES_SHOWN} more" * (len(missing) > _NAMES_SHOWN)
        raise UserError(f"{folder} lacks {files}{more}. Each hidden record needs its file.")
    return name, found[name]


def read_answers(
    files: FilesByRecord, records: Sequence[StoredRecord], database_of: Mapping[str, str]
) -> list[Detections]:
    """Return the beats in each record's file, at 360 Hz and with our classes."""
    read = [(record, _read(files[record.name], record.size.samples)) for record in records]
    if not any(len(beats.samples) for _, beats in read):
        raise UserError(
            f"{min(files.values())} and its like hold no beat. Give each beat one of WFDB's"
            " symbols, such as N, S, V, F or Q, and not a number."
        )
    for database in dict.fromkeys(database_of[record.name] for record in records):
        _require_our_rate([pair for pair in read if database_of[pair[0].name] == database], files)
    return [beats for _, beats in read]


def _read(path: Path, length: int) -> Detections:
    _require_readable(path)
    try:
        marks = wfdb.rdann(str(path.absolute().with_suffix("")), path.suffix[1:])
    # wfdb raises whatever it happens to.
    except Exception as error:
        raise UserError(
            f"wfdb cannot read {path} ({type(error).__name__}: {error}). Write it again."
        ) from None
    symbols = list(map(str, marks.symbol))
    if unknown := set(symbols) - set(wfdb.io.annotation.ann_label_table.symbol):
        raise UserError(
            f"{path} has the symbol {min(unknown)!r}, which is not WFDB's, so it may or may not be"
            " a beat. Use WFDB's symbols, such as N, S, V, F and Q."
        )
    labels = np.array([CLASS_OF_A_SYMBOL.get(symbol, "") for symbol in symbols], str)
    rate = marks.fs or SAMPLING_RATE
    samples = np.rint(marks.sample * SAMPLING_RATE / rate).astype(np.int64)[labels != ""]
    if len(outside := samples[(samples < -_MARGIN) | (samples >= length + _MARGIN)]):
        raise UserError(
            f"{path} has beats outside the record ({len(outside):,}), which lasts"
            f" {length / SAMPLING_RATE:,.1f} s, if its samples are at {rate:g} Hz. Count from the"
            " start of the task's record, and state any other rate in the file."
        )
    order = np.argsort(samples, kind="stable")
    return Detections(samples[order], labels[labels != ""][order])


def _require_readable(path: Path) -> None:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UserError(
            f"{path} is larger than {MAX_FILE_BYTES // 1_000_000} MB, which is more than a week of"
            " beats takes. Check that it is an annotation file."
        )
    if not is_whole(data := path.read_bytes()):
        raise UserError(f"{path} is cut short, or is no WFDB annotation file. Write it again.")
    if _FOREIGN_DEFINITION.search(data):
        raise UserError(
            f"{path} has a note that starts with ##, which wfdb cannot read. Remove it."
        )


def _require_our_rate(
    answers: Sequence[tuple[StoredRecord, Detections]], files: FilesByRecord
) -> None:
    """Refuse one database's files if they seem to count at a lower rate, such as svdb's 128 Hz.

    Their beats then end early, and by chance alone about a third lie near a reference beat.
    """
    answered = [(record, beats.samples) for record, beats in answers if len(beats.samples)]
    matched = sum(np.count_nonzero(match_beats(r.beats, samples) >= 0) for r, samples in answered)
    share = max((samples[-1] / record.beats[-1] for record, samples in answered), default=1)
    if share < 0.9 and 2 * matched < sum(len(samples) for _, samples in answered):
        raise UserError(
            f"the beats in {min(files[r.name] for r, _ in answered)} and its like end after"
            f" {share:.0%} of their records, and most are far from any real beat. They may count at"
            " another rate: state it, as wfdb.wrann(..., fs=) does, or with a header beside them."
        )
