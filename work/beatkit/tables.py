"""A score as text, by record, by class and by term."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from beatkit.records import Record
from beatkit.scoring import (
    CLASSES,
    FORMULAS,
    LABELS,
    SCORED_CLASSES,
    WEIGHTS,
    Confusion,
    Formula,
    class_rates,
    confusion,
    patient_f1,
    record_f1,
)


def score_tables(
    records: Sequence[Record], predictions: Sequence[ArrayLike], formula: Formula = "pooled"
) -> str:
    """Tables by record, by class and by term. `predictions` has the labels for each record."""
    matrices = _confusions(records, predictions)
    result = FORMULAS[formula](matrices)
    names = ["record", *(str(record.name) for record in records)]
    rows = _pooled_rows(matrices) if formula == "pooled" else _patient_rows(matrices)
    width = max(map(len, names))
    lines = [f"{name:<{width}}{row}".rstrip() for name, row in zip(names, rows, strict=True)]
    lines += ["", "class    beats      F1  recall  precision"]
    for c in SCORED_CLASSES[formula]:
        beats = sum(int(matrix[LABELS.index(c)].sum()) for matrix in matrices)
        lines.append(
            f"{c:<6}{beats:8}{result.f1[c]:8.3f}{result.recall[c]:8.3f}{result.precision[c]:11.3f}"
        )
    lines += ["", f"{'term':<24} weight   value"]
    for name, value in result.terms.items():
        weight = WEIGHTS[name] if formula == "pooled" else 1 / len(result.terms)
        lines.append(f"{name:<24}{weight:7.2f}{value:8.3f}")
    return "\n".join(lines)


def confusion_table(records: Sequence[Record], predictions: Sequence[ArrayLike]) -> str:
    """All records' beats, with a row for each reference label."""
    rows = zip(LABELS, np.sum(_confusions(records, predictions), axis=0), strict=True)
    lines = ["reference" + "".join(f"{'as ' + label:>8}" for label in LABELS)]
    lines += [f"{label:<9}" + "".join(f"{count:8}" for count in row) for label, row in rows]
    return "\n".join(lines)


def _confusions(records: Sequence[Record], predictions: Sequence[ArrayLike]) -> list[Confusion]:
    return [confusion(r.reference, p) for r, p in zip(records, predictions, strict=True)]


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
