"""The three formulas that turn confusion matrices into a score from 0 to 100.

Each heartbeat has one of five labels. N is normal, and is nine beats in ten. S and V are early
beats from the upper and the lower chambers, F is a fusion of N and V, and Q is any other.

- `pooled` mixes the F1 and the recall of N, S, V and F, over all beats together.
- `by_patient` is the mean F1 of S and V, in which each patient counts about alike.
- `holter` is for a solution that must find the beats too: `by_patient`, times the F1 of that.

`by_record` is a list of confusion matrices. Where a patient has several records, it has one matrix
for all of them, which `per_patient` makes.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from beatkit.patients import per_patient

CLASSES = ("N", "S", "V", "F")
LABELS = (*CLASSES, "Q")
"""The order of a confusion matrix's rows and columns. Q is too rare to be scored."""
_S_AND_V = slice(1, 3)
NO_BEAT = "-"
"""The answer to a missed beat, and the reference of an invented one."""
DETECTION_LABELS = (*LABELS, NO_BEAT)
WEIGHTS = {
    "macro_f1": 0.35,
    "minority_f1": 0.35,
    "minority_recall_geomean": 0.15,
    "record_robustness": 0.15,
}
# This keeps one missed class from erasing the other two in the geometric mean.
RECALL_OFFSET = 0.01
MIN_BEATS_IN_RECORD = 10
WORST_SHARE = 0.25
# By patient, a record has half of the full weight for a class when its beats of that class and
# its answers of that class add up to this number.
HALF_WEIGHT_BEATS = 20

Formula = Literal["pooled", "by_patient", "holter"]
SCORED_CLASSES: dict[Formula, tuple[str, ...]] = {
    "pooled": CLASSES,
    "by_patient": ("S", "V"),
    "holter": ("S", "V"),
}

Confusion = NDArray[np.int64]
Rates = NDArray[np.float64]


@dataclass(frozen=True)
class Score:
    """A score with its parts. `score` is rounded to two decimals; the terms and rates are not."""

    score: float
    terms: dict[str, float]
    f1: dict[str, float]
    recall: dict[str, float]
    precision: dict[str, float]


def score(
    references: Sequence[ArrayLike],
    predictions: Sequence[ArrayLike],
    formula: Formula = "pooled",
    patients: Sequence[str | None] | None = None,
) -> Score:
    """Score predicted against reference labels: one sequence of each for every record.

    Where a patient has several records, `patients` has each record's `patient`.
    """
    patients = [None] * len(references) if patients is None else patients
    rows = zip(references, predictions, patients, strict=True)
    by_record = [confusion(known, given, labels_of(formula)) for known, given, _ in rows]
    return FORMULAS[formula](per_patient(by_record, patients))


def patient_formula(formula: Formula) -> Formula:
    """Return the formula that stands for a task's own wherever each patient must count alike."""
    return "by_patient" if formula == "pooled" else formula


def labels_of(formula: Formula) -> tuple[str, ...]:
    """Return the labels of the rows and columns of a formula's confusion matrices."""
    return DETECTION_LABELS if formula == "holter" else LABELS


def score_confusions(by_record: Sequence[Confusion]) -> Score:
    """Return the pooled score of these records."""
    return score_pooled(np.sum(by_record, axis=0), [record_f1(matrix) for matrix in by_record])


def score_pooled(pooled: Confusion, record_f1s: Sequence[float | None]) -> Score:
    """Return the pooled score, from the matrix of all beats and the mean F1 of each record."""
    f1, recall, precision = class_rates(pooled)
    record_scores = sorted(value for value in record_f1s if value is not None)
    worst = record_scores[: math.ceil(len(record_scores) * WORST_SHARE)]
    # N is the first class, so `[1:]` takes the three rare ones.
    geomean = np.exp(np.log(recall[1:] + RECALL_OFFSET).mean()) - RECALL_OFFSET
    terms = {
        "macro_f1": float(f1.mean()),
        "minority_f1": float(f1[1:].mean()),
        "minority_recall_geomean": float(np.clip(geomean, 0, 1)),
        "record_robustness": float(np.mean(worst)) if worst else 0.0,
    }
    return Score(
        score=round(100 * sum(WEIGHTS[name] * value for name, value in terms.items()), 2),
        terms=terms,
        f1=dict(zip(CLASSES, f1.tolist(), strict=True)),
        recall=dict(zip(CLASSES, recall.tolist(), strict=True)),
        precision=dict(zip(CLASSES, precision.tolist(), strict=True)),
    )


def score_by_patient(by_record: Sequence[Confusion]) -> Score:
    """Score S and V by patient, as the terms `score_S` and `score_V`.

    The rates pool the records.
    """
    by_class = by_patient_terms(by_record, np.ones(len(by_record)))
    classes = SCORED_CLASSES["by_patient"]
    pooled = class_rates(np.sum(by_record, axis=0), len(classes) + 1)
    return Score(
        round(100 * float(by_class.mean()), 2),
        {f"score_{name}": float(value) for name, value in zip(classes, by_class, strict=True)},
        *(dict(zip(classes, rates[1:].tolist(), strict=True)) for rates in pooled),
    )


def by_patient_terms(by_record: Sequence[Confusion], counts: ArrayLike) -> Rates:
    """Return the weighted mean F1 of S and that of V.

    `counts` says how often each record counts. For a bootstrap it has a row for each resample,
    and so has the result.
    """
    f1, weight = patient_f1(by_record)
    total = np.matmul(counts, weight)
    return np.asarray(np.matmul(counts, weight * f1) / np.where(total > 0, total, 1))


def patient_f1(by_record: Sequence[Confusion]) -> tuple[Rates, Rates]:
    """Return each record's F1 and weight for S and V. Reference F and Q beats do not count."""
    scored = np.delete(by_record, [LABELS.index("F"), LABELS.index("Q")], axis=1)
    hits = scored.diagonal(axis1=1, axis2=2)[:, _S_AND_V]
    # These are the beats of a class plus the answers of it, which is the denominator of F1.
    mentions = scored.sum(axis=2)[:, _S_AND_V] + scored.sum(axis=1)[:, _S_AND_V]
    return _ratio(2 * hits, mentions), mentions / (mentions + HALF_WEIGHT_BEATS)


def score_holter(by_record: Sequence[Confusion]) -> Score:
    """Score by patient, times the term `finding`. A missed or an invented beat counts in both."""
    labelling = score_by_patient(by_record)
    finding = float(finding_term(by_record, np.ones(len(by_record))))
    product = 100 * float(np.mean([*labelling.terms.values()])) * finding
    return replace(labelling, score=round(product, 2), terms=labelling.terms | {"finding": finding})


def finding_term(by_record: Sequence[Confusion], counts: ArrayLike) -> Rates:
    """Return the records' mean F1 of finding beats, whatever their class.

    `counts` is as in `by_patient_terms`.
    """
    matrices, beats = np.asarray(by_record), slice(len(LABELS))
    found = matrices[:, beats, beats].sum(axis=(1, 2))
    mentions = matrices[:, beats].sum(axis=(1, 2)) + matrices[:, :, beats].sum(axis=(1, 2))
    f1, has_beats = _ratio(2 * found, mentions), np.minimum(mentions, 1)
    return np.asarray(np.matmul(counts, f1) / np.maximum(np.matmul(counts, has_beats), 1))


FORMULAS: dict[Formula, Callable[[Sequence[Confusion]], Score]] = {
    "pooled": score_confusions,
    "by_patient": score_by_patient,
    "holter": score_holter,
}


def confusion(
    reference: ArrayLike, predicted: ArrayLike, labels: Sequence[str] = LABELS
) -> Confusion:
    """Count the beats, with a row for each reference label and a column for each answer."""
    rows, columns = _positions(reference, labels), _positions(predicted, labels)
    if len(rows) != len(columns):
        raise ValueError(f"{len(columns)} predicted labels for {len(rows)} beats")
    size = len(labels)
    return np.bincount(rows * size + columns, minlength=size * size).reshape(size, size)


def class_rates(matrix: Confusion, classes: int = len(CLASSES)) -> tuple[Rates, Rates, Rates]:
    """Return F1, recall and precision of the first `classes` labels.

    Beats with another reference label are not scored. Invented beats, which only a matrix with a
    row for NO_BEAT has, count against precision.
    """
    scored, invented = matrix[:classes], matrix[len(LABELS) :]
    hits = scored.diagonal()
    present = scored.sum(axis=1)
    claimed = (scored.sum(axis=0) + invented.sum(axis=0))[:classes]
    return _ratio(2 * hits, present + claimed), _ratio(hits, present), _ratio(hits, claimed)


def record_f1(matrix: Confusion) -> float | None:
    """Return the mean F1 of the classes that a record has enough of, or None if it has none."""
    common = matrix[: len(CLASSES)].sum(axis=1) >= MIN_BEATS_IN_RECORD
    return float(class_rates(matrix)[0][common].mean()) if common.any() else None


def _positions(labels: ArrayLike, known: Sequence[str]) -> NDArray[np.intp]:
    matches = np.asarray(labels, dtype=str)[:, None] == np.array(known)
    if not matches.any(axis=1).all():
        raise ValueError(f"labels must be among {', '.join(known)}")
    return np.asarray(matches.argmax(axis=1))


def _ratio(part: Confusion, whole: Confusion) -> Rates:
    return np.asarray(part / np.maximum(whole, 1))
