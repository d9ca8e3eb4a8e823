"""The runs and the lone submissions in the targets of `audit`, `rank` and `plan`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from beatforge._errors import UserError
from beatforge._package.agent_run import AgentRun
from beatforge._runs.copies import without_copies
from beatforge._runs.run import Run
from beatforge._runs.search import runs_in
from beatforge._runs.sforge_logs import lone_submission
from beatforge._runs.standing import (
    Entrant,
    standing_of,
    standing_of_a_submission,
    unreadable_standing,
)
from beatjudge import Limits


def entrants_in(
    targets: Sequence[Path], task_id: str, limits: Limits, recommended: AgentRun
) -> list[Entrant]:
    runs: list[Run] = []
    others: dict[Path, Entrant] = {}
    for target in targets:
        try:
            runs += (found := runs_in(target, task_id))
        except UserError as error:
            path = target.resolve()
            others[path] = Entrant(path, "unnamed log", unreadable_standing(str(error)))
            continue
        if not found:
            lone = lone_submission(target)
            others.setdefault(
                lone.path, Entrant(target.resolve(), lone.name, standing_of_a_submission(lone))
            )
    runs = without_copies(runs)
    of_runs = [
        Entrant(
            run.folder, run.logged_id or "unnamed run", standing_of(run, limits, recommended), run
        )
        for run in (_with_a_version(each, runs) for each in runs)
    ]
    return _named_apart([*of_runs, *others.values()])


def what_to_audit(target: Path, task_id: str, limits: Limits, recommended: AgentRun) -> Entrant:
    """Return the one entrant in `target`, or raise an error if it has no submission to audit."""
    entrant, *others = entrants = entrants_in([target], task_id, limits, recommended)
    if others:
        names = ", ".join(each.name for each in entrants)
        raise UserError(
            f"{target} holds several runs ({names}). Name one, or compare them with `rank`."
        )
    if problem := entrant.standing.problem:
        raise UserError(problem)
    if not entrant.standing.chosen:
        raise UserError(
            f"{entrant.path} is a run with no valid submission, so there is nothing to audit."
            f" {entrant.standing.why}"
        )
    return entrant


def _with_a_version(run: Run, everyone: Sequence[Run]) -> Run:
    """Give a run that ended before its agent's version was logged the version of similar runs."""
    ended_too_soon = {
        "Harbor": not run.has_verdict,
        "sforge": run.settings.harness_version and run.why_unfinished,
    }
    if run.settings.agent_version or not ended_too_soon.get(run.settings.harness or ""):
        return run
    alike = (r for r in everyone if r.contestant._replace(version=None) == run.contestant)
    version = next(filter(None, (each.settings.agent_version for each in alike)), None)
    return replace(run, settings=replace(run.settings, agent_version=version))


def _named_apart(entrants: Sequence[Entrant]) -> list[Entrant]:
    """Number the entrants that share a name. The folders above them may be private."""
    named: dict[str, Entrant] = {}
    uses = Counter(entrant.name for entrant in entrants)
    for entrant in entrants:
        names = chain([entrant.name], (f"{entrant.name} ({number})" for number in count(2)))
        name = next(each for each in names if each not in named)
        named[name] = replace(entrant, name=name, has_a_namesake=uses[entrant.name] > 1)
    return list(named.values())
