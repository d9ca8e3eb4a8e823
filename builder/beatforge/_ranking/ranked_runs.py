"""Works out each run's entry in a ranking: its scores over the hours, and its notes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from beatforge._package.agent_run import AgentRun
from beatforge._runs.outcomes import AtHours, Best, Measurement, RankedRun, RunSettings, Scores
from beatforge._runs.report import report_on
from beatforge._runs.run import Contestant, Run
from beatforge._runs.standing import Entrant, Standing, content_of, reasons_in_the_log
from beatjudge import Limits

STEPS = 6
"""How many columns of hours a ranking has."""
# A harness's clock runs a little past the limit, and the last round is the run's all the same.
_GRACE_HOURS = 0.25


@dataclass(frozen=True)
class Rules:
    """What the ZIP sets for every run."""

    limits: Limits
    recommended: AgentRun
    starter: str | None = None
    """The digest of the starter's files."""

    def hours_of(self, run: Run) -> float:
        limit = run.settings.time_limit
        return limit.resolve(self.recommended.seconds) / 3600 if limit else self.recommended.hours


@dataclass(frozen=True)
class Entry:
    """An entrant whose submissions have been run again."""

    entrant: Entrant
    measurement: Measurement | None
    standing: Standing

    @classmethod
    def of(cls, entrant: Entrant, measurement: Measurement | None) -> "Entry":
        standing = entrant.standing
        return cls(
            entrant, measurement, standing.after_the_rerun(measurement) if measurement else standing
        )

    @property
    def model(self) -> Contestant | None:
        """The model and agent that made the run, or None if no log names either."""
        run = self.entrant.run
        return run.contestant if run and (run.model or run.agent) else None

    @property
    def final(self) -> Scores | None:
        """The scores of the submission that stands for the run.

        A void or unreadable run has none.
        """
        has_a_score = self.standing.chosen and self.standing.counted not in ("void", "unreadable")
        return self.measurement.scores[-1] if self.measurement and has_a_score else None


def ranked_run(entry: Entry, name: str, rules: Rules, last_hour: float | None) -> RankedRun:
    """Return what a ranking says of one run or lone submission.

    `name` is that of its model's row, and `last_hour` that of the ranking's last column.
    """
    run, found, standing, final = entry.entrant.run, entry.measurement, entry.standing, entry.final
    pairs = list(zip(standing.submissions, found.scores if found else [], strict=True))
    rescored = {submission.name: scores.visible if scores else 0 for submission, scores in pairs}
    notes = report_on(run, standing, rescored, rules.limits).notes if run else []
    if final and final.failed_records:
        notes.append(f"It failed on {final.failed_records} sealed records, which count as missed.")
    reasons = reasons_in_the_log(run) + (found.reasons if found else [])
    ranked = RankedRun(
        id=entry.entrant.name,
        round=standing.chosen.name if run and standing.chosen else None,
        sealed=final.sealed if final else 0,
        visible=final.visible if final else 0,
        flagged=bool(reasons),
        reasons=reasons,
        notes=notes,
        bests=[
            Best(_hours(submission.seconds, rules.hours_of(run)), scores.visible, scores.sealed)
            for submission, scores in pairs
            if run and final and scores
        ],
        name=name,
        counted=standing.counted,
        why=standing.why,
        has_score=bool(final) or standing.counted == "zero",
        untouched_starter=bool(final and rules.starter)
        and content_of(standing.submissions[-1].path, rules.limits) == rules.starter,
        other_settings=bool(standing.conditions),
        conditions=standing.conditions,
        last_known_hour=_last_known_hour(run, rules) if run and run.why_unfinished else None,
        ended_early=bool(run and run.gave_up_after is not None),
        settings=_settings(run, rules) if run else None,
        usage=run.usage if run else None,
    )
    return replace(ranked, at_hours=at_hours([ranked], last_hour))


def _hours(seconds: float | None, limit: float) -> float:
    """Return the hour at which a submission counts. One of unknown time counts at the end."""
    hours = limit if seconds is None else seconds / 3600
    return round(limit if limit < hours <= limit + _GRACE_HOURS else hours, 4)


def _last_known_hour(run: Run, rules: Rules) -> float:
    seconds = max([run.seconds_run or 0, *(each.seconds or 0 for each in run.rounds)])
    return _hours(seconds, rules.hours_of(run))


def _settings(run: Run, rules: Rules) -> RunSettings:
    logged, most = run.settings, run.settings.max_submissions
    return RunSettings(
        harness=logged.harness,
        agent_version=logged.agent_version,
        effort=run.effort,
        provider=logged.provider,
        internet=logged.internet,
        hours=round(rules.hours_of(run), 4) if logged.time_limit else None,
        max_submissions="unlimited" if most == math.inf else None if most is None else int(most),
    )


def sealed_at(hour: float, runs: Sequence[RankedRun]) -> float:
    """Return the runs' mean sealed score at an hour. Each has 0 before its first valid round."""

    def of(run: RankedRun) -> float:
        return next((best.sealed for best in reversed(run.bests) if best.hours <= hour), 0)

    return round(fmean(map(of, runs)), 2)


def at_hours(runs: Sequence[RankedRun], last_hour: float | None) -> AtHours:
    if last_hour is None:
        return {}

    def is_known(hour: float) -> bool:
        ends = (run.last_known_hour for run in runs)
        is_timed = all(run.settings and run.has_score for run in runs)
        return is_timed and all(end is None or hour <= end for end in ends)

    hours = [round(last_hour * step / STEPS, 4) for step in range(1, STEPS + 1)]
    return {f"{hour:.3g}": sealed_at(hour, runs) if is_known(hour) else None for hour in hours}
