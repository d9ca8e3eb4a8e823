"""Ranks runs and submissions by their sealed score."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
from numpy.typing import NDArray

from beatforge._judging.judge import Judge
from beatforge._results.audit import blank_request, require_audit
from beatforge._results.entrants import Entrant, entrants_in
from beatforge._results.intervals import interval
from beatforge._results.measurement import Measurement, Scores
from beatforge._results.ranking import RankedRun, Ranking, Row, RowStatus, Step
from beatforge._results.run_report import report_on
from beatforge._sources.source import Source
from beatforge._task.task import Task
from beatjudge import Limits


@dataclass(frozen=True)
class _Scored:
    entrant: Entrant
    measurement: Measurement
    final: Scores


def rank_targets(task: Task, judge: Judge, targets: Sequence[Path], source: Source) -> Ranking:
    require_audit(task)
    entrants, blank = entrants_in(targets, task.id), blank_request(task, judge, source)
    runnable = [entrant for entrant in entrants if entrant.submissions]
    requests = [
        replace(blank, submissions=each.submissions, is_run=bool(each.run), run=each.run)
        for each in runnable
    ]
    measurements = task.family.measure(requests) if requests else []
    measured = {each.path: found for each, found in zip(runnable, measurements, strict=True)}
    groups: dict[object, list[_Scored]] = {}
    unranked = []
    for entrant in entrants:
        found = measured.get(entrant.path)
        if found and (final := found.scores[-1]):
            key = entrant.competitor or entrant.path
            groups.setdefault(key, []).append(_Scored(entrant, found, final))
        else:
            unranked.append((entrant, _unranked_row(entrant, found)))
    left_out = Counter(entrant.competitor for entrant, _ in unranked if entrant.competitor)
    rows = _ranked_rows(list(groups.values()), left_out, judge.limits)
    patients = measurements[0].patients if measurements else None
    return Ranking(task.id, task.name, patients, rows + [row for _, row in unranked])


def _unranked_row(entrant: Entrant, found: Measurement | None) -> Row:
    status: RowStatus
    run = entrant.run
    if entrant.problem:
        status, note = "unreadable", "Its log cannot be read."
    elif found:
        status, note = "invalid", "The submission is invalid."
    elif run and run.rounds:
        status, note = "invalid", f"None of its {len(run.rounds)} submissions is valid."
    else:
        status, note = "empty", "The run is empty: no submission was judged."
    return Row(
        name=f"{entrant.competitor}, run {entrant.name}" if entrant.competitor else entrant.name,
        status=status,
        flagged=bool(found and found.reasons),
        agent=run.agent if run else None,
        model=run.model if run else None,
        note=note,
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
        missing = left_out[first.competitor or ""]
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
                note=f"The mean leaves out {missing} of its runs, listed below." if missing else "",
                by_run=[_ranked_run(each, limits) for each in group],
            )
        )
    return rows


def _ranked_run(scored: _Scored, limits: Limits) -> RankedRun:
    entrant, final = scored.entrant, scored.final
    pairs = list(zip(entrant.submissions, scored.measurement.scores, strict=True))
    rescored = {submission.name: scores.visible if scores else 0 for submission, scores in pairs}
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
        steps=[
            Step(round(submission.seconds / 3600, 4), scores.visible, scores.sealed)
            for submission, scores in pairs
            if scores and submission.seconds is not None
        ],
    )
