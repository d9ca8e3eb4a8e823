"""Decides which submission stands for a run, whether the run counts, and why.

A run is one agent's attempt at the task. Each submission that it had judged is a round, and a round
that beat all before it is a new best. A failure of the agent scores 0, and a failure of anything
else takes the run out. `rank`, `audit` and `plan` all go by this module.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path

from beatcommon.intake import solution_digest
from beatforge._package.agent_run import AgentRun
from beatforge._runs.conditions import Conditions, other_conditions
from beatforge._runs.outcomes import Counted, Measurement
from beatforge._runs.run import Run, Submission, missing_archive
from beatjudge import InvalidSubmission, Limits, staged_submission

INTERNET = "The run had the internet on, where the hidden and the sealed labels are public."


@dataclass(frozen=True)
class Standing:
    counted: Counted
    """How the run counts.

    `counted` is with its score, and `zero` is with 0. A run is left out if it is `void` (something
    other than the agent failed), `unreadable`, `unfinished`, or had the `internet`.
    """
    why: str
    """The reason why the run counts as it does, in words that may be published."""
    submissions: list[Submission] = field(default_factory=list)
    """The run's new bests that can be read. They are run again even if it does not count."""
    chosen: Submission | None = None
    """The submission that stands for the run, which is the last of `submissions`."""
    conditions: Conditions = ()
    """The run's settings that were not the task's, such as fewer hours."""
    problem: str | None = None
    """Why the run's log cannot be read. The text names a path, so it is not for publishing."""

    @property
    def is_in_a_mean(self) -> bool:
        """Whether the run is part of its model's mean score."""
        return self.counted in ("counted", "zero")

    def after_the_rerun(self, found: Measurement) -> "Standing":
        """Return how the run counts once its submission has been run on this machine."""
        # The last scores are those of `chosen`, and are None if it is invalid.
        if not self.chosen or found.scores[-1] is not None or self.counted != "counted":
            return self
        if found.may_be_the_machines_fault and self.chosen.logged_score is not None:
            why = (
                "The harness scored its submission, but here it runs out of time."
                " Use a faster machine."
            )
            return replace(self, counted="void", why=why)
        return replace(self, counted="zero", why="The submission is invalid.")


@dataclass(frozen=True)
class Entrant:
    """A run, a lone submission, or a target that holds neither."""

    path: Path
    """Where the entrant was found. This tells it from the others, and is not for publishing."""
    name: str
    standing: Standing
    run: Run | None = None
    has_a_namesake: bool = False

    @property
    def submissions(self) -> list[Submission]:
        return self.standing.submissions


def standing_of(run: Run, limits: Limits, recommended: AgentRun) -> Standing:
    bests = _bests_up_to_the_chosen(run)
    problem = _why_unreadable(run, bests)
    chosen = bests[-1] if bests and not problem else None
    return Standing(
        *_counting(run, chosen, problem, limits),
        submissions=[each for each in bests if not missing_archive(each)],
        chosen=chosen,
        conditions=other_conditions(run.settings, recommended),
        problem=problem,
    )


def standing_of_a_submission(submission: Submission) -> Standing:
    return Standing("counted", "It is one solution, and no agent's run.", [submission], submission)


def unreadable_standing(problem: str) -> Standing:
    return Standing("unreadable", "Its log cannot be read.", problem=problem)


def content_of(submission: Path, limits: Limits) -> str | None:
    """Return a digest of a submission's files, however packed, or None if they are refused."""
    try:
        with staged_submission(submission, limits) as solution:
            return solution_digest(solution)
    except InvalidSubmission:
        return None


def reasons_in_the_log(run: Run | None) -> list[str]:
    """Return what in a run's log makes its score suspect, whatever its submissions do."""
    return [INTERNET] if run and run.settings.internet else []


def _bests_up_to_the_chosen(run: Run) -> list[Submission]:
    """Return each round that was a new best, ending with the one that the harness chose."""
    names = [each.name for each in run.rounds]
    if run.final_best not in names:
        return run.new_bests + [each for each in run.without_report if each.name == run.final_best]
    chosen = names.index(run.final_best)
    return [
        *(best for best in run.new_bests if names.index(best.name) < chosen),
        run.rounds[chosen],
    ]


def _why_unreadable(run: Run, bests: list[Submission]) -> str | None:
    """Say what damage hides how the run ended or which submission was best, if any does."""
    if run.damage:
        return run.damage
    if run.final_best and run.final_best not in (each.name for each in bests):
        lost = f"{run.folder} lacks its best round, {run.final_best}. Copy the run's whole log."
        return next(iter(run.damaged_reports), lost)
    if run.damaged_reports and not run.final_best:
        return run.damaged_reports[0]
    return missing_archive(bests[-1]) if bests else None


def _counting(
    run: Run, chosen: Submission | None, problem: str | None, limits: Limits
) -> tuple[Counted, str]:
    if run.why_void:
        return "void", run.why_void
    if problem:
        return "unreadable", "Its log cannot be read."
    if not run.settings.are_logged:
        return "unreadable", "Its log lacks its settings, such as whether it had the internet."
    if chosen and chosen.logged_score is not None and not content_of(chosen.path, limits):
        return "void", (
            "The harness scored its submission, but here its files are refused."
            " Use a whole copy of the log."
        )
    if run.settings.internet:
        return "internet", INTERNET
    if run.why_unfinished:
        return "unfinished", run.why_unfinished
    if chosen:
        late_clock = " Its log lacks started_at, so its clock starts at its first submission."
        remark = "" if run.has_start else late_clock
        return "counted", f"It finished, with a valid submission.{remark}"
    if run.has_verdict:
        return "zero", "No submission of the run is valid."
    if run.rounds or run.without_report:
        return "void", "The judge gave no verdict on any submission."
    return "zero", "The run is empty: the agent submitted nothing."
