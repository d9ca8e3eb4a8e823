"""Reads the runs that sforge logs in LOGS/runs/RUN/TASK/submissions/ROUND."""

import json
import math
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Annotated, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, FiniteFloat

from beatforge._files import sha256
from beatforge._runs.run import Run, Settings, Submission, TimeLimit
from beatforge._runs.usage import usage_in
from beatforge._validation import validated

CONFIG, ROUNDS, RUNS = "run_config.json", "submissions", "runs"
SECONDS_WITHOUT_A_TIMEOUT = 3600
_ARCHIVE, _REPORT, _FINAL = "submission.tar.gz", "report.json", "final_result.json"
_USUAL_ENDPOINTS = ("api.anthropic.com", "api.openai.com")
# sforge rounds the time that is left down, each time that it resumes an agent.
_SLACK_SECONDS = 5
_Document = TypeVar("_Document")
_Count = Annotated[int, Field(ge=0, lt=1e12)]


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
    run_id: str | None = None
    agent: str | None = None
    model: str | None = None
    effort: str | None = None


class _Config(_Summary):
    task_id: str | None = None
    api_base_url: str | None = None
    internet: bool | None = None
    timeout: _Count | None = None
    max_submissions: _Count | None = None

    @property
    def settings(self) -> Settings:
        """A null is sforge's default. A field that is absent tells nothing."""
        limit = TimeLimit(self.timeout or SECONDS_WITHOUT_A_TIMEOUT)
        most = math.inf if self.max_submissions is None else self.max_submissions
        return Settings(
            harness="sforge",
            provider=provider_at(self.api_base_url),
            internet=self.internet,
            time_limit=limit if "timeout" in self.model_fields_set else None,
            max_submissions=most if "max_submissions" in self.model_fields_set else None,
        )


class _Final(_Summary):
    best_round: str | None = None
    timed_out: bool = False
    runtime_seconds: FiniteFloat | None = None
    archive_size_bytes: int | None = None


def provider_at(url: str | None) -> str | None:
    """A digest stands for the host, whose name may not be fit to publish."""
    try:
        host = urlsplit(url or "").hostname or url
    except ValueError:
        host = url
    if not host or host in _USUAL_ENDPOINTS:
        return None
    return f"endpoint {sha256(host.encode(errors='replace'))[:6]}"


def lone_submission(target: Path) -> Submission:
    """`target` itself, or the archive in it if it is the folder of one round."""
    target = target.resolve()
    is_round = (target / _REPORT).is_file() or target.parent.name == ROUNDS
    archive = target / _ARCHIVE
    return Submission(target.name, archive if is_round and archive.is_file() else target)


def task_of(folder: Path, task_id: str) -> str | None:
    """The task whose part of a run this folder is, if it is one."""
    config = _read(_Config, folder / CONFIG, {})
    if config and config.task_id:
        return config.task_id
    marks = (ROUNDS, CONFIG, _FINAL, "run_agent.log")
    if folder.name == task_id and any(os.path.exists(folder / mark) for mark in marks):
        return task_id
    if _holds_rounds(folder / ROUNDS) or _holds_rounds(folder):
        # A copy may have any name. In sforge's own layout, the name is the task's.
        return folder.name if folder.parent.parent.name == RUNS else task_id
    return None


def _holds_rounds(folder: Path) -> bool:
    """A solution may have a report.json of its own, but not in a folder named like a round."""
    kinds = ("agent", "auto", "manual")
    return os.path.isdir(folder) and any(any(folder.glob(f"{k}-*/{_REPORT}")) for k in kinds)


def read_run(folder: Path, task_id: str) -> Run:
    damaged_reports: dict[str, str] = {}
    damaged_summaries: dict[str, str] = {}
    reports = _reports(folder if _holds_rounds(folder) else folder / ROUNDS, damaged_reports)
    in_time = sorted(
        ((place, report) for place, report in reports.items() if report),
        key=lambda pair: pair[1].submitted_at,
    )
    final = _read(_Final, folder / _FINAL, damaged_summaries)
    config = _read(_Config, folder / CONFIG, damaged_summaries) or _Config()
    summaries, settings = [final or _Final(), config], config.settings
    start, last_state = _start_of_the_agent(folder), folder / "final_archive.tar.gz"
    began = start or (in_time[0][1].submitted_at if in_time else None)
    return Run(
        id=folder.parent.name if folder.name == task_id else folder.name,
        folder=folder,
        agent=next((each.agent for each in summaries if each.agent), None),
        model=next((each.model for each in summaries if each.model), None),
        effort=next((each.effort for each in summaries if each.effort), None),
        began=began,
        rounds=[
            Submission(
                place.name,
                place / _ARCHIVE,
                max(report.submitted_at - (began or 0), 0),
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
        logged_id=(final.run_id if final else None) or _id_in_the_layout(folder, task_id),
        settings=settings,
        usage=usage_in(folder / "agent_output.txt"),
        has_start=start is not None,
        why_unfinished=_why_unfinished(folder, final, settings.time_limit),
    )


def _reports(rounds: Path, damaged: dict[str, str]) -> dict[Path, _Report | None]:
    try:
        names = sorted(name for name in os.listdir(rounds) if not name.startswith("."))
    except OSError as error:
        if os.path.lexists(rounds):
            damaged[str(rounds)] = f"{rounds} cannot be read: {error.strerror}. Restore it."
        return {}
    places = (rounds / name for name in names if not os.path.isfile(rounds / name))
    return {place: _read(_Report, place / _REPORT, damaged) for place in places}


def _start_of_the_agent(folder: Path) -> float | None:
    with suppress(OSError, ValueError):
        if (path := folder / "started_at").is_file():
            _, seconds = path.read_bytes().split()
            return validated(FiniteFloat, float(seconds))
    return None


def _id_in_the_layout(folder: Path, task_id: str) -> str | None:
    if folder.name != task_id:
        return None
    whole_run = _read(_Summary, folder.parent / CONFIG, {})
    named_by_sforge = folder.parent.name if folder.parent.parent.name == RUNS else None
    return (whole_run.run_id if whole_run else None) or named_by_sforge


def _why_unfinished(folder: Path, final: _Final | None, limit: TimeLimit | None) -> str | None:
    """sforge writes its final result after Ctrl-C too, and after an exception of its own."""
    if final is None:
        is_damaged = os.path.lexists(folder / _FINAL)
        return None if is_damaged else f"It has no {_FINAL}, so it is still going or was killed."
    if final.runtime_seconds == 0 and final.archive_size_bytes == 0:
        return "sforge itself failed during the run."
    ran, allowed = final.runtime_seconds, limit.seconds if limit else None
    if final.timed_out and ran is not None and allowed and ran < allowed - _SLACK_SECONDS:
        return f"It was stopped after {ran / 3600:.2f} of its {allowed / 3600:.4g} hours."
    return None


def _read(model: type[_Document], path: Path, damaged: dict[str, str]) -> _Document | None:
    """None if the file is absent or damaged. The latter is noted, by its path, in `damaged`."""
    try:
        is_file = stat.S_ISREG(path.stat().st_mode)
        return validated(model, json.loads(path.read_bytes())) if is_file else None
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, RecursionError, OSError) as error:
        damaged[str(path)] = (
            f"{path} is not a whole sforge report ({error}). Restore it, or move it out of the run."
        )
        return None
