"""Plans the folds: the records that each holds out, and the files of weights that it removes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from beatkit._kit import UsageError
from beatkit._running.launcher import Solution
from beatkit.folds import USUAL_FOLDS, split_into_folds
from beatkit.patients import patients_in, positions_by_patient
from beatkit.records import Record
from beatkit.weights import NOTE_SUFFIX, noted_training


@dataclass(frozen=True)
class Fold:
    number: int
    of: int
    records: list[Record]
    without: tuple[str, ...] = ()
    """The solution's weights that were trained on these records."""
    follows_notes: bool = False
    """Whether `note_training` decided which records these are."""

    @property
    def names(self) -> list[str]:
        return sorted(str(record.name) for record in self.records)

    @property
    def most_eventful(self) -> Record:
        return max(self.records, key=lambda record: np.count_nonzero(record.reference != "N"))


def plan_folds(
    solution: Solution, records: Sequence[Record], count: int | None = None, only: int | None = None
) -> list[Fold]:
    if not (folds := folds_of_the_weights(solution, records)):
        folds = _even_folds(records, count)
    elif count is not None:
        raise UsageError(
            f"the solution's {NOTE_SUFFIX} files decide its folds, so leave out FOLDS="
        )
    if only is not None and not 1 <= only <= len(folds):
        why = f", as the solution's {NOTE_SUFFIX} files decide them" * folds[0].follows_notes
        raise UsageError(f"there is no fold {only}: choose from 1 to {len(folds)}{why}")
    return [fold for fold in folds if only in (None, fold.number)]


def folds_of_the_weights(solution: Solution, records: Sequence[Record]) -> list[Fold]:
    """Group the patients that the same files of weights were trained on into folds.

    A group that every file was trained on is no fold, as no file would be left to score it.
    """
    patients = {record.name: record.patient or record.name for record in records}
    noted = {
        name: {patients.get(record) for record in _trained_on(solution, name)}
        for name in solution.noted_weights
    }
    by_files: dict[tuple[str, ...], list[Record]] = {}
    for record in records:
        files = tuple(name for name in noted if patients[record.name] in noted[name])
        if len(files) < len(noted):
            by_files.setdefault(files, []).append(record)
    # In this order, fold 1 is the one that tests the first file of weights.
    order = sorted(by_files, key=lambda files: [name in files for name in noted])
    return [Fold(n, len(order), by_files[files], files, True) for n, files in enumerate(order, 1)]


def _trained_on(solution: Solution, name: str) -> set[str]:
    try:
        return noted_training(solution.staged / name)
    except ValueError as problem:
        raise UsageError(
            f"{name!r} {problem}. Call beatkit.note_training after each saving of it,"
            f" or remove {name + NOTE_SUFFIX!r}"
        ) from None


def _even_folds(records: Sequence[Record], count: int | None) -> list[Fold]:
    if (patients := len(positions_by_patient(patients_in(records)))) < 2:
        raise UsageError("cross-validation takes two training patients, and this task has one")
    count = min(USUAL_FOLDS, patients) if count is None else count
    try:
        return [Fold(n, count, part) for n, part in enumerate(split_into_folds(records, count), 1)]
    except ValueError as error:
        raise UsageError(str(error)) from None
