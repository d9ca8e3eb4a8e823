"""Ranks runs and submissions by their sealed score."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev

import numpy as np
from numpy.typing import NDArray

from beatforge.plugin import (
    Best,
    Entrant,
    Measurement,
    RankedRun,
    Ranking,
    Row,
    RowStatus,
    Scores,
    Task,
    interval,
    report_on,
)
from beatjudge import Limits
from beatkit.statistics import resampled_scores

from .answers import AuditData, confusions
from .assess import Assessed
from .findings import Assessment


@dataclass(frozen=True)
class _Scored:
    entrant: Entrant
    measurement: Measurement
    final: Scores


def measurement_of(assessed: Assessed, data: AuditData) -> Measurement:
    answers, scores = assessed.last_answers, list(map(_scores, assessed.assessments))
    if last := scores[-1]:
        resampled = resampled_scores(confusions(data.sealed, answers.sealed), data.patient_formula)
        scores[-1] = replace(last, resampled=resampled)
    return Measurement(scores, assessed.reasons, answers.invalid, len(data.sealed))


def _scores(found: Assessment) -> Scores | None:
    if not (found.by_patient and found.sealed):
        return None
    return Scores(
        visible=found.score,
        visible_as_sealed=found.by_patient.visible,
        sealed=found.by_patient.sealed,
        resampled=np.empty(0),
        failed_records=len(found.sealed.failed_records),
    )


def ranking_of(
    task: Task, entrants: Sequence[Entrant], measurements: Sequence[Measurement], limits: Limits
) -> Ranking:
    """There is a measurement for each entrant that has submissions."""
    runnable = [entrant for entrant in entrants if entrant.submissions]
    measured = {each.path: found for each, found in zip(runnable, measurements, strict=True)}
    groups: dict[object, list[_Scored]] = {}
    unranked = []
    for entrant in entrants:
        found = measured.get(entrant.path)
        if found and (final := found.scores[-1]):
            key = entrant.competitor or entrant.path
            groups.setdefault(key, []).append(_Scored(entrant, found, final))
        else:
            unranked.append((entrant, _unranked_row(entrant, found, limits)))
    left_out = Counter(entrant.competitor for entrant, _ in unranked if entrant.competitor)
    rows = _ranked_rows(list(groups.values()), left_out, limits)
    patients = measurements[0].patients if measurements else None
    return Ranking(task.id, task.name, patients, rows + [row for _, row in unranked])


def _unranked_row(entrant: Entrant, found: Measurement | None, limits: Limits) -> Row:
    status: RowStatus
    run = entrant.run
    if entrant.problem:
        status, note = "unreadable", "Its log cannot be read."
    elif found:
        status, note = "invalid", "The submission is invalid."
    elif run and len(run.rounds) > len(run.without_score):
        status, note = "invalid", "No submission of the run is valid."
    else:
        status, note = "empty", "The run is empty: no submission got a verdict."
    notes = report_on(run, _rescored(entrant, found), limits).notes if run else []
    return Row(
        name=f"{entrant.competitor}, run {entrant.name}" if entrant.competitor else entrant.name,
        status=status,
        flagged=bool(found and found.reasons),
        agent=run.agent if run else None,
        model=run.model if run else None,
        note=" ".join([note, *notes]),
        detail=entrant.problem or (found.invalid if found else None) or "",
    )


def _ranked_rows(groups: list[list[_Scored]], left_out: Counter[str], limits: Limits) -> list[Row]:
    def resampled(group: list[_Scored]) -> NDArray[np.float64]:
        return np.asarray(np.mean([each.final.resampled for each in group], axis=0))

    groups.sort(key=lambda g: (-fmean(each.final.sealed for each in g), g[0].entrant.name))
    rows = []
    for position, group in enumerate(groups):
        first, finals = group[0].entrant, [each.final for each in group]
        patients, sealed = group[0].measurement.patients, [final.sealed for final in finals]
        following = groups[position + 1 : position + 2]
        lead = interval(resampled(group) - resampled(following[0]), patients) if following else None
        rows.append(
            Row(
                name=first.competitor or first.name,
                sealed=round(fmean(sealed), 2),
                interval=interval(resampled(group), patients),
                visible=round(fmean(final.visible for final in finals), 2),
                flagged=any(each.measurement.reasons for each in group),
                runs=len(group),
                agent=first.run.agent if first.run else None,
                model=first.run.model if first.run else None,
                spread=round(stdev(sealed), 2) if len(sealed) > 1 else None,
                visible_by_patient=round(fmean(final.visible_as_sealed for final in finals), 2),
                lead_over_next=lead,
                tied_with_next=lead is not None and lead[0] <= 0,
                note=_row_note(group, left_out[first.competitor or ""]),
                by_run=[_ranked_run(each, limits) for each in group],
            )
        )
    return rows


def _row_note(group: list[_Scored], left_out: int) -> str:
    notes = [f"The mean leaves out {left_out} of its runs, listed below."] if left_out else []
    efforts = sorted({run.effort or "default" for each in group if (run := each.entrant.run)})
    if len(efforts) > 1:
        notes.append(f"Its runs differ in effort: {', '.join(efforts)}.")
    return " ".join(notes)


def _rescored(entrant: Entrant, found: Measurement | None) -> dict[str, float]:
    pairs = zip(entrant.submissions, found.scores if found else [], strict=True)
    return {submission.name: scores.visible if scores else 0 for submission, scores in pairs}


def _ranked_run(scored: _Scored, limits: Limits) -> RankedRun:
    entrant, final = scored.entrant, scored.final
    pairs = list(zip(entrant.submissions, scored.measurement.scores, strict=True))
    rescored = _rescored(entrant, scored.measurement)
    notes = report_on(entrant.run, rescored, limits).notes if entrant.run else []
    if final.failed_records:
        notes.append(f"It failed on {final.failed_records} sealed records, which count as missed.")
    return RankedRun(
        id=entrant.name,
        round=entrant.submissions[-1].name if entrant.run else None,
        sealed=final.sealed,
        visible=final.visible,
        flagged=bool(scored.measurement.reasons),
        reasons=scored.measurement.reasons,
        notes=notes,
        bests=[
            Best(round(submission.seconds / 3600, 4), scores.visible, scores.sealed)
            for submission, scores in pairs
            if scores and submission.seconds is not None
        ],
    )
