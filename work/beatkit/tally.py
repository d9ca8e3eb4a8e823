"""Counts how answers compare with the reference. Scores, tables and intervals come from the counts.

The judge, the kit, `evaluate` and the audit all use this one tally. Only `beatkit.score` and
`beatkit.score_detections`, which a contestant calls for one score, go straight to the formulas.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from beatcommon.intervals import interval, resample_counts
from beatkit.detections import Answer, Comparison, ConditionRow, compare, condition_rows
from beatkit.patients import per_patient
from beatkit.records import Record
from beatkit.scoring import FORMULAS, Confusion, Formula, Rates, Score, labels_of
from beatkit.statistics import resampled_scores


class Tally:
    """A confusion matrix for each record, and what follows from them.

    Intervals come from a bootstrap over the patients, with a fixed seed. It goes by position, so
    add the records in the order of their names wherever an interval is wanted.
    Where a method takes a `formula`, it replaces the tally's own.
    """

    def __init__(self, formula: Formula) -> None:
        self.formula = formula
        self.by_record: dict[str, Confusion] = {}
        self._patients: dict[str, str | None] = {}
        # Each record has a stack of matrices here, one for each of CONDITIONS.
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

    @classmethod
    def in_order(
        cls, records: Sequence[Record], answers: Sequence[Answer], formula: Formula
    ) -> "Tally":
        """Count one answer for each record. The records need no names, and may repeat."""
        tally = cls(formula)
        for position, (record, answer) in enumerate(zip(records, answers, strict=True)):
            if (compared := compare(record, answer)).labels != labels_of(formula):
                raise ValueError(
                    f"the formula {formula!r} cannot score these answers. Those of detect need"
                    " the formula 'holter', and those of predict need another"
                )
            tally.add(str(position), record.patient, compared)
        return tally

    def add(
        self,
        name: str,
        patient: str | None,
        compared: Comparison,
        conditions: Sequence[str] | None = None,
    ) -> None:
        """Count one record.

        `conditions` names the noise in each of its minutes, such as `clean` or `muscle`. Give
        them for all records or for none.
        """
        self.by_record[name], self._patients[name] = compared.confusion(), patient
        self._resampled.clear()
        if conditions:
            self._by_condition.append(compared.by_condition(conditions))

    def with_counts(self, matrices: Iterable[Confusion]) -> "Tally":
        """Return a tally of the same records, with other matrices and no conditions."""
        return self._of_these(dict(zip(self.by_record, matrices, strict=True)))

    def among(self, names: Collection[str]) -> "Tally":
        """Return a tally of only these records, without their conditions."""
        return self._of_these({n: matrix for n, matrix in self.by_record.items() if n in names})

    def _of_these(self, by_record: dict[str, Confusion]) -> "Tally":
        tally = Tally(self.formula)
        tally.by_record, tally._patients = by_record, {n: self._patients[n] for n in by_record}
        return tally

    @property
    def by_patient(self) -> list[Confusion]:
        return per_patient(list(self.by_record.values()), self._patients.values())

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
        """Return the paired 95% interval of this score minus another on the same records."""
        return self._interval_of(self.resampled(formula) - other.resampled(formula))

    def pooled_interval(self, figure: Callable[[Confusion], float]) -> tuple[float, float] | None:
        """Return the 95% interval of any figure that is worked out from the pooled matrix."""
        by_patient = np.array(self.by_patient)
        pooled_resamples = np.tensordot(resample_counts(len(by_patient)), by_patient, 1)
        return self._interval_of(np.array(list(map(figure, pooled_resamples))))

    def _interval_of(self, resampled: Rates) -> tuple[float, float] | None:
        patients = len(self.by_patient)
        return interval(resampled, patients) if patients > 1 else None

    def conditions(self) -> list[ConditionRow]:
        """Score each condition of noise that has beats. Records without noise have none."""
        if not self._by_condition:
            return []
        return condition_rows(per_patient(self._by_condition, self._patients.values()))
