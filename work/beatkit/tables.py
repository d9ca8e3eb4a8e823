"""A score as text, by record, by class and by term."""

from collections.abc import Iterator, Sequence
from typing import Any

from beatkit.detections import ConditionRow
from beatkit.patients import patients_in, positions_by_patient
from beatkit.records import Record
from beatkit.scoring import (
    CLASSES,
    LABELS,
    NO_BEAT,
    SCORED_CLASSES,
    WEIGHTS,
    Confusion,
    Formula,
    class_rates,
    labels_of,
    patient_f1,
    record_f1,
)
from beatkit.tally import Tally


def score_tables(
    records: Sequence[Record], predictions: Sequence[Any], formula: Formula = "pooled"
) -> str:
    """Return text tables by patient, class and term. `predictions` has each record's answer."""
    tally, patients = Tally.in_order(records, predictions, formula), patients_in(records)
    matrices, result = tally.by_patient, tally.score()
    firsts = [records[first] for first, *_ in positions_by_patient(patients)]
    names = ["patient" if any(patients) else "record", *(str(r.patient or r.name) for r in firsts)]
    rows = _ROWS[formula](matrices)
    width = max(map(len, names))
    lines = [f"{name:<{width}}{row}".rstrip() for name, row in zip(names, rows, strict=True)]
    lines += ["", "class    beats      F1  recall  precision"]
    for c in SCORED_CLASSES[formula]:
        beats = int(tally.pooled[LABELS.index(c)].sum())
        lines.append(
            f"{c:<6}{beats:8}{result.f1[c]:8.3f}{result.recall[c]:8.3f}{result.precision[c]:11.3f}"
        )
    lines += ["", f"{'term':<24} weight   value"]
    for name, value in result.terms.items():
        weight = WEIGHTS[name] if formula == "pooled" else 1 / len(SCORED_CLASSES[formula])
        lines.append(
            f"{name:<24}{'times' if name == 'finding' else f'{weight:.2f}':>7}{value:8.3f}"
        )
    return "\n".join(lines)


def confusion_table(
    records: Sequence[Record], predictions: Sequence[Any], formula: Formula = "pooled"
) -> str:
    """Return the confusion matrix of all records as text, with a row for each reference label."""
    labels = labels_of(formula)
    rows = zip(labels, Tally.in_order(records, predictions, formula).pooled, strict=True)
    lines = ["reference" + "".join(f"{column_title(label):>8}" for label in labels)]
    lines += [f"{row_title(label):<9}" + "".join(f"{n:8}" for n in row) for label, row in rows]
    return "\n".join(lines)


def row_title(reference: str) -> str:
    return "invented" if reference == NO_BEAT else reference


def column_title(answer: str) -> str:
    return "missed" if answer == NO_BEAT else f"as {answer}"


def condition_table(rows: Sequence[ConditionRow]) -> str:
    lines = ["condition         score       S       V finding   beats  missed invented"]
    for row in rows:
        terms = "".join(f"{value:8.3f}" for value in row["terms"].values())
        counts = f"{row['beats']:8}{row['missed']:8}{row['invented']:9}"
        lines.append(f"{row['condition']:<15}{row['score']:8.2f}{terms}{counts}")
    return "\n".join(lines)


def _pooled_rows(matrices: Sequence[Confusion]) -> Iterator[str]:
    yield "  mean F1" + "".join(f"{c + ' F1':>8} (beats)" for c in CLASSES)
    for matrix in matrices:
        yield f"{record_f1(matrix) or 0:9.2f}" + "".join(
            f"{f1:8.2f} {f'({beats})':>7}" if beats else f"{'-':>8}{'':8}"
            for f1, beats in zip(class_rates(matrix)[0], matrix.sum(axis=1), strict=False)
        )


def _patient_rows(matrices: Sequence[Confusion]) -> Iterator[str]:
    yield "".join(f"{c + ' F1':>8} (beats)  weight" for c in SCORED_CLASSES["by_patient"])
    for matrix, f1s, weights in zip(matrices, *patient_f1(matrices), strict=True):
        yield "".join(
            f"{f1:8.2f} {f'({beats})':>7}{weight:8.2f}" if weight else f"{'-':>8}{'':16}"
            for f1, beats, weight in zip(f1s, matrix.sum(axis=1)[1:], weights, strict=False)
        )


def _holter_rows(matrices: Sequence[Confusion]) -> Iterator[str]:
    counts = (f"{matrix[:, -1].sum():8}{matrix[-1].sum():9}" for matrix in matrices)
    return map(str.__add__, _patient_rows(matrices), ["  missed invented", *counts])


_ROWS = {"pooled": _pooled_rows, "by_patient": _patient_rows, "holter": _holter_rows}
