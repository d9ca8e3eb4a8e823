"""Notes which records a file of weights was trained on, so that `make score` can be honest.

`make score` then asks about the other records, and takes the file away wherever it would help.
"""

import hashlib
import json
import os
from collections.abc import Collection
from pathlib import Path

from beatcommon.scratch import write_atomically
from beatkit.folds import USUAL_FOLDS, split_into_folds
from beatkit.records import TRAINING_FOLDER, Record, load_training, record_files

NOTE_SUFFIX = ".trained-on.json"
_FORMAT_VERSION = 1


def hold_out(fold: int = 1, folds: int = USUAL_FOLDS) -> tuple[list[Record], list[Record]]:
    """Return the records to train on, and those of one fold, counted from 1, to leave out."""
    if not 1 <= fold <= folds:
        raise ValueError(f"there is no fold {fold}: choose from 1 to {folds}")
    records = load_training()
    held_out = split_into_folds(records, folds)[fold - 1]
    return [record for record in records if record not in held_out], held_out


def note_training(weights: str | os.PathLike[str], records: Collection[Record]) -> None:
    """Write a note beside the file `weights` that names the records which it was trained on.

    Call this each time that you save the weights, and copy the two files together.
    """
    # An iterator that the training has used up would claim that no record was seen.
    if not isinstance(records, Collection):
        raise TypeError("give the records as a list")
    names = [record.name for record in records]
    if unknown := set(names) - {path.stem for path in record_files(TRAINING_FOLDER)}:
        raise ValueError(
            f"no training record has the name {unknown.pop()!r}. Give those that it was made from"
        )
    note = {
        "format_version": _FORMAT_VERSION,
        "sha256": _digest(Path(weights)),
        "records": sorted(set(map(str, names))),
    }
    write_atomically(Path(f"{os.fspath(weights)}{NOTE_SUFFIX}"), json.dumps(note).encode())


def noted_training(weights: Path) -> set[str]:
    """Return the records that a file's note names. A note on another file raises ValueError."""
    try:
        note = json.loads(Path(f"{weights}{NOTE_SUFFIX}").read_bytes())
    except (ValueError, RecursionError):
        note = None
    match note:
        case {"format_version": 1, "sha256": digest, "records": list(names)}:
            if digest != _digest(weights):
                raise ValueError("has changed since its training was noted")
            return set(map(str, names))
    raise ValueError(f"has a damaged {NOTE_SUFFIX} beside it")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
