"""What `make score` says of a run: as JSON, and as text made from that."""

import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NotRequired, TypedDict

import numpy as np

from beatcommon.intervals import interval
from beatkit._validation.history import Saved
from beatkit._validation.leaks import Standing
from beatkit._validation.runs import HeldOutRun
from beatkit.detections import ConditionRow, compare, condition_rows
from beatkit.patients import patients_in, per_patient
from beatkit.records import Record
from beatkit.scoring import FORMULAS, Confusion, Formula, Rates, labels_of, patient_formula
from beatkit.statistics import resampled_scores
from beatkit.tables import condition_table, confusion_table, score_tables

FORMAT_VERSION = 1
TITLES: dict[Standing, str] = {
    "cross-validated": "Cross-validated score",
    "held-out": "Held-out score",
    "unproven": "Score over the folds",
    "training": "Score on training records",
}
_TEXT_WIDTH = 96
_FEW_BEATS = 50

Interval = tuple[float, float] | None


class Estimate(TypedDict):
    score: float
    interval: Interval


class Change(TypedDict):
    previous_number: int
    previous_solution: str
    previous_score: float
    previous_standing: Standing
    previous_fold_count: int
    points: float
    interval: Interval


class Summary(TypedDict):
    format_version: int
    number: int
    """The solution's, in `make history`."""
    solution: str
    formula: Formula
    score: float
    interval: Interval
    standing: Standing
    caveat: str | None
    by_patient: Estimate
    change: Change | None
    terms: dict[str, float]
    f1: dict[str, float]
    recall: dict[str, float]
    precision: dict[str, float]
    labels: list[str]
    confusion: list[list[int]]
    confusion_by_record: dict[str, list[list[int]]]
    fold_count: int
    folds: list[dict[str, Any]]
    seconds: float
    conditions: NotRequired[list[ConditionRow]]


def confusions_of(run: HeldOutRun, records: Sequence[Record]) -> list[Confusion]:
    return [compare(record, run.answers[str(record.name)]).confusion() for record in records]


def summarise(
    saved: Saved, records: Sequence[Record], formula: Formula, baseline: Saved | None
) -> Summary:
    run = saved.run
    by_record, patients = confusions_of(run, records), patients_in(records)
    matrices = per_patient(by_record, patients)
    result, resampled = FORMULAS[formula](matrices), resampled_scores(matrices, formula)
    change = None
    if baseline:
        previous = baseline.run
        earlier = per_patient(confusions_of(previous, records), patients)
        before = FORMULAS[formula](earlier).score
        change = Change(
            previous_number=baseline.number,
            previous_solution=previous.solution,
            previous_score=before,
            previous_standing=previous.standing,
            previous_fold_count=previous.fold_count,
            points=round(result.score - before, 2),
            interval=_interval(resampled - resampled_scores(earlier, formula), len(matrices)),
        )
    summary = Summary(
        format_version=FORMAT_VERSION,
        number=saved.number,
        solution=run.solution,
        formula=formula,
        score=result.score,
        interval=_interval(resampled, len(matrices)),
        standing=run.standing,
        caveat=run.caveat,
        by_patient=Estimate(
            score=FORMULAS[patient_formula(formula)](matrices).score,
            interval=_interval(resampled_scores(matrices, patient_formula(formula)), len(matrices)),
        ),
        change=change,
        terms=result.terms,
        f1=result.f1,
        recall=result.recall,
        precision=result.precision,
        labels=list(labels_of(formula)),
        confusion=np.sum(matrices, axis=0).tolist(),
        confusion_by_record={
            str(record.name): matrix.tolist()
            for record, matrix in zip(records, by_record, strict=True)
        },
        fold_count=run.fold_count,
        folds=[asdict(fold) for fold in run.folds],
        seconds=run.seconds,
    )
    if formula == "holter":
        by_condition = [
            compare(r, run.answers[str(r.name)]).by_condition(r.conditions or ()) for r in records
        ]
        summary["conditions"] = condition_rows(per_patient(by_condition, patients))
    return summary


def _interval(resampled: Rates, patients: int) -> Interval:
    return interval(resampled, patients) if patients > 1 else None


def as_text(summary: Summary, run: HeldOutRun, records: Sequence[Record]) -> str:
    predictions = [run.answers[str(record.name)] for record in records]
    parts = [
        score_tables(records, predictions, summary["formula"]),
        confusion_table(records, predictions, summary["formula"]),
        *([condition_table(summary["conditions"])] if "conditions" in summary else []),
        _timings(run),
        "\n".join(_scores(summary)),
    ]
    if summary["caveat"]:
        parts.append(wrapped(summary["caveat"]))
    return "\n\n".join(parts)


def wrapped(text: str) -> str:
    return textwrap.fill(text, _TEXT_WIDTH, break_long_words=False, break_on_hyphens=False)


def with_interval(ends: Interval, sign: str = "") -> str:
    return f"95% interval {ends[0]:{sign}.1f} to {ends[1]:{sign}.1f}" if ends else "no interval"


def _timings(run: HeldOutRun) -> str:
    lines = ["fold  import and fit   predict  held out"]
    lines += [
        f"{fold.number:<4}{fold.fit_seconds:14.1f} s{fold.predict_seconds:8.1f} s"
        f"  {' '.join(fold.records)}"
        for fold in run.folds
    ]
    return "\n".join([*lines, f"all {run.seconds:14.1f} s"])


def scope_of(summary: Summary) -> str:
    count, folds = summary["fold_count"], summary["folds"]
    scope = f"{count} folds" if len(folds) == count else f"fold {folds[0]['number']} of {count}"
    if summary["standing"] == "held-out":
        return f"{len(summary['confusion_by_record'])} records, by weights that never saw them"
    return f"{scope} of whole records"


def _scores(summary: Summary) -> list[str]:
    lines = [
        f"{TITLES[summary['standing']]}: {summary['score']:.2f}"
        f" ({scope_of(summary)}; {with_interval(summary['interval'])})"
    ]
    if summary["formula"] == "pooled":
        patient = summary["by_patient"]
        lines.append(f"By patient: {patient['score']:.2f} ({with_interval(patient['interval'])})")
    lines.append(change_in_words(summary))
    for label, row in zip(summary["labels"], summary["confusion"], strict=True):
        if _is_partial(summary) and label in "SV" and sum(row) < _FEW_BEATS:
            lines.append(f"These records have too few {label} beats ({sum(row)}) to tell much.")
    return lines


def _is_partial(summary: Summary) -> bool:
    """Whether it may be of only some of the training records."""
    return summary["standing"] == "held-out" or len(summary["folds"]) < summary["fold_count"]


def change_in_words(summary: Summary) -> str:
    if not (change := summary["change"]):
        return f"This is solution {summary['number']}. No other has been scored on these records."
    before = f"{change['previous_score']:.2f}"
    if change["previous_solution"] != summary["solution"]:
        before += f" for {change['previous_solution']!r}"
    if change["previous_fold_count"] != summary["fold_count"]:
        before += f" in {change['previous_fold_count']} folds"
    if change["previous_standing"] == "training":
        before += " on training records"
    if _is_partial(summary):
        before += ", counting only these records"
    pair = f"Solution {summary['number']} against solution {change['previous_number']} ({before})"
    if (ends := change["interval"]) == (0, 0):
        return f"{pair}: no change"
    doubt = ", which reaches 0, so it may be chance" if ends and ends[0] <= 0 <= ends[1] else ""
    width = f"{'paired ' * bool(ends)}{with_interval(ends, '+')}{doubt}"
    return f"{pair}: {change['points']:+.2f} ({width})"
