"""`make stress`: the points that a solution loses on altered copies of the held-out records."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise, product
from typing import TypedDict

import numpy as np
from scipy.signal import butter, resample_poly, sosfilt

from beatcommon.output import escaped
from beatkit import holter
from beatkit._alterations import excerpt, mixed, with_noise
from beatkit._kit import Settings
from beatkit._running.launcher import Launcher, Solution
from beatkit._validation.held_out import MorePasses, cross_validate
from beatkit._validation.leaks import Standing
from beatkit._validation.plan import Fold
from beatkit._validation.runs import HeldOutRun
from beatkit._validation.summary import wrapped
from beatkit.detections import compare, no_answer
from beatkit.patients import patients_in, per_patient
from beatkit.protocol import SolutionClient, SolutionFailed, SolutionLost
from beatkit.records import SAMPLING_RATE, Record, Signal, load_training
from beatkit.scoring import FORMULAS, Confusion, Formula, patient_formula
from beatkit.tally import Tally

Alteration = Callable[[Record], list[Record]]
"""A function that cuts or changes a record. Its results have all the beats, in order."""

_PIECES = 6
_MIN_BEATS_IN_A_PIECE = 20
_NOISE_SECONDS = 600
# In Hz: baseline wander, electrode motion and muscle, the kinds that the audit has recordings of.
_NOISE_BANDS = ((0.05, 1), (1, 10), (10, 90))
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


@cache
def _noise() -> Signal:
    random, shape = np.random.default_rng(0), (_NOISE_SECONDS * SAMPLING_RATE, 2)
    filters = [butter(2, band, "bandpass", output="sos", fs=SAMPLING_RATE) for band in _NOISE_BANDS]
    kinds = [sosfilt(each, random.standard_normal(shape), axis=0) for each in filters]
    return mixed([kind.astype(np.float32) for kind in kinds])


def _noisy(decibels: int, record: Record) -> list[Record]:
    return [with_noise(record, _noise(), decibels)]


def _corrupted_anew(
    clean: dict[str | None, Record], only: str | None, record: Record
) -> list[Record]:
    return [holter.corrupt(clean[record.name], 0, conditions=[only] if only else None)]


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


def _alterations_for(settings: Settings) -> dict[str, Alteration]:
    if not settings.detects:
        return _IN_EVERY_TASK | {f"noise at {db} dB": partial(_noisy, db) for db in (12, 6, 0)}
    anew = partial(_corrupted_anew, {record.name: record for record in load_training()})
    throughout = {f"{name} throughout": partial(anew, name) for name in holter.CONDITIONS}
    return {**_IN_EVERY_TASK, "another draw of the noise": partial(anew, None), **throughout}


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
    standing: Standing
    caveat: str | None
    conditions: list[ConditionScore]


def stress(
    solution: Solution, folds: Sequence[Fold], settings: Settings, jobs: int | None
) -> tuple[StressReport, HeldOutRun]:
    altered: dict[tuple[str, Record], _Answer] = {}
    conditions = _alterations_for(settings)

    def under_each_condition(launcher: Launcher, fold: Fold, client: SolutionClient) -> None:
        for name, record in product(conditions, fold.records):
            pieces = [replace(p, name=f"{record.name}, {name}") for p in conditions[name](record)]
            altered[name, record] = _answer(client, record, pieces, settings.detects)
            launcher.progress.advance()

    more = MorePasses(len(conditions), under_each_condition)
    run = cross_validate(solution, folds, settings, jobs, more)
    records = [record for fold in folds for record in fold.records]
    plain = "as in make score" if settings.detects else "as recorded"
    unaltered = Tally.of(records, run.answers, settings.formula).by_record.values()
    by_condition: dict[str, list[_Answer]] = {
        plain: [(matrix, None) for matrix in unaltered],
        **{name: [altered[name, record] for record in records] for name in conditions},
    }
    report = StressReport(
        format_version=FORMAT_VERSION,
        formula=settings.formula,
        standing=run.standing,
        caveat=run.caveat,
        conditions=_rows(by_condition, settings.formula, records),
    )
    return report, run


def _rows(
    by_condition: dict[str, list[_Answer]], own: Formula, records: Sequence[Record]
) -> list[ConditionScore]:
    plain, patient = next(iter(by_condition.values())), patient_formula(own)

    def score(answers: list[_Answer], formula: Formula) -> float:
        by_record = [matrix for matrix, _ in answers]
        return FORMULAS[formula](per_patient(by_record, patients_in(records))).score

    return [
        ConditionScore(
            condition=name,
            score=score(answers, own),
            lost=round(score(plain, own) - score(answers, own), 2),
            by_patient=score(answers, patient),
            lost_by_patient=round(score(plain, patient) - score(answers, patient), 2),
            failures=[failure for _, failure in answers if failure],
        )
        for name, answers in by_condition.items()
    ]


def _answer(client: SolutionClient, record: Record, pieces: list[Record], detects: bool) -> _Answer:
    try:
        return np.sum([compare(p, client.answer(p)).confusion() for p in pieces], axis=0), None
    except SolutionLost:
        raise
    except SolutionFailed as failure:
        cause = str(failure).partition("\n")[0]
        missed = compare(record, no_answer(len(record.beats), detects)).confusion()
        return missed, f"record {record.name}: {cause}"


def as_text(report: StressReport) -> str:
    rows, formula = report["conditions"], report["formula"]
    width, both = max(len(row["condition"]) for row in rows), formula == "pooled"
    lines = [f"{'condition':<{width}}   score    lost" + "  by patient    lost" * both]
    for row in rows:
        line = f"{row['condition']:<{width}}{row['score']:8.2f}{row['lost']:8.2f}"
        lines.append(line + f"{row['by_patient']:12.2f}{row['lost_by_patient']:8.2f}" * both)
    if formula != "holter":
        lines += ["", "The noise is synthetic. The audit adds recorded noise, at the same ratios."]
    function = "detect" if formula == "holter" else "predict"
    lines += [
        f"{row['condition']}: {function} failed on {len(row['failures'])} records, whose beats"
        f" count as missed. The first is {escaped(row['failures'][0])}"
        for row in rows
        if row["failures"]
    ]
    if report["caveat"]:
        lines += ["", wrapped(report["caveat"])]
    return "\n".join(lines)
