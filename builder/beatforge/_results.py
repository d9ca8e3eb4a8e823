"""The core's part of `audit`, `rank` and the card: finding the runs and the data."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from beatcommon.scratch import scratch_folder
from beatforge._errors import PackageError, SourceError, TaskError
from beatforge._files import write_tree
from beatforge._judging.judge import Judge
from beatforge._package.card import PatientScores
from beatforge._package.operator_files import reference_solution
from beatforge._ranking.ranking import usual_ranking
from beatforge._runs.entrants import entrants_in, what_to_audit
from beatforge._runs.outcomes import AuditOutcome, Ranking
from beatforge._sources.database import Database
from beatforge._sources.source import Source
from beatforge._task.steps import AuditRequest, RankRequest
from beatforge._task.task import Task


def audit_target(task: Task, judge: Judge, target: Path, source: Source) -> AuditOutcome:
    _require_audit(task, judge)
    entrant = what_to_audit(target, task.id, judge.limits, judge.recommended_run)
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
            standing=entrant.standing,
        )
        return task.family.audit(request)


def rank_targets(task: Task, judge: Judge, targets: Sequence[Path], source: Source) -> Ranking:
    _require_audit(task, judge)
    entrants = entrants_in(targets, task.id, judge.limits, judge.recommended_run)
    databases = task.family.audit_sources(task) if any(e.submissions for e in entrants) else ()
    with scratch_folder() as scratch, scratch_folder() as reference:
        sources, _ = _fetched([each for each in databases if not each.is_optional], source, scratch)
        place, baselines = (_checkpoints(judge), source.progress), _baselines(judge, reference)
        request = RankRequest(task, judge, entrants, *place, sources, baselines)
        return task.family.rank(request) or usual_ranking(request, source.location)


def patient_scores(
    task: Task, judge: Judge, solutions: dict[str, Path], source: Source
) -> dict[str, PatientScores]:
    """Return each valid solution's judged and sealed scores, or {} if no records are sealed."""
    if not task.family.has_audit(task):
        return {}
    _require_the_sealed_records(task, judge)
    with scratch_folder() as scratch:
        needed = [each for each in task.family.audit_sources(task) if not each.is_optional]
        sources, _ = _fetched(needed, source, scratch)
        place = _checkpoints(judge), source.progress
        return task.family.patient_scores(RankRequest(task, judge, [], *place, sources, solutions))


def _baselines(judge: Judge, reference: Path) -> dict[str, Path]:
    write_tree(reference, reference_solution(judge.package))
    folders = {"starter": judge.work / "solution", "best reference": reference}
    return {name: folder for name, folder in folders.items() if any(folder.glob("*"))}


def _require_audit(task: Task, judge: Judge) -> None:
    if not task.family.has_audit(task):
        raise TaskError(
            f"{task.id} has no audit, which takes sealed records or code of the task's own."
            " Use `beatforge judge` or `beatforge winner`."
        )
    _require_the_sealed_records(task, judge)


def _require_the_sealed_records(task: Task, judge: Judge) -> None:
    now = task.family.sealed_facts(task)
    built = judge.package.ledger.get("sealed", now)
    if changed := sorted(name for name in built | now if built.get(name) != now.get(name)):
        raise PackageError(
            f"{task.folder} has changed since {judge.package.path} was built, in {changed[0]}."
            " Use the task folder that built the ZIP."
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
