"""Summarises a run for `make score`, as JSON and as text."""

import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NotRequired, TypedDict

from beatkit._validation.history import Saved, ScoredInOtherFolds
from beatkit._validation.leaks import ScoreValidity
from beatkit._validation.runs import HeldOutRun
from beatkit.detections import ConditionRow
from beatkit.records import Record
from beatkit.scoring import Formula, labels_of, patient_formula
from beatkit.tables import condition_table, confusion_table, score_tables
from beatkit.tally import Tally

FORMAT_VERSION = 1
TITLES: dict[ScoreValidity, str] = {
    "cross-validated": "Cross-validated score",
    "held-out": "Held-out score",
    "unproven": "Score over the folds",
    "training": "Score on training records",
}
_TEXT_WIDTH = 96
_FEW_BEATS = 50
_NO_WAY_TO_COMPARE = "Train both without the same records, as beatkit.hold_out() gives them."

Interval = tuple[float, float] | None


class Estimate(TypedDict):
    score: float
    interval: Interval


class Difference(TypedDict):
    points: float
    interval: Interval


class Change(TypedDict):
    previous_number: int
    previous_solution: str
    previous_score: float
    previous_standing: ScoreValidity
    previous_fold_count: int
    points: float
    interval: Interval
    by_patient: Difference


class OtherFolds(TypedDict):
    previous_number: int
    command: str | None


class Summary(TypedDict):
    format_version: int
    number: int
    """The solution's number in `make history`."""
    solution: str
    formula: Formula
    score: float
    interval: Interval
    standing: ScoreValidity
    caveat: str | None
    by_patient: Estimate
    change: Change | None
    in_other_folds: OtherFolds | None
    """The solution to compare with, if there is no `change` because its folds were different."""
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


def summarise(
    saved: Saved,
    records: Sequence[Record],
    formula: Formula,
    baseline: Saved | ScoredInOtherFolds | None,
) -> Summary:
    run = saved.run
    tally, by_patient = Tally.of(records, run.answers, formula), patient_formula(formula)
    result = tally.score()
    summary = Summary(
        format_version=FORMAT_VERSION,
        number=saved.number,
        solution=run.solution,
        formula=formula,
        score=result.score,
        interval=tally.interval(),
        standing=run.standing,
        caveat=run.caveat,
        by_patient=Estimate(
            score=tally.score(by_patient).score, interval=tally.interval(by_patient)
        ),
        change=_change(tally, baseline, records) if isinstance(baseline, Saved) else None,
        in_other_folds=OtherFolds(previous_number=baseline.number, command=baseline.command)
        if isinstance(baseline, ScoredInOtherFolds)
        else None,
        terms=result.terms,
        f1=result.f1,
        recall=result.recall,
        precision=result.precision,
        labels=list(labels_of(formula)),
        confusion=tally.pooled.tolist(),
        confusion_by_record={name: matrix.tolist() for name, matrix in tally.by_record.items()},
        fold_count=run.fold_count,
        folds=[asdict(fold) for fold in run.folds],
        seconds=run.seconds,
    )
    if conditions := tally.conditions():
        summary["conditions"] = conditions
    return summary


def _change(tally: Tally, baseline: Saved, records: Sequence[Record]) -> Change:
    earlier = Tally.of(records, baseline.run.answers, tally.formula)

    def difference(formula: Formula) -> Difference:
        points = round(tally.score(formula).score - earlier.score(formula).score, 2)
        return Difference(points=points, interval=tally.lead_over(earlier, formula))

    return Change(
        previous_number=baseline.number,
        previous_solution=baseline.run.solution,
        previous_score=earlier.score().score,
        previous_standing=baseline.run.standing,
        previous_fold_count=baseline.run.fold_count,
        **difference(tally.formula),
        by_patient=difference(patient_formula(tally.formula)),
    )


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
    lines += filter(None, (change_in_words(summary), change_by_patient_in_words(summary)))
    for label, row in zip(summary["labels"], summary["confusion"], strict=True):
        if _is_partial(summary) and label in "SV" and sum(row) < _FEW_BEATS:
            lines.append(f"These records have too few {label} beats ({sum(row)}) to tell much.")
    return lines


def _is_partial(summary: Summary) -> bool:
    """Whether the score may cover only some of the training records."""
    return summary["standing"] == "held-out" or len(summary["folds"]) < summary["fold_count"]


def change_in_words(summary: Summary) -> str:
    if other := summary["in_other_folds"]:
        cure = f"To compare them: {other['command']}" if other["command"] else _NO_WAY_TO_COMPARE
        return (
            f"This is solution {summary['number']}. Solution {other['previous_number']} was scored"
            f" in other folds, so the two scores do not compare. {cure}"
        )
    if not (change := summary["change"]):
        return f"This is solution {summary['number']}. No other has been scored on these records."
    before = f"{change['previous_score']:.2f}"
    if change["previous_solution"] != summary["solution"]:
        before += f" for {change['previous_solution']!r}"
    if change["previous_standing"] == "training":
        before += " on training records"
    if _is_partial(summary):
        before += ", counting only these records"
    pair = f"Solution {summary['number']} against solution {change['previous_number']} ({before})"
    return f"{pair}: {_in_words(change)}"


def change_by_patient_in_words(summary: Summary) -> str:
    """Return the change in the score that runs are ranked by, if that is not the task's own."""
    if summary["formula"] != "pooled" or not (change := summary["change"]):
        return ""
    return f"The change by patient: {_in_words(change['by_patient'])}"


def _in_words(difference: Difference) -> str:
    if (ends := difference["interval"]) == (0, 0):
        return "no change"
    doubt = ", which reaches 0, so it may be chance" if ends and ends[0] <= 0 <= ends[1] else ""
    return (
        f"{difference['points']:+.2f} ({'paired ' * bool(ends)}{with_interval(ends, '+')}{doubt})"
    )
