"""Finds and reads the runs that sforge logs in LOGS/runs/RUN/TASK/submissions/ROUND."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, FiniteFloat

from beatforge._errors import UserError
from beatforge._results.runs import Run, Submission
from beatforge._validation import validated

_ARCHIVE, _REPORT = "submission.tar.gz", "report.json"
_ROUNDS = "submissions"
# What a task's folder in a run holds even if nothing was ever submitted.
_MARKS = (_ROUNDS, "run_config.json", "final_result.json", "run_agent.log")
# From RUN, from runs, from LOGS, and from the folder above LOGS.
_WAYS_TO_A_TASK = ("*", "*/*", "runs/*/*", "*/runs/*/*")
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
    agent: str | None = None
    model: str | None = None
    best_round: str | None = None


def lone_submission(target: Path) -> Submission:
    """`target` itself, or the archive in it if it is the folder of one round."""
    target = target.resolve()
    is_round = (target / _ARCHIVE).is_file() and not (target / "solution").exists()
    is_round &= (target / _REPORT).is_file() or target.parent.name == _ROUNDS
    return Submission(target.name, target / _ARCHIVE if is_round else target)


def run_folders(target: Path, task_id: str) -> list[Path]:
    """Each run's folder for this task. Empty if `target` is a submission and no log."""
    target = target.resolve()
    # A copy of one task's folder, or of its rounds, may have any name.
    if _holds_rounds(target) or _holds_rounds(target / _ROUNDS):
        folder = target.parent if target.name == _ROUNDS else target
        if folder.name != task_id and folder.parent.parent.name == "runs":
            raise _another_tasks(target, task_id)
        return [folder]
    if (target / "solution").is_dir():
        return []
    below = sorted({path for way in _WAYS_TO_A_TASK for path in target.glob(way)})
    above = [target.parent] if target.name == _ROUNDS else []
    if own := [p for p in (*above, target, *below) if p.name == task_id and _is_marked(p)]:
        return own
    if any(_holds_rounds(path / _ROUNDS) for path in below):
        raise _another_tasks(target, task_id)
    is_log = any((target / name).is_dir() for name in ("runs", "logs")) or target.name == "runs"
    if (is_log or (target / "run_config.json").is_file()) and not any(target.glob("*.py")):
        raise UserError(
            f"{target} holds no run of {task_id}. Name the log folder that sforge used."
        )
    return []


def read_run(folder: Path, task_id: str) -> Run:
    rounds = folder if _holds_rounds(folder) else folder / _ROUNDS
    places = sorted(filter(Path.is_dir, rounds.glob("[!.]*")))
    reports = {p: _read(_Report, p / _REPORT) for p in places if (p / _REPORT).exists()}
    in_time = sorted(reports.items(), key=lambda item: item[1].submitted_at)
    config, final = (
        _read(_Summary, folder / name) if (folder / name).exists() else None
        for name in ("run_config.json", "final_result.json")
    )
    summaries = [each for each in (final, config) if each]
    last_state = folder / "final_archive.tar.gz"
    return Run(
        id=run_id(folder, task_id),
        folder=folder,
        agent=next((each.agent for each in summaries if each.agent), None),
        model=next((each.model for each in summaries if each.model), None),
        rounds=[
            Submission(
                place.name,
                place / _ARCHIVE,
                report.submitted_at - in_time[0][1].submitted_at,
                report.score if report.valid else None,
            )
            for place, report in in_time
        ],
        without_report=[place.name for place in places if place not in reports],
        without_score=[place.name for place, report in in_time if report.lacks_verdict],
        final_best=(final.best_round or "") if final else None,
        last_state=last_state if last_state.is_file() and last_state.stat().st_size else None,
    )


def run_id(folder: Path, task_id: str) -> str:
    return folder.parent.name if folder.name == task_id else folder.name


def require_archives(submissions: list[Submission]) -> None:
    for submission in submissions:
        if not submission.path.is_file():
            raise UserError(f"{submission.path} is missing. Copy the run's whole log.")


def _another_tasks(target: Path, task_id: str) -> UserError:
    return UserError(f"{target} is a run, but not of {task_id}. Give that task's ZIP.")


def _is_marked(folder: Path) -> bool:
    return any((folder / mark).exists() for mark in _MARKS)


def _holds_rounds(folder: Path) -> bool:
    """A solution may have a report.json of its own, but not in a folder named like a round."""
    return any(any(folder.glob(f"{kind}-*/{_REPORT}")) for kind in ("agent", "auto", "manual"))


def _read(model: type[_Document], path: Path) -> _Document:
    try:
        return validated(model, json.loads(path.read_bytes()))
    except (ValueError, RecursionError) as error:
        raise UserError(
            f"{path} is not a whole sforge report ({error}). Restore it, or move it out of the run."
        ) from None
