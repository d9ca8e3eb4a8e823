"""Hands a submission, or a run's best ones, to the task's own audit."""

from dataclasses import dataclass
from pathlib import Path

from beatforge._errors import TaskError, UserError
from beatforge._files import write_atomically
from beatforge._harness.sforge.run_logs import Submission, lone_submission, new_bests
from beatforge._judging.judge import Judge
from beatforge._progress import Progress, silent
from beatforge._results.outcome import AuditOutcome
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
    """A folder, particular to this package, for results that an interrupted audit can reuse."""
    progress: Progress = silent

    def fetch(self, database: Database, folder: Path) -> None:
        """`fetch`, with the caller's source, cache and progress."""
        Source(self.source, self.judge.cache, self.progress).fetch(database, folder)


def audit_target(
    task: Task, judge: Judge, target: Path, source: Source, report: Path | None
) -> AuditOutcome:
    if not task.family.has_audit(task):
        raise TaskError(
            f"{task.id} has no audit, which takes sealed records or code of the task's own."
            " Use `beatforge judge` or `beatforge winner`."
        )
    bests = new_bests(target, task.id)
    request = AuditRequest(
        task=task,
        judge=judge,
        source=source.location,
        submissions=bests or [lone_submission(target)],
        is_run=bests is not None,
        checkpoints=judge.cache / "audits" / judge.package.digest(),
        progress=source.progress,
    )
    if report:
        # Fail now if the report has nowhere to go, not after an hour's work.
        report.parent.mkdir(parents=True, exist_ok=True)
        if report.is_dir():
            raise UserError(f"{report} is a folder. Give --out the name of an HTML file.")
    outcome = task.family.audit(request)
    if report:
        write_atomically(report, outcome.html.encode(errors="backslashreplace"))
    return outcome
