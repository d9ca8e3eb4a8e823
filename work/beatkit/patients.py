"""Which records are of one patient. A record whose `patient` is None is a patient of its own."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

__all__ = ["patients_in", "per_patient", "positions_by_patient"]


class _OfAPatient(Protocol):
    @property
    def patient(self) -> str | None: ...


def patients_in(records: Iterable[_OfAPatient]) -> list[str | None]:
    return [record.patient for record in records]


def positions_by_patient(patients: Iterable[str | None]) -> list[list[int]]:
    """Return the positions of each patient's records, in the order of the patients' first ones."""
    groups: dict[str | int, list[int]] = {}
    for position, patient in enumerate(patients):
        groups.setdefault(position if patient is None else patient, []).append(position)
    return list(groups.values())


def per_patient(
    by_record: Sequence[NDArray[np.int64]], patients: Iterable[str | None]
) -> list[NDArray[np.int64]]:
    """Sum counts over each patient's records. Every score and interval is made of these."""
    groups = positions_by_patient(patients)
    return [sum((by_record[each] for each in more), by_record[first]) for first, *more in groups]
