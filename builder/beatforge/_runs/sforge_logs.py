"""Finds and reads the runs that sforge logs in LOGS/runs/RUN/TASK/submissions/ROUND."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, FiniteFloat

from beatforge._errors import UserError
from beatforge._runs.run import Run, Submission
from beatforge._validation import validated

_ARCHIVE, _REPORT, _ROUNDS = "submission.tar.gz", "report.json", "submissions"
_CONFIG, _FINAL = "run_config.json", "final_result.json"
_MAX_DEPTH = 7
_Document = TypeVar("_Document")


class _Detail(BaseModel):
    status: str | None = None


class _Report(BaseModel):
    valid: bool
    score: FiniteFloat | None
    submitted_at: FiniteFloat
    details: list[_Detail] | None = None

    @property
    def lacks_verdict(self) -> bool:
        judge_failed = any(detail.status == "ERROR" for detail in self.details or ())
        return judge_failed or (self.valid and self.score is None)


class _Summary(BaseModel):
    """What is used of run_config.json and of final_result.json."""

    task_id: str | None = None
    agent: str | None = None
    model: str | None = None
    effort: str | None = None
    best_round: str | None = None


def lone_submission(target: Path) -> Submission:
    """`target` itself, or the archive in it if it is the folder of one round."""
    target = target.resolve()
    is_round = (target / _REPORT).is_file() or target.parent.name == _ROUNDS
    archive = target / _ARCHIVE
    return Submission(target.name, archive if is_round and archive.is_file() else target)


def runs_in(target: Path, task_id: str) -> list[Run]:
    return [read_run(folder, task_id) for folder in run_folders(target, task_id)]


def run_folders(target: Path, task_id: str) -> list[Path]:
    """Each run's folder for this task. Empty if `target` is a submission and no log."""
    target = target.resolve()
    if target.name == _ROUNDS and _task_of(target.parent, task_id):
        target = target.parent
    if (target / "solution").is_dir() and not _task_of(target, task_id):
        return []
    found = dict(_task_folders(target, task_id))
    if own := [folder for folder, task in found.items() if task == task_id]:
        return own
    if found:
        raise UserError(f"{target} is a run, but not of {task_id}. Give that task's ZIP.")
    is_log = target.name == "runs" or any((target / n).exists() for n in ("runs", "logs", _CONFIG))
    if is_log and not any(target.glob("*.py")):
        raise UserError(
            f"{target} holds no run of {task_id}. Name the log folder that sforge used."
        )
    return []


def _task_folders(target: Path, task_id: str) -> Iterator[tuple[Path, str]]:
    for parent, folders, _ in os.walk(target):
        if task := _task_of(Path(parent), task_id):
            yield Path(parent), task
        goes_on = not task and len(Path(parent).relative_to(target).parts) < _MAX_DEPTH
        folders[:] = sorted(name for name in folders if goes_on and not name.startswith("."))


def _task_of(folder: Path, task_id: str) -> str | None:
    """The task whose part of a run this folder is, if it is one."""
    config = _read(_Summary, folder / _CONFIG, {})
    if config and config.task_id:
        return config.task_id
    marks = (_ROUNDS, _CONFIG, _FINAL, "run_agent.log")
    if folder.name == task_id and any((folder / mark).exists() for mark in marks):
        return task_id
    if _holds_rounds(folder / _ROUNDS) or _holds_rounds(folder):
        # A copy may have any name. In sforge's own layout, the name is the task's.
        return folder.name if folder.parent.parent.name == "runs" else task_id
    return None


def _holds_rounds(folder: Path) -> bool:
    """A solution may have a report.json of its own, but not in a folder named like a round."""
    return any(any(folder.glob(f"{kind}-*/{_REPORT}")) for kind in ("agent", "auto", "manual"))


def read_run(folder: Path, task_id: str) -> Run:
    rounds = folder if _holds_rounds(folder) else folder / _ROUNDS
    damaged_reports: dict[str, str] = {}
    damaged_summaries: dict[str, str] = {}
    reports = {
        place: _read(_Report, place / _REPORT, damaged_reports)
        for place in sorted(filter(Path.is_dir, rounds.glob("[!.]*")))
    }
    in_time = sorted(
        ((place, report) for place, report in reports.items() if report),
        key=lambda pair: pair[1].submitted_at,
    )
    final, config = (_read(_Summary, folder / n, damaged_summaries) for n in (_FINAL, _CONFIG))
    summaries = [each for each in (final, config) if each]
    last_state = folder / "final_archive.tar.gz"
    return Run(
        id=folder.parent.name if folder.name == task_id else folder.name,
        folder=folder,
        agent=next((each.agent for each in summaries if each.agent), None),
        model=next((each.model for each in summaries if each.model), None),
        effort=next((each.effort for each in summaries if each.effort), None),
        began=in_time[0][1].submitted_at if in_time else None,
        rounds=[
            Submission(
                place.name,
                place / _ARCHIVE,
                report.submitted_at - in_time[0][1].submitted_at,
                report.score if report.valid else None,
            )
            for place, report in in_time
        ],
        without_report=[Submission(p.name, p / _ARCHIVE) for p, r in reports.items() if not r],
        without_score=[place.name for place, report in in_time if report.lacks_verdict],
        damaged_reports=list(damaged_reports.values()),
        damaged_summaries=[Path(path).name for path in damaged_summaries],
        final_best=(final.best_round or "") if final else None,
        last_state=last_state if last_state.is_file() and last_state.stat().st_size else None,
    )


def _read(model: type[_Document], path: Path, damaged: dict[str, str]) -> _Document | None:
    """None if the file is absent or damaged. The latter is noted, by its path, in `damaged`."""
    try:
        return validated(model, json.loads(path.read_bytes())) if os.path.isfile(path) else None
    except (ValueError, RecursionError, OSError) as error:
        damaged[str(path)] = (
            f"{path} is not a whole sforge report ({error}). Restore it, or move it out of the run."
        )
        return None
