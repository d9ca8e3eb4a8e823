"""The core's part of `audit` and `rank`: it finds the runs and the data, and hands them over."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from beatcommon.scratch import scratch_folder
from beatforge._errors import SourceError, TaskError
from beatforge._judging.judge import Judge
from beatforge._released import rank_by_measure
from beatforge._runs.entrants import entrants_in, what_to_audit
from beatforge._runs.outcomes import AuditOutcome, Ranking
from beatforge._sources.database import Database
from beatforge._sources.source import Source
from beatforge._task.family import AuditRequest, RankRequest
from beatforge._task.task import Task


def audit_target(task: Task, judge: Judge, target: Path, source: Source) -> AuditOutcome:
    _require_audit(task)
    entrant = what_to_audit(target, task.id)
    with scratch_folder() as scratch:
        sources, missing = _fetched(task.family.audit_sources(task), source, scratch)
        request = AuditRequest(
            task=task,
            judge=judge,
            source=source.location,
            submissions=entrant.submissions,
            is_run=bool(entrant.run),
            checkpoints=_checkpoints(judge),
            progress=source.progress,
            run=entrant.run,
            sources=sources,
            missing=missing,
        )
        return task.family.audit(request)


def rank_targets(task: Task, judge: Judge, targets: Sequence[Path], source: Source) -> Ranking:
    _require_audit(task)
    entrants = entrants_in(targets, task.id)
    databases = task.family.audit_sources(task) if any(e.submissions for e in entrants) else ()
    with scratch_folder() as scratch:
        sources, _ = _fetched([each for each in databases if not each.is_optional], source, scratch)
        request = RankRequest(task, judge, entrants, _checkpoints(judge), source.progress, sources)
        return task.family.rank(request) or rank_by_measure(request, source.location)


def _require_audit(task: Task) -> None:
    if not task.family.has_audit(task):
        raise TaskError(
            f"{task.id} has no audit, which takes sealed records or code of the task's own."
            " Use `beatforge judge` or `beatforge winner`."
        )


def _checkpoints(judge: Judge) -> Path:
    return judge.cache / "audits" / judge.package.digest()


def _fetched(
    databases: Iterable[Database], source: Source, folder: Path
) -> tuple[dict[str, Path], dict[str, str]]:
    sources, missing = {}, {}
    for database in databases:
        try:
            source.fetch(database, folder / database.name)
        except SourceError as error:
            if not database.is_optional:
                raise
            missing[database.name] = str(error)
        else:
            sources[database.name] = folder / database.name
    return sources, missing
