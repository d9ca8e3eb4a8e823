"""Folds of whole patients. Splitting by beat or by record would put a patient on both sides."""

from collections.abc import Sequence

from beatkit.patients import patients_in, positions_by_patient
from beatkit.records import Record
from beatkit.scoring import CLASSES

USUAL_FOLDS = 5


def split_into_folds(records: Sequence[Record], count: int = USUAL_FOLDS) -> list[list[Record]]:
    """Return the folds of `make score`. Patients who hold most of a rare class are dealt first."""
    patients = [[records[n] for n in own] for own in positions_by_patient(patients_in(records))]
    if not 2 <= count <= len(patients):
        raise ValueError(f"the number of folds must be from 2 to {len(patients)}")

    def beats(among: Sequence[Record], label: str) -> int:
        return sum(int((record.reference == label).sum()) for record in among)

    totals = {label: max(1, beats(records, label)) for label in CLASSES[1:]}

    def rarity(own: list[Record]) -> float:
        return max(beats(own, label) / total for label, total in totals.items())

    ranked = sorted(patients, key=rarity, reverse=True)
    return [[record for own in ranked[start::count] for record in own] for start in range(count)]
