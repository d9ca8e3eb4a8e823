"""Counts how answers compare with the reference. The score and its tables come from the counts."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from beatcommon.intervals import interval
from beatkit.detections import Answer, Comparison, ConditionRow, compare, condition_rows
from beatkit.patients import per_patient
from beatkit.records import Record
from beatkit.scoring import FORMULAS, Confusion, Formula, Rates, Score
from beatkit.statistics import resampled_scores


class Tally:
    """A confusion matrix for each record, and what follows from them.

    Resampling goes by position, so add the records in the order of their names wherever an
    interval is wanted. Where a method takes a `formula`, it replaces the tally's own.
    """

    def __init__(self, formula: Formula) -> None:
        self.formula = formula
        self.by_record: dict[str, Confusion] = {}
        self._patients: list[str | None] = []
        self._by_condition: list[NDArray[np.int64]] = []
        self._resampled: dict[Formula, Rates] = {}

    @classmethod
    def of(
        cls, records: Iterable[Record], answers: Mapping[str, Answer], formula: Formula
    ) -> "Tally":
        """Count the answers, which are given by the records' names."""
        tally = cls(formula)
        for record in records:
            name = str(record.name)
            tally.add(name, record.patient, compare(record, answers[name]), record.conditions)
        return tally

    def add(
        self,
        name: str,
        patient: str | None,
        compared: Comparison,
        conditions: Sequence[str] | None = None,
    ) -> None:
        """Count one record. A record with noise has a condition for each of its minutes."""
        self.by_record[name] = compared.confusion()
        self._patients.append(patient)
        self._resampled.clear()
        if conditions:
            self._by_condition.append(compared.by_condition(conditions))

    @property
    def by_patient(self) -> list[Confusion]:
        return per_patient(list(self.by_record.values()), self._patients)

    @property
    def pooled(self) -> Confusion:
        return np.asarray(np.sum(list(self.by_record.values()), axis=0))

    def score(self, formula: Formula | None = None) -> Score:
        return FORMULAS[formula or self.formula](self.by_patient)

    def resampled(self, formula: Formula | None = None) -> Rates:
        """Return the score in each resample of the patients. Every tally draws the same ones."""
        if (formula := formula or self.formula) not in self._resampled:
            self._resampled[formula] = resampled_scores(self.by_patient, formula)
        return self._resampled[formula]

    def interval(self, formula: Formula | None = None) -> tuple[float, float] | None:
        """Return the score's 95% interval, or None for a single patient."""
        return self._interval_of(self.resampled(formula))

    def lead_over(
        self, other: "Tally", formula: Formula | None = None
    ) -> tuple[float, float] | None:
        """Return the paired 95% interval of this score less another on the same records."""
        return self._interval_of(self.resampled(formula) - other.resampled(formula))

    def _interval_of(self, resampled: Rates) -> tuple[float, float] | None:
        patients = len(self.by_patient)
        return interval(resampled, patients) if patients > 1 else None

    def conditions(self) -> list[ConditionRow]:
        """Return the score within each condition of noise, or [] for records without any."""
        if not self._by_condition:
            return []
        return condition_rows(per_patient(self._by_condition, self._patients))
