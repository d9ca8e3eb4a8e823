"""Finds what is amiss in a run's log, which `audit` and `rank` then report."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from beatforge._runs.outcomes import Counted
from beatforge._runs.run import Run, missing_archive
from beatforge._runs.standing import Standing, content_of
from beatforge._text import duration
from beatjudge import Limits

_NAMES_SHOWN = 5
# Scores have two decimals.
_SAME_SCORE = 0.005


class Unconfirmed(BaseModel, frozen=True):
    round: str
    logged_score: float
    score: float


class RunReport(BaseModel, frozen=True):
    id: str
    agent: str | None
    model: str | None
    counted: Counted
    why: str
    finished: bool
    conditions: list[str]
    rounds_without_report: list[str]
    rounds_without_score: list[str]
    unconfirmed: list[Unconfirmed]
    best_round: str | None
    final_result_best_round: str | None
    unsubmitted_edits: bool
    notes: list[str]
    """A sentence on each thing that is amiss in the run."""


def report_on(
    run: Run, standing: Standing, rescored: Mapping[str, float], limits: Limits
) -> RunReport:
    """Say what is amiss in a run. `rescored` has, by round, the scores that a re-run gave."""
    unconfirmed = [
        Unconfirmed(round=each.name, logged_score=logged, score=rescored[each.name])
        for each in run.rounds
        if (logged := each.logged_score) is not None
        and abs(rescored.get(each.name, logged) - logged) > _SAME_SCORE
    ]
    best = run.new_bests[-1].name if run.new_bests else None
    unsubmitted = _has_unsubmitted_edits(run, limits)
    unreported = [each.name for each in run.without_report]
    notes = []
    if standing.conditions:
        notes.append(f"Its conditions were not the task's: {', '.join(standing.conditions)}.")
    if run.gave_up_after is not None:
        notes.append(
            f"The agent kept exiting, and sforge gave up after {duration(run.gave_up_after)}."
            " Its agent_output.txt shows whether a key or an outage was to blame."
        )
    if run.earlier_rounds:
        notes.append(f"Rounds of an earlier run with its ID, left out: {run.earlier_rounds}.")
    if unreported:
        notes.append(f"Rounds without a report: {_some(unreported)}.")
    if run.without_score:
        notes.append(
            f"Rounds without a score, as the judge gave no verdict: {_some(run.without_score)}."
        )
    if unconfirmed:
        pairs = [f"{u.round} ({u.logged_score:.2f}, now {u.score:.2f})" for u in unconfirmed]
        notes.append(f"The re-run does not confirm the logged score of {_some(pairs)}.")
    if run.final_best not in (None, best or "") and not standing.problem:
        notes.append(
            f"final_result.json names {run.final_best or 'no round'} as the best, but the reports"
            f" make it {best or 'none'}."
        )
    if lost := [each.name for each in run.new_bests if missing_archive(each)]:
        notes.append(f"Bests whose archive is missing: {_some(lost)}.")
    if unsubmitted:
        notes.append("The last edits, in final_archive.tar.gz, were never submitted.")
    return RunReport(
        id=run.id,
        agent=run.agent,
        model=run.model,
        counted=standing.counted,
        why=standing.why,
        finished=not run.why_unfinished,
        conditions=list(standing.conditions),
        rounds_without_report=unreported,
        rounds_without_score=run.without_score,
        unconfirmed=unconfirmed,
        best_round=best,
        final_result_best_round=run.final_best,
        unsubmitted_edits=unsubmitted,
        notes=notes,
    )


def _some(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def _has_unsubmitted_edits(run: Run, limits: Limits) -> bool:
    if run.last_state is None:
        return False
    last, submitted = content_of(run.last_state, limits), [*run.rounds[::-1], *run.without_report]
    return not any(content_of(each.path, limits) == last for each in submitted)
