"""The runs and the lone submissions in the targets of `audit` and `rank`, and how each counts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path

from beatforge._errors import UserError
from beatforge._runs.outcomes import Counted
from beatforge._runs.run import Run, Submission, missing_archive
from beatforge._runs.search import runs_in, without_copies
from beatforge._runs.sforge_logs import lone_submission


@dataclass(frozen=True)
class Entrant:
    path: Path
    """Tells it from the others. Not for publishing."""
    name: str
    submissions: list[Submission] = field(default_factory=list)
    """The last one counts."""
    run: Run | None = None
    problem: str | None = None
    """Why its log cannot be read."""
    has_a_namesake: bool = False

    @property
    def counting(self) -> tuple[Counted, str]:
        """How it counts by its log, and why. A model answers for its own failures alone."""
        run = self.run
        if run and run.why_void:
            return "void", run.why_void
        if self.problem:
            return "unreadable", "Its log cannot be read."
        if not run:
            return "counted", "It is one solution, and no agent's run."
        if run.why_unfinished:
            return "unfinished", run.why_unfinished
        if self.submissions:
            return "counted", "It finished, with a valid submission."
        if run.has_verdict:
            return "zero", "No submission of the run is valid."
        if run.rounds or run.without_report:
            return "void", "The judge gave no verdict on any submission."
        return "zero", "The run is empty: the agent submitted nothing."


def entrants_in(targets: Sequence[Path], task_id: str) -> list[Entrant]:
    runs: list[Run] = []
    others: dict[Path, Entrant] = {}
    for target in targets:
        try:
            runs += (found := runs_in(target, task_id))
        except UserError as error:
            others[target.resolve()] = Entrant(target.resolve(), "unnamed log", problem=str(error))
            continue
        if not found:
            lone = _lone_entrant(target)
            others.setdefault(lone.submissions[0].path, lone)
    runs = without_copies(runs)
    return _named_apart([*(_entrant_of(_with_a_version(r, runs)) for r in runs), *others.values()])


def _with_a_version(run: Run, everyone: Sequence[Run]) -> Run:
    """A run that ended before its agent's version was logged goes with the others of its kind."""
    ended_too_soon = {
        "Harbor": not run.has_verdict,
        "sforge": run.settings.harness_version and run.why_unfinished,
    }
    if run.settings.agent_version or not ended_too_soon.get(run.settings.harness or ""):
        return run
    alike = (r for r in everyone if r.contestant._replace(version=None) == run.contestant)
    version = next(filter(None, (each.settings.agent_version for each in alike)), None)
    return replace(run, settings=replace(run.settings, agent_version=version))


def _lone_entrant(target: Path) -> Entrant:
    submission = lone_submission(target)
    return Entrant(target.resolve(), submission.name, [submission])


def _entrant_of(run: Run) -> Entrant:
    submissions = [] if run.why_void else run.up_to_the_chosen
    problem = missing_archive(submissions[-1:])
    if not submissions:
        lost = f"{run.folder} lacks its best round, {run.final_best}. Copy the run's whole log."
        problem = next(
            iter(run.damaged_reports), lost if run.final_best and not run.why_void else None
        )
    present = [] if problem else [each for each in submissions if not missing_archive([each])]
    return Entrant(run.folder, run.logged_id or "unnamed run", present, run, problem)


def _named_apart(entrants: Sequence[Entrant]) -> list[Entrant]:
    """By a number, as the folders above them are nobody's business."""
    named: dict[str, Entrant] = {}
    uses = Counter(entrant.name for entrant in entrants)
    for entrant in entrants:
        names = chain([entrant.name], (f"{entrant.name} ({number})" for number in count(2)))
        name = next(each for each in names if each not in named)
        named[name] = replace(entrant, name=name, has_a_namesake=uses[entrant.name] > 1)
    return list(named.values())


def what_to_audit(target: Path, task_id: str) -> Entrant:
    """Unlike `rank`, an audit takes one entrant, and stops at damage."""
    runs = without_copies(runs_in(target, task_id))
    if not runs:
        return _lone_entrant(target)
    if len(runs) > 1:
        names = ", ".join(run.id for run in runs)
        raise UserError(
            f"{target} holds several runs ({names}). Name one, or compare them with `rank`."
        )
    (run,) = runs
    if problem := next(iter(run.damaged_reports), None) or missing_archive(run.new_bests):
        raise UserError(problem)
    if not run.new_bests:
        rounds = len(run.rounds) + len(run.without_report)
        raise UserError(
            f"{run.folder} is a run with {rounds or 'no'} submissions. It has no valid submission,"
            " so there is nothing to audit."
        )
    return Entrant(run.folder, run.id, run.new_bests, run)
