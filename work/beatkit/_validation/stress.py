"""`make stress`: the points that a solution loses on altered copies of the held-out records."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise, product
from typing import TypedDict

import numpy as np
from scipy.signal import resample_poly

from beatcommon.output import escaped
from beatkit._alterations import Alteration, excerpt
from beatkit._jobs import TaskJob
from beatkit._kit import Settings
from beatkit._running.launcher import Launcher, Solution
from beatkit._validation.held_out import MorePasses, cross_validate
from beatkit._validation.leaks import ScoreValidity
from beatkit._validation.plan import Fold
from beatkit._validation.runs import HeldOutRun
from beatkit._validation.summary import wrapped
from beatkit.detections import compare
from beatkit.protocol import SolutionClient, SolutionFailed, SolutionLost
from beatkit.records import Record
from beatkit.scoring import Confusion, Formula, patient_formula
from beatkit.tally import Tally

_PIECES = 6
_MIN_BEATS_IN_A_PIECE = 20
FORMAT_VERSION = 1
_Answer = tuple[Confusion, str | None]


def _with_gains(gains: tuple[float, float], record: Record) -> list[Record]:
    return [replace(record, signal=record.signal * np.array(gains, np.float32))]


def _in_pieces(record: Record) -> list[Record]:
    count = max(1, min(_PIECES, len(record.beats) // _MIN_BEATS_IN_A_PIECE))
    firsts = np.arange(1, count) * len(record.beats) // count
    cuts = (record.beats[firsts - 1] + record.beats[firsts] + 1) // 2
    return [excerpt(record, *ends) for ends in pairwise([0, *cuts, len(record.signal)])]


def _stretched(percent: int, record: Record) -> list[Record]:
    signal = resample_poly(record.signal, percent, 100, padtype="edge")
    beats = np.minimum(np.rint(record.beats * percent / 100).astype(np.int64), len(signal) - 1)
    return [replace(record, signal=signal, beats=beats)]


def _sampled_at(rate: int, record: Record) -> list[Record]:
    coarse = resample_poly(record.signal, rate, record.fs, padtype="edge")
    signal = resample_poly(coarse, record.fs, rate, padtype="edge")
    return [replace(record, signal=signal[: len(record.signal)])]


def _swapped(record: Record) -> list[Record]:
    return [replace(record, signal=record.signal[:, ::-1], leads=record.leads[::-1])]


def _swapped_unannounced(record: Record) -> list[Record]:
    return [replace(record, signal=record.signal[:, ::-1])]


_IN_EVERY_TASK: dict[str, Alteration] = {
    "gain halved": partial(_with_gains, (0.5, 0.5)),
    "gain doubled": partial(_with_gains, (2, 2)),
    "gains of 0.7 and 1.4": partial(_with_gains, (0.7, 1.4)),
    f"cut into {_PIECES} short records": _in_pieces,
    "stretched by 3%": partial(_stretched, 103),
    "sampled at 128 Hz": partial(_sampled_at, 128),
    "leads swapped": _swapped,
    "leads swapped, not their names": _swapped_unannounced,
}


class ConditionScore(TypedDict):
    condition: str
    score: float
    lost: float
    by_patient: float
    lost_by_patient: float
    failures: list[str]


class StressReport(TypedDict):
    format_version: int
    formula: Formula
    standing: ScoreValidity
    caveat: str | None
    conditions: list[ConditionScore]


def stress(
    solution: Solution, folds: Sequence[Fold], settings: Settings, jobs: int | None
) -> tuple[StressReport, HeldOutRun]:
    altered: dict[tuple[str, Record], _Answer] = {}
    conditions = _IN_EVERY_TASK | settings.task_job.stress_cases()

    def under_each_condition(launcher: Launcher, fold: Fold, client: SolutionClient) -> None:
        for name, record in product(conditions, fold.records):
            pieces = [replace(p, name=f"{record.name}, {name}") for p in conditions[name](record)]
            altered[name, record] = _answer(client, record, pieces, settings.task_job)
            launcher.progress.advance()

    more = MorePasses(len(conditions), under_each_condition)
    run = cross_validate(solution, folds, settings, jobs, more)
    records = [record for fold in folds for record in fold.records]
    unaltered = Tally.of(records, run.answers, settings.formula)
    rows = [_row(settings.task_job.unaltered_title, unaltered, unaltered, [])]
    for name in conditions:
        matrices, failures = zip(*(altered[name, record] for record in records), strict=True)
        tally = unaltered.with_counts(matrices)
        rows.append(_row(name, tally, unaltered, list(filter(None, failures))))
    report = StressReport(
        format_version=FORMAT_VERSION,
        formula=settings.formula,
        standing=run.standing,
        caveat=run.caveat,
        conditions=rows,
    )
    return report, run


def _row(name: str, altered: Tally, unaltered: Tally, failures: list[str]) -> ConditionScore:
    formula = patient_formula(altered.formula)
    score, by_patient = altered.score().score, altered.score(formula).score
    return ConditionScore(
        condition=name,
        score=score,
        lost=round(unaltered.score().score - score, 2),
        by_patient=by_patient,
        lost_by_patient=round(unaltered.score(formula).score - by_patient, 2),
        failures=failures,
    )


def _answer(client: SolutionClient, record: Record, pieces: list[Record], job: TaskJob) -> _Answer:
    try:
        return np.sum([compare(p, client.answer(p)).confusion() for p in pieces], axis=0), None
    except SolutionLost:
        raise
    except SolutionFailed as failure:
        cause = str(failure).partition("\n")[0]
        missed = compare(record, job.no_answer(len(record.beats))).confusion()
        return missed, f"record {record.name}: {cause}"


def as_text(report: StressReport, job: TaskJob) -> str:
    rows, formula = report["conditions"], report["formula"]
    width, both = max(len(row["condition"]) for row in rows), formula == "pooled"
    lines = [f"{'condition':<{width}}   score    lost" + "  by patient    lost" * both]
    for row in rows:
        line = f"{row['condition']:<{width}}{row['score']:8.2f}{row['lost']:8.2f}"
        lines.append(line + f"{row['by_patient']:12.2f}{row['lost_by_patient']:8.2f}" * both)
    if not job.adds_noise:
        lines += ["", "The noise is synthetic. The audit adds recorded noise, at the same ratios."]
    lines += [
        f"{row['condition']}: {job.function} failed on {len(row['failures'])} records, whose beats"
        f" count as missed. The first is {escaped(row['failures'][0])}"
        for row in rows
        if row["failures"]
    ]
    if report["caveat"]:
        lines += ["", wrapped(report["caveat"])]
    return "\n".join(lines)
