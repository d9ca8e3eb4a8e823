"""An agent's run, as any harness's logs describe it, and what is amiss in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

from beatcommon.intake import solution_digest
from beatjudge import InvalidSubmission, Limits, staged_submission

_NAMES_SHOWN = 5
# Scores have two decimals.
_SAME_SCORE = 0.005


@dataclass(frozen=True)
class Submission:
    name: str
    path: Path
    seconds: float | None = None
    """Since the run's first submission."""
    logged_score: float | None = None
    """None unless the harness found it valid and gave it a score."""


@dataclass(frozen=True)
class Run:
    id: str
    folder: Path
    agent: str | None = None
    model: str | None = None
    effort: str | None = None
    began: float | None = None
    """When the first submission came, in Unix seconds."""
    rounds: list[Submission] = field(default_factory=list)
    """Those with a report, in order of time."""
    without_report: list[Submission] = field(default_factory=list)
    without_score: list[str] = field(default_factory=list)
    """Rounds on which the judge gave no verdict."""
    damaged_reports: list[str] = field(default_factory=list)
    """A message for each. Their rounds are among those without a report."""
    damaged_summaries: list[str] = field(default_factory=list)
    """The names of the run's own files that could not be read."""
    final_best: str | None = None
    """The round that the harness names as the best, "" for none. None if the run did not end."""
    last_state: Path | None = None
    """The solution as the agent left it."""

    @property
    def new_bests(self) -> list[Submission]:
        bests, best = [], -1.0
        for each in self.rounds:
            if each.logged_score is not None and each.logged_score > best:
                bests.append(each)
                best = each.logged_score
        return bests

    @property
    def up_to_the_chosen(self) -> list[Submission]:
        """The new bests, ending with the round that the harness chose."""
        names = [each.name for each in self.rounds]
        if self.final_best not in names:
            unreported = [each for each in self.without_report if each.name == self.final_best]
            return self.new_bests + unreported
        chosen = names.index(self.final_best)
        earlier = [best for best in self.new_bests if names.index(best.name) < chosen]
        return [*earlier, self.rounds[chosen]]


def missing_archive(submissions: list[Submission]) -> str | None:
    lost = (each.path for each in submissions if not each.path.exists())
    return next((f"{path} is missing. Copy the run's whole log." for path in lost), None)


class Unconfirmed(BaseModel, frozen=True):
    round: str
    logged_score: float
    score: float


class RunReport(BaseModel, frozen=True):
    id: str
    agent: str | None
    model: str | None
    rounds_without_report: list[str]
    rounds_without_score: list[str]
    unconfirmed: list[Unconfirmed]
    best_round: str | None
    final_result_best_round: str | None
    unsubmitted_edits: bool
    notes: list[str]
    """All of the above that is amiss, in words."""


def report_on(run: Run, rescored: Mapping[str, float], limits: Limits) -> RunReport:
    """`rescored` has, by round, the scores that a re-run gave."""
    unconfirmed = [
        Unconfirmed(round=each.name, logged_score=logged, score=rescored[each.name])
        for each in run.rounds
        if (logged := each.logged_score) is not None
        and abs(rescored.get(each.name, logged) - logged) > _SAME_SCORE
    ]
    best = run.new_bests[-1].name if run.new_bests else None
    unsubmitted = _has_unsubmitted_edits(run, limits)
    unreported = [each.name for each in run.without_report]
    notes = [f"{name} is damaged, and was not read." for name in run.damaged_summaries]
    if unreported:
        notes.append(f"Rounds without a report: {_some(unreported)}.")
    if run.without_score:
        notes.append(
            f"Rounds without a score, as the judge gave no verdict: {_some(run.without_score)}."
        )
    if unconfirmed:
        pairs = [f"{u.round} ({u.logged_score:.2f}, now {u.score:.2f})" for u in unconfirmed]
        notes.append(f"The re-run does not confirm the logged score of {_some(pairs)}.")
    if run.final_best is not None and run.final_best != (best or ""):
        notes.append(
            f"final_result.json names {run.final_best or 'no round'} as the best, but the reports"
            f" make it {best or 'none'}."
        )
    if lost := [each.name for each in run.new_bests if not each.path.exists()]:
        notes.append(f"Bests whose archive is missing: {_some(lost)}.")
    if unsubmitted:
        notes.append("The last edits, in final_archive.tar.gz, were never submitted.")
    return RunReport(
        id=run.id,
        agent=run.agent,
        model=run.model,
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
    def content(archive: Path) -> str:
        try:
            with staged_submission(archive, limits) as solution:
                return solution_digest(solution)
        except InvalidSubmission as refusal:
            return str(refusal)

    if run.last_state is None:
        return False
    last = content(run.last_state)
    return not any(
        content(each.path) == last for each in (*reversed(run.rounds), *run.without_report)
    )
