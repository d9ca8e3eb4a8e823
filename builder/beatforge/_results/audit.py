"""Hands a submission, or a run's best ones, to the task's own audit."""

from dataclasses import dataclass, replace
from pathlib import Path

from beatcommon.scratch import write_atomically
from beatforge._errors import TaskError, UserError
from beatforge._harness.logs import runs_in
from beatforge._harness.sforge.run_logs import lone_submission
from beatforge._judging.judge import Judge
from beatforge._progress import Progress, silent
from beatforge._results.outcome import AuditOutcome
from beatforge._results.runs import Run, Submission, missing_archive
from beatforge._sources.source import Source
from beatforge._task.task import Database, Task


@dataclass(frozen=True)
class AuditRequest:
    task: Task
    judge: Judge
    source: str | None
    submissions: list[Submission]
    """The last one is the one that counts."""
    is_run: bool
    checkpoints: Path
    """A folder, particular to this package, for results that a later audit can reuse."""
    progress: Progress = silent
    run: Run | None = None

    def fetch(self, database: Database, folder: Path) -> None:
        """`fetch`, with the caller's source, cache and progress."""
        Source(self.source, self.judge.cache, self.progress).fetch(database, folder)


def require_audit(task: Task) -> None:
    if not task.family.has_audit(task):
        raise TaskError(
            f"{task.id} has no audit, which takes sealed records or code of the task's own."
            " Use `beatforge judge` or `beatforge winner`."
        )


def blank_request(task: Task, judge: Judge, source: Source) -> AuditRequest:
    checkpoints = judge.cache / "audits" / judge.package.digest()
    return AuditRequest(task, judge, source.location, [], False, checkpoints, source.progress)


def what_to_audit(target: Path, task_id: str) -> tuple[list[Submission], Run | None]:
    runs = runs_in(target, task_id)
    if not runs:
        return [lone_submission(target)], None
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
    return run.new_bests, run


def audit_target(
    task: Task, judge: Judge, target: Path, source: Source, report: Path | None
) -> AuditOutcome:
    require_audit(task)
    submissions, run = what_to_audit(target, task.id)
    blank = blank_request(task, judge, source)
    outcome = task.family.audit(replace(blank, submissions=submissions, is_run=bool(run), run=run))
    if report:
        write_atomically(report, outcome.html.encode(errors="backslashreplace"))
    return outcome
