"""Hands a submission, or a run's best ones, to the task's own audit."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from beatforge._errors import UserError
from beatforge._files import cache_folder, write_atomically
from beatforge._judging import Judge
from beatforge._runs import Submission, lone_submission, new_bests
from beatforge._task import Task, load_task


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


@dataclass(frozen=True)
class AuditOutcome:
    findings: dict[str, Any]
    """For `--json`, with a top-level `flagged`."""
    summary: str
    html: str


def audit(judge: Judge, target: Path, source: str | None, report: Path) -> AuditOutcome:
    task = load_task(judge.package.task_id)
    if not task.has_module("audit"):
        raise UserError(f"{task.id} has no audit. Use `beatforge judge` or `beatforge winner`.")
    bests = new_bests(target, task.id)
    request = AuditRequest(
        task=task,
        judge=judge,
        source=source,
        submissions=bests or [lone_submission(target)],
        is_run=bests is not None,
        checkpoints=cache_folder() / "audits" / judge.package.digest(),
    )
    # Fail now if the report has nowhere to go, not after an hour's work.
    report.parent.mkdir(parents=True, exist_ok=True)
    if report.is_dir():
        raise UserError(f"{report} is a folder. Give --out the name of an HTML file.")
    outcome: AuditOutcome = task.module("audit").audit(request)
    write_atomically(report, outcome.html.encode(errors="backslashreplace"))
    return outcome
