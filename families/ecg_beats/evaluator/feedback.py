"""All that a contestant learns from the hidden records."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from beatjudge import Result
from beatkit.detections import Answer, compare, condition_rows
from beatkit.records import Record
from beatkit.scoring import FORMULAS, SCORED_CLASSES, Confusion, Formula, Score, score_holter


class Tally:
    """Keeps each patient's counts alone, so that memory does not grow with the records."""

    def __init__(self, formula: Formula, databases: Mapping[str, str]) -> None:
        """Start an empty tally. In a Holter task, `databases` names each record's database."""
        self._formula, self._databases = formula, databases
        self._confusions: dict[str, Confusion] = {}
        self._by_condition: dict[str, NDArray[np.int64]] = {}
        self._database_of: dict[str, str] = {}

    def add(self, record: Record, answer: Answer) -> None:
        compared = compare(record, answer)
        patient = record.patient or str(record.name)
        self._confusions[patient] = self._confusions.get(patient, 0) + compared.confusion()
        if record.conditions:
            counts = compared.by_condition(record.conditions)
            self._by_condition[patient] = self._by_condition.get(patient, 0) + counts
            self._database_of[patient] = self._databases[str(record.name)]

    def result(self) -> Result:
        score = FORMULAS[self._formula](list(self._confusions.values()))
        summary, metrics = _summary(score, self._formula), _metrics(score, self._formula)
        for kind, scores in self._parts().items():
            summary += f"; by {kind}: " + ", ".join(f"{n} {s:.2f}" for n, s in scores.items())
            metrics |= {f"{kind}_{name}": value for name, value in scores.items()}
        return Result.scored(score.score, summary, metrics)

    def _parts(self) -> dict[str, dict[str, float]]:
        if self._formula != "holter":
            return {}
        by_database: dict[str, list[Confusion]] = {}
        for patient, matrix in self._confusions.items():
            by_database.setdefault(self._database_of[patient], []).append(matrix)
        conditions = condition_rows(list(self._by_condition.values()))
        return {
            "condition": {row["condition"]: row["score"] for row in conditions},
            "database": {n: score_holter(by_database[n]).score for n in sorted(by_database)},
        }


def _metrics(score: Score, formula: Formula) -> dict[str, float]:
    rates = {"recall": score.recall, "precision": score.precision}
    if formula == "pooled":
        rates = {"f1": score.f1} | rates
    by_class = {f"{kind}_{c}": rates[kind][c] for c in SCORED_CLASSES[formula] for kind in rates}
    return {name: round(value, 2) for name, value in (score.terms | by_class).items()}


def _summary(score: Score, formula: Formula) -> str:
    classes = SCORED_CLASSES[formula]
    if formula == "pooled":
        return (
            f"score {score.score:.2f}, macro F1 {score.terms['macro_f1']:.2f},"
            f" minority F1 {score.terms['minority_f1']:.2f}; F1 "
            + ", ".join(f"{c} {score.f1[c]:.2f}" for c in classes)
        )
    parts = [f"score {score.score:.2f}"]
    parts += [
        f"{c} {score.terms[f'score_{c}']:.2f}, recall {score.recall[c]:.2f},"
        f" precision {score.precision[c]:.2f}"
        for c in classes
    ]
    parts += [f"finding {score.terms['finding']:.2f}"] if formula == "holter" else []
    return "; ".join(parts)
