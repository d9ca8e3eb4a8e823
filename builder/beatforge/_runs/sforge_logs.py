"""Reads the runs that sforge 1 and 2 log in LOGS/runs/RUN/TASK/submissions/ROUND."""

import json
import math
import os
import re
import stat
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat

from beatforge._runs.run import Run, Settings, Submission, TimeLimit, provider_at
from beatforge._runs.usage import GatewayTotals, usage_in
from beatforge._text import duration
from beatforge._validation import validated

CONFIG, ROUNDS, RUNS = "run_config.json", "submissions", "runs"
SECONDS_WITHOUT_A_TIMEOUT = 3600
_ARCHIVE, _REPORT, _FINAL = "submission.tar.gz", "report.json", "final_result.json"
# sforge rounds the time that is left down to whole seconds.
_SLACK_SECONDS = 5
_MOST_RESUMES = 100
# An automatic round logs this if the judge's server is gone, or has restarted and lost the run.
_NO_SERVER = re.compile(rb"NewConnectionError|error: 401 ")
_Document = TypeVar("_Document")
_Count = Annotated[int, Field(ge=0, lt=1e12)]
_Cores = Annotated[float, Field(ge=0, lt=1e6)]
_EXITED_AT_ONCE = b"not resuming (likely systematic failure)"
_FIRST_WORDS_ON_THE_AGENT = b"Running agent: "
_LAST_WORDS_ON_THE_AGENT = b"Agent finished: runtime="


def _in_gib(memory: object) -> float:
    """Read Docker's way of writing a limit on memory, such as 8g or 512m."""
    if not (parts := re.fullmatch(r"(\d{1,18}(?:\.\d+)?)([kmg]?)i?b?", str(memory).lower())):
        raise ValueError("is no amount of memory")
    return float(parts[1]) / 1024.0 ** ["g", "m", "k", ""].index(parts[2])


_Gib = Annotated[float, BeforeValidator(_in_gib)]


class _Detail(BaseModel):
    status: str | None = None


class _Report(BaseModel):
    valid: bool
    score: FiniteFloat | None
    submitted_at: FiniteFloat
    details: list[_Detail] | None = None
    timed_out: bool = False

    @property
    def lacks_verdict(self) -> bool:
        judge_failed = any(detail.status == "ERROR" for detail in self.details or ())
        # Where the judge gave no result in time, sforge 1 says valid, and sforge 2 invalid.
        return judge_failed or self.score is None or (self.timed_out and not self.valid)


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
    work_cpu_limit: _Cores | None = None
    judge_cpu_limit: _Cores | None = None
    work_mem_limit: _Gib | None = None
    judge_mem_limit: _Gib | None = None
    disable_auto_eval: bool | None = None
    disable_auto_resume: bool | None = None

    @property
    def settings(self) -> Settings:
        """The run's settings. A null means sforge's default, and an absent field is unknown."""

        def limit(name: str) -> float | None:
            value: float | None = vars(self)[name]
            return math.inf if value is None and name in self.model_fields_set else value

        timeout = TimeLimit(self.timeout or SECONDS_WITHOUT_A_TIMEOUT)
        return Settings(
            harness="sforge",
            provider=provider_at(self.api_base_url),
            internet=self.internet,
            time_limit=timeout if "timeout" in self.model_fields_set else None,
            max_submissions=limit("max_submissions"),
            work_cores=limit("work_cpu_limit"),
            judge_cores=limit("judge_cpu_limit"),
            work_memory_gib=limit("work_mem_limit"),
            judge_memory_gib=limit("judge_mem_limit"),
            extras=("no automatic rounds",) * bool(self.disable_auto_eval),
        )


class _Final(_Summary):
    best_round: str | None = None
    best_score: FiniteFloat | None = None
    timed_out: bool = False
    runtime_seconds: FiniteFloat | None = None
    archive_size_bytes: int | None = None
    resume_count: int = 0
    usage: GatewayTotals | None = None

    @property
    def is_of_a_fault(self) -> bool:
        """Whether sforge wrote this final result after an exception of its own."""
        return self.runtime_seconds == 0 and self.archive_size_bytes == 0

    @property
    def gave_up_after(self) -> float | None:
        gave_up = self.resume_count >= _MOST_RESUMES and not self.timed_out
        return self.runtime_seconds if gave_up else None


class _WholeRun(BaseModel):
    run_id: str | None = None
    tasks: dict[str, _Config] = {}


def settings_logged_for(options: Mapping[str, object]) -> Settings:
    """Return what the log of a run with these options of `sforge run` will tell."""
    return validated(_Config, dict(options)).settings


def lone_submission(target: Path) -> Submission:
    """Return the submission at a path, or the archive inside if it is the folder of one round."""
    target = target.resolve()
    is_round = (target / _REPORT).is_file() or target.parent.name == ROUNDS
    archive = target / _ARCHIVE
    return Submission(target.name, archive if is_round and archive.is_file() else target)


def task_of(folder: Path, task_id: str) -> str | None:
    """Return the ID of the task whose logs this folder holds, or None if it holds none."""
    config = _read(_Config, folder / CONFIG, {})
    if config and config.task_id:
        return config.task_id
    marks = (ROUNDS, CONFIG, _FINAL, "run_agent.log", "started_at")
    if folder.name == task_id and any(os.path.exists(folder / mark) for mark in marks):
        return task_id
    if _holds_rounds(folder / ROUNDS) or _holds_rounds(folder):
        # A copied folder may have any name. Only in sforge's own layout is it the task's ID.
        return folder.name if folder.parent.parent.name == RUNS else task_id
    return None


def lost_run(folder: Path, task_id: str) -> Run | None:
    """Return the run of a folder whose settings list the task, for when no more of it is left."""
    whole = _read(_WholeRun, folder / CONFIG, {})
    if not (whole and task_id in whole.tasks):
        return None
    config, damage = (
        whole.tasks[task_id],
        f"{folder} has no log of {task_id}. Copy the run's whole log.",
    )
    return Run(
        *(folder.name, folder, config.agent, config.model, config.effort),
        damage=damage,
        logged_id=whole.run_id,
        settings=config.settings,
        has_start=False,
        why_unfinished="Its folder is gone.",
    )


def _holds_rounds(folder: Path) -> bool:
    """Whether a folder holds rounds. Their names tell them from a solution's own report.json."""
    files = (f"{k}-*/{name}" for k in ("agent", "auto", "manual") for name in (_REPORT, _ARCHIVE))
    return os.path.isdir(folder) and any(any(folder.glob(each)) for each in files)


def read_run(folder: Path, task_id: str) -> Run:
    damaged_reports: dict[str, str] = {}
    reports = _reports(folder if _holds_rounds(folder) else folder / ROUNDS, damaged_reports)
    start, last_state = _start_of_the_agent(folder), folder / "final_archive.tar.gz"
    # sforge writes a second run with the same ID over the first.
    earlier = [p.name for p, r in reports.items() if r and start and r.submitted_at < start]
    own = [(p, report) for p, report in reports.items() if report and p.name not in earlier]
    in_time = sorted(own, key=lambda pair: pair[1].submitted_at)
    whole = _whole_run(folder, task_id)
    # sforge writes the settings twice, so damage to one copy does not count.
    config = _read(_Config, folder / CONFIG, {}) or whole.tasks.get(task_id)
    damaged_summaries: dict[str, str] = {}
    config = config or _read(_Config, folder / CONFIG, damaged_summaries)
    final = _read(_Final, folder / _FINAL, damaged_summaries)
    is_final_damaged = str(folder / _FINAL) in damaged_summaries
    said = _agents_log(folder)
    if final and _is_of_an_earlier_run(final, config, reports, earlier, said):
        final = None
    summaries = [each for each in (final, config) if each]
    agent, _, version = next((e.agent for e in summaries if e.agent), "").partition("@")
    settings = replace(
        (config or _Config()).settings,
        agent_version=version or None,
        harness_version="2" if version or _is_of_sforge_2(folder) else None,
        are_logged=config is not None,
    )
    totals = final.usage if final else None
    began = start or (in_time[0][1].submitted_at if in_time else None)
    return Run(
        id=folder.parent.name if folder.name == task_id else folder.name,
        folder=folder,
        agent=agent or None,
        model=next((each.model for each in summaries if each.model), None),
        effort=next((each.effort for each in summaries if each.effort), None),
        began=began,
        rounds=[
            Submission(
                place.name,
                place / _ARCHIVE,
                report.submitted_at - (began or 0),
                report.score if report.valid else None,
                report.submitted_at,
            )
            for place, report in in_time
        ],
        without_report=[Submission(p.name, p / _ARCHIVE) for p, r in reports.items() if not r],
        without_score=[place.name for place, report in in_time if report.lacks_verdict],
        damaged_reports=list(damaged_reports.values()),
        damage=next(iter(damaged_summaries.values()), None),
        final_best=(final.best_round or "") if final else None,
        last_state=last_state if last_state.is_file() and last_state.stat().st_size else None,
        logged_id=(final.run_id if final else None) or whole.run_id,
        settings=settings,
        usage=usage_in(folder / "agent_output.txt", totals),
        has_start=start is not None,
        seconds_run=final.runtime_seconds if final else None,
        why_unfinished=None if is_final_damaged else _why_unfinished(final, settings.time_limit),
        why_void=_why_void(folder, final, config or _Config(), said),
        earlier_rounds=len(earlier),
        gave_up_after=final.gave_up_after if final else None,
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


def _agents_log(folder: Path) -> bytes:
    """Return sforge's own log of the agent, which each run writes anew, or b"" if there is none."""
    with suppress(OSError):
        if (path := folder / "run_agent.log").is_file():
            return path.read_bytes()
    return b""


def _is_of_an_earlier_run(
    final: _Final,
    config: _Config | None,
    reports: Mapping[Path, _Report | None],
    earlier: Collection[str],
    said: bytes,
) -> bool:
    """Whether a final result is left from an earlier run with this ID. sforge deletes none."""
    best = next((each for place, each in reports.items() if place.name == final.best_round), None)
    has_another_score = best and final.best_score not in (None, best.score)
    has_another_model = config and final.model and config.model not in (None, final.model)
    is_working = _FIRST_WORDS_ON_THE_AGENT in said and _LAST_WORDS_ON_THE_AGENT not in said
    # Only sforge 2 logs the usage, and it may have other words for the agent's end.
    is_going = is_working and not (final.is_of_a_fault or final.usage)
    return bool(final.best_round in earlier or has_another_score or has_another_model or is_going)


def _start_of_the_agent(folder: Path) -> float | None:
    with suppress(OSError, ValueError):
        if (path := folder / "started_at").is_file():
            _, seconds = path.read_bytes().split()
            return validated(FiniteFloat, float(seconds))
    return None


def _whole_run(folder: Path, task_id: str) -> _WholeRun:
    """Read the settings that sforge wrote above the task's folder, if they were copied too."""
    if folder.name != task_id:
        return _WholeRun()
    whole = _read(_WholeRun, folder.parent / CONFIG, {}) or _WholeRun()
    if not whole.run_id and folder.parent.parent.name == RUNS:
        whole.run_id = folder.parent.name
    return whole


def _is_of_sforge_2(folder: Path) -> bool:
    """Whether sforge 2 wrote this run.

    No file names the version, but sforge 1 writes none of these.
    """
    marks = ("llm_requests.jsonl", "sessions", f"{ROUNDS}/*/judge_output.txt")
    with suppress(OSError):
        return any(any(folder.glob(mark)) for mark in marks)
    return False


def _why_void(folder: Path, final: _Final | None, config: _Config, said: bytes) -> str | None:
    if final and final.usage and final.usage.requests == final.usage.errors > 0:
        return "The model's provider refused every request."
    if final and _exited_at_once(final, config, said):
        return (
            "sforge gave up, as the agent exited within a second of being started or resumed."
            " That comes from a wrong key or an outage."
        )
    with suppress(OSError, IndexError):
        ticks = folder / "auto_eval_ticks.log"
        if ticks.is_file() and _NO_SERVER.search(ticks.read_bytes().splitlines()[-1]):
            return "The judge's server was lost during the run."
    return None


def _exited_at_once(final: _Final, config: _Config, said: bytes) -> bool:
    """Whether sforge stopped resuming the agent because it exited within a second."""
    ran, limit = final.runtime_seconds, config.settings.time_limit
    if ran is None or final.timed_out or final.is_of_a_fault:
        return False
    if ran < 1:
        return True
    if _LAST_WORDS_ON_THE_AGENT in said or _EXITED_AT_ONCE in said:
        return _EXITED_AT_ONCE in said
    # Without that log, we infer it: an agent that sforge resumes has no other way to end early.
    is_resumed = final.resume_count > 0 or config.disable_auto_resume is False
    is_early = not (limit and limit.seconds) or ran < limit.seconds - _SLACK_SECONDS
    return is_resumed and is_early and final.resume_count < _MOST_RESUMES


def _why_unfinished(final: _Final | None, limit: TimeLimit | None) -> str | None:
    """Say why a run is unfinished, or return None if it finished.

    A final result is no proof: sforge writes one after Ctrl-C too, and after its own exceptions.
    """
    if final is None:
        return f"It has no {_FINAL}, so it is still going or was killed."
    if final.is_of_a_fault:
        return "sforge itself failed during the run."
    ran, allowed = final.runtime_seconds, limit.seconds if limit else None
    if final.timed_out and ran is not None and allowed and ran < allowed - _SLACK_SECONDS:
        return f"It was stopped after {duration(ran)} of its {duration(allowed)}."
    return None


def _read(model: type[_Document], path: Path, damaged: dict[str, str]) -> _Document | None:
    """Read a JSON file, or return None if it is absent or damaged. Damage goes into `damaged`."""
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
