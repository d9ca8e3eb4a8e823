"""Turns the targets of `rank` into entrants: runs and lone submissions."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from beatforge._errors import UserError
from beatforge._harness.logs import runs_in
from beatforge._harness.sforge.run_logs import lone_submission
from beatforge._results.runs import Run, Submission, missing_archive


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


def _entrants(target: Path, task_id: str) -> Iterator[Entrant]:
    try:
        runs = runs_in(target, task_id)
    except UserError as error:
        yield Entrant(target.resolve(), target.resolve().name, problem=str(error))
        return
    if not runs:
        submission = lone_submission(target)
        yield Entrant(target.resolve(), submission.name, [submission])
    for run in runs:
        path = run.folder if run.folder.name == run.id else run.folder.parent
        submissions = run.up_to_the_chosen
        problem = missing_archive(submissions[-1:])
        if not submissions:
            problem = next(iter(run.damaged_reports), None)
        present = [] if problem else [each for each in submissions if each.path.exists()]
        yield Entrant(path, run.id, present, run, problem)
