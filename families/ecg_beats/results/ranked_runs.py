"""What each run comes to: how it counts, its score over the hours, and what is said of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from beatforge.plugin import (
    AgentRun,
    AtHours,
    Best,
    Counted,
    Entrant,
    Measurement,
    RankedRun,
    Run,
    RunSettings,
    Scores,
    content_of,
    other_settings,
    reasons_in_the_log,
    report_on,
)
from beatjudge import Limits

from .answers import AuditData, count_patients, tally_of
from .assess import Assessed
from .findings import Assessment

_STEPS = 6
# A harness's clock runs a little past the limit, and the last round is the run's all the same.
_GRACE_HOURS = 0.25


@dataclass(frozen=True)
class Terms:
    """What the ZIP sets for every run."""

    limits: Limits
    recommended: AgentRun
    starter: str | None = None
    """Its `content_of`."""

    def hours_of(self, run: Run) -> float:
        limit = run.settings.time_limit
        return limit.given(self.recommended.seconds) / 3600 if limit else self.recommended.hours


def measurement_of(assessed: Assessed, data: AuditData) -> Measurement:
    answers, scores = assessed.last_answers, list(map(_scores, assessed.assessments))
    if last := scores[-1]:
        resampled = tally_of(data.sealed, answers.sealed, data.patient_formula).resampled()
        scores[-1] = replace(last, resampled=resampled)
    is_suspect = answers.ran_out_of_time or not answers.sha256
    patients = count_patients(data.sealed)
    return Measurement(scores, assessed.reasons, answers.invalid, patients, is_suspect)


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


def ranked_run(entrant: Entrant, found: Measurement | None, terms: Terms) -> RankedRun:
    run, final = entrant.run, found.scores[-1] if found else None
    pairs = list(zip(entrant.submissions, found.scores if found else [], strict=True))
    rescored = {submission.name: scores.visible if scores else 0 for submission, scores in pairs}
    notes = report_on(run, rescored, terms.limits, terms.recommended).notes if run else []
    if final and final.failed_records:
        notes.append(f"It failed on {final.failed_records} sealed records, which count as missed.")
    counted, why = _counting(entrant, found)
    reasons = reasons_in_the_log(run) + (found.reasons if found else [])
    return RankedRun(
        id=entrant.name,
        round=pairs[-1][0].name if run and final else None,
        sealed=final.sealed if final else 0,
        visible=final.visible if final else 0,
        flagged=bool(reasons),
        reasons=reasons,
        notes=notes,
        bests=[
            Best(_hours(submission.seconds, terms.hours_of(run)), scores.visible, scores.sealed)
            for submission, scores in pairs
            if run and final and scores
        ],
        counted=counted,
        why=why,
        has_score=bool(final) or counted == "zero",
        untouched_starter=bool(final and terms.starter)
        and content_of(pairs[-1][0].path, terms.limits) == terms.starter,
        other_settings=bool(run and other_settings(run, terms.recommended)),
        ended_early=bool(run and run.gave_up_after is not None),
        settings=_settings(run, terms) if run else None,
        usage=run.usage if run else None,
    )


def _counting(entrant: Entrant, found: Measurement | None) -> tuple[Counted, str]:
    counted, why = entrant.counting
    if not found or counted != "counted":
        return counted, why
    if found.scores[-1]:
        lacks_start = entrant.run and not entrant.run.has_start
        late_clock = " Its log lacks started_at, so its clock starts at its first submission."
        return counted, why + late_clock if lacks_start else why
    if found.may_be_the_machines_fault and entrant.submissions[-1].logged_score is not None:
        return "void", (
            "The harness scored its submission, but here it runs out of time or its files are"
            " refused. Rank it on a faster machine, or from a whole copy."
        )
    return "zero", "The submission is invalid."


def _hours(seconds: float | None, limit: float) -> float:
    """A submission of unknown time counts at the end."""
    hours = limit if seconds is None else seconds / 3600
    return round(limit if limit < hours <= limit + _GRACE_HOURS else hours, 4)


def _settings(run: Run, terms: Terms) -> RunSettings:
    logged, most = run.settings, run.settings.max_submissions
    return RunSettings(
        harness=logged.harness,
        agent_version=logged.agent_version,
        effort=run.effort,
        provider=logged.provider,
        internet=logged.internet,
        hours=round(terms.hours_of(run), 4) if logged.time_limit else None,
        max_submissions="unlimited" if most == math.inf else None if most is None else int(most),
    )


def sealed_at(hour: float, runs: Sequence[RankedRun]) -> float:
    """The mean over the runs. Each has 0 before its first valid submission."""

    def of(run: RankedRun) -> float:
        return next((best.sealed for best in reversed(run.bests) if best.hours <= hour), 0)

    return round(fmean(map(of, runs)), 2)


def at_hours(runs: Sequence[RankedRun], last_hour: float | None) -> AtHours:
    if last_hour is None:
        return {}
    hours = [last_hour * step / _STEPS for step in range(1, _STEPS + 1)]
    is_timed = bool(runs) and all(run.settings and run.has_score for run in runs)
    return {f"{h:.3g}": sealed_at(round(h, 4), runs) if is_timed else None for h in hours}
