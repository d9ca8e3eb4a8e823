"""Turns the targets of `rank` into entrants: runs and lone submissions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from beatforge._errors import UserError
from beatforge._harness.sforge import run_logs
from beatforge._results.runs import Run, Submission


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


def entrants_in(targets: Sequence[Path], task_id: str) -> list[Entrant]:
    found = {each.path: each for target in targets for each in _entrants(target, task_id)}
    entrants = list(found.values())
    # Folders named alike, as a/solution and b/solution are, get their parents' names too.
    for depth in range(2, max(len(path.parts) for path in found) + 1):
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
        folders = run_logs.run_folders(target, task_id)
    except UserError as error:
        yield Entrant(target.resolve(), target.resolve().name, problem=str(error))
        return
    if not folders:
        submission = run_logs.lone_submission(target)
        yield Entrant(target.resolve(), submission.name, [submission])
    for folder in folders:
        name, run = run_logs.run_id(folder, task_id), None
        path = folder if folder.name == name else folder.parent
        try:
            run = run_logs.read_run(folder, task_id)
            run_logs.require_archives(run.up_to_the_chosen)
        except (UserError, OSError) as error:
            yield Entrant(path, name, run=run, problem=str(error))
        else:
            yield Entrant(path, name, run.up_to_the_chosen, run)
