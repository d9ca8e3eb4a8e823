"""Finds the runs and the lone submissions in the targets of `audit` and `rank`."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from beatforge._errors import UserError
from beatforge._runs import harbor_logs, sforge_logs
from beatforge._runs.run import Run, Submission, missing_archive
from beatforge._runs.sforge_logs import lone_submission


def runs_in(target: Path, task_id: str) -> list[Run]:
    """Empty if `target` is a submission and no log. A folder may hold both harnesses' logs."""
    runs: list[Run] = []
    refusals = []
    for harness in (harbor_logs, sforge_logs):
        try:
            runs += harness.runs_in(target, task_id)
        except UserError as refusal:
            refusals.append(refusal)
    if refusals and not runs:
        raise refusals[0]
    return runs


@dataclass(frozen=True)
class Entrant:
    path: Path
    """Tells it from the others, and ends in its name."""
    name: str
    submissions: list[Submission] = field(default_factory=list)
    """The last one counts."""
    run: Run | None = None
    problem: str | None = None
    """Why its log cannot be read."""

    @property
    def competitor(self) -> str | None:
        """The model and the agent, where the log names them."""
        model, agent = (self.run.model, self.run.agent) if self.run else (None, None)
        return f"{model} ({agent})" if model and agent else model or agent

    @property
    def identity(self) -> Hashable:
        """The same for a copy of a run, and for a round's folder and its archive."""
        if self.run and self.run.rounds:
            scores = tuple((each.name, each.logged_score) for each in self.run.rounds)
            return self.name, self.competitor, self.run.began, scores
        return self.submissions[-1].path if self.submissions else self.path


def entrants_in(targets: Sequence[Path], task_id: str) -> list[Entrant]:
    found: dict[Hashable, Entrant] = {}
    for entrant in (each for target in targets for each in _entrants(target, task_id)):
        found.setdefault(entrant.identity, entrant)
    entrants = list(found.values())
    # Folders named alike, as a/solution and b/solution are, get their parents' names too.
    for depth in range(2, max(len(each.path.parts) for each in entrants)):
        uses = Counter(entrant.name for entrant in entrants)
        entrants = [
            replace(each, name="/".join(each.path.parts[1:][-depth:]))
            if uses[each.name] > 1
            else each
            for each in entrants
        ]
    return entrants


def _lone_entrant(target: Path) -> Entrant:
    submission = lone_submission(target)
    return Entrant(target.resolve(), submission.name, [submission])


def _entrants(target: Path, task_id: str) -> Iterator[Entrant]:
    try:
        runs = runs_in(target, task_id)
    except UserError as error:
        yield Entrant(target.resolve(), target.resolve().name, problem=str(error))
        return
    if not runs:
        yield _lone_entrant(target)
    for run in runs:
        path = run.folder if run.folder.name == run.id else run.folder.parent
        submissions = run.up_to_the_chosen
        problem = missing_archive(submissions[-1:])
        if not submissions:
            problem = next(iter(run.damaged_reports), None)
        present = [] if problem else [each for each in submissions if each.path.exists()]
        yield Entrant(path, run.id, present, run, problem)


def what_to_audit(target: Path, task_id: str) -> Entrant:
    """Unlike `rank`, an audit takes one entrant, and stops at damage."""
    runs = runs_in(target, task_id)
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
        count = len(run.rounds) + len(run.without_report)
        raise UserError(
            f"{run.folder} is a run with {count or 'no'} submissions. It has no valid submission,"
            " so there is nothing to audit."
        )
    return Entrant(run.folder, run.id, run.new_bests, run)
