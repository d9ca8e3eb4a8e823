"""Reads the trials that Harbor logs in JOBS/JOB/TRIAL. Each is a run of one round."""

import json
import math
import os
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Annotated, TypeVar

from pydantic import AwareDatetime, BaseModel, Field, JsonValue

from beatforge._package.containers import WORKSPACE
from beatforge._runs.run import (
    Run,
    Settings,
    Submission,
    TimeLimit,
    Usage,
    provider_at,
    short_digest,
)
from beatforge._runs.usage import Dollars, Tokens
from beatforge._validation import validated

_RESULT, _ROUND = "result.json", "final"
_SOLUTION = f"artifacts{WORKSPACE}/solution"
_DAMAGE = (ValueError, RecursionError, OSError)
_Document = TypeVar("_Document")
_Positive = Annotated[float, Field(gt=0, lt=1e9)]


class _Model(BaseModel):
    name: str
    provider: str | None = None


class _Agent(BaseModel):
    name: str
    version: str | None = None
    model_info: _Model | None = None


class _AgentConfig(BaseModel):
    name: str | None = None
    model_name: str | None = None
    base_url: str | None = None
    kwargs: dict[str, JsonValue] = {}
    override_timeout_sec: _Positive | None = None
    max_timeout_sec: _Positive | None = None
    extra_allowed_hosts: list[str] = []
    load_trajectory: str | None = None
    skills: list[JsonValue] = []
    mcp_servers: list[JsonValue] = []

    @property
    def effort(self) -> str | None:
        """The model's reasoning effort, which OpenCode calls its variant."""
        effort = self.kwargs.get("reasoning_effort") or self.kwargs.get("variant")
        return None if effort is None else str(effort)

    def provider(self, named: str | None) -> str | None:
        return " at ".join(filter(None, (named, provider_at(self.base_url)))) or None


class _Environment(BaseModel):
    override_cpus: _Positive | None = None
    override_memory_mb: _Positive | None = None
    override_storage_mb: _Positive | None = None
    override_gpus: Annotated[int, Field(ge=0)] | None = None
    override_tpu: JsonValue = None
    extra_docker_compose: list[str] = []
    mounts: list[JsonValue] | None = None
    extra_allowed_hosts: list[str] = []


class _SourceTrial(BaseModel):
    trial_id: str | None = None
    path: PurePosixPath | None = None


class _Config(BaseModel):
    trial_name: str | None = None
    agent: _AgentConfig = _AgentConfig()
    timeout_multiplier: _Positive = 1
    agent_timeout_multiplier: _Positive | None = None
    source_trial: _SourceTrial | None = None
    environment: _Environment = _Environment()
    extra_instructions: list[str] = []
    extra_instruction_paths: list[str] = []

    @property
    def settings(self) -> Settings:
        """The trial's settings. Harbor logs only those that differ from the task's."""
        agent, given = self.agent, self.environment
        factor = self.agent_timeout_multiplier or self.timeout_multiplier
        hosts = sorted({*agent.extra_allowed_hosts, *given.extra_allowed_hosts})
        private = {
            "extra hosts": hosts,
            "extra instructions": [*self.extra_instruction_paths, *self.extra_instructions],
            "extra tools": [*agent.skills, *agent.mcp_servers],
            "earlier trajectory": agent.load_trajectory,
            "extra set-up": [*(given.mounts or ()), *given.extra_docker_compose],
            "TPU": given.override_tpu,
        }
        extras = [f"{what} {short_digest(value)}" for what, value in private.items() if value]
        if given.override_gpus:
            extras.append(f"{given.override_gpus} GPU{'s' * (given.override_gpus > 1)}")
        if given.override_storage_mb:
            extras.append(f"{given.override_storage_mb / 1024:g} GB of disk")
        return Settings(
            harness="Harbor",
            internet=any(host == "*" or "physionet" in host.lower() for host in hosts) or None,
            time_limit=TimeLimit(
                agent.override_timeout_sec, agent.max_timeout_sec or math.inf, factor
            ),
            work_cores=given.override_cpus,
            work_memory_gib=given.override_memory_mb / 1024 if given.override_memory_mb else None,
            extras=tuple(extras),
        )

    @property
    def regrade_of(self) -> frozenset[str]:
        source = self.source_trial or _SourceTrial()
        return frozenset(filter(None, (source.trial_id, source.path.name if source.path else None)))


class _Rewards(BaseModel):
    reward: float = Field(ge=0, le=1)
    valid: bool = True


class _Verdict(BaseModel):
    rewards: _Rewards | None = None


class _Policy(BaseModel):
    has_valid_reward: bool = True


class _Exception(BaseModel):
    exception_type: str = "an error"
    policy: _Policy = _Policy()


class _Span(BaseModel):
    started_at: AwareDatetime | None = None
    finished_at: AwareDatetime | None = None

    @property
    def seconds(self) -> float | None:
        start, end = self.started_at, self.finished_at
        return max((end - start).total_seconds(), 0) if start and end else None


class _Spent(BaseModel):
    n_input_tokens: Tokens | None = None
    n_output_tokens: Tokens | None = None
    cost_usd: Dollars | None = None


class _Result(BaseModel):
    task_name: str
    agent_info: _Agent
    id: str | None = None
    trial_name: str | None = None
    config: _Config = _Config()
    verifier_result: _Verdict | None = None
    exception_info: _Exception | None = None
    started_at: AwareDatetime | None = None
    agent_execution: _Span | None = None
    agent_result: _Spent | None = None


class _Release(BaseModel):
    version: str | None = None


class _Lock(BaseModel):
    harbor: _Release


def is_trial(folder: Path, names: list[str]) -> bool:
    """Whether a folder that holds these names is a trial, or what is left of one."""
    has_its_folders = "config.json" in names and not {"artifacts", "verifier"}.isdisjoint(names)
    if "trial.log" in names or has_its_folders or os.path.isdir(folder / _SOLUTION):
        return True
    # The result of a whole job has this name too, but other fields.
    return _optional(_Result, folder / _RESULT) is not None


def read_trial(folder: Path) -> tuple[str | None, Run]:
    """Read a trial, and return its task's ID, if the log tells it, and the run."""
    damage = why_unfinished = None
    try:
        result = validated(_Result, json.loads((folder / _RESULT).read_bytes()))
        return result.task_name.rpartition("/")[2], _run_of(result, folder)
    except FileNotFoundError:
        why_unfinished = f"It has no {_RESULT}, so it is still going or was killed."
    except _DAMAGE as error:
        damage = (
            f"{folder / _RESULT} is not a whole Harbor result ({error})."
            " Restore it, or move the trial out of the job."
        )
    config = _optional(_Config, folder / "config.json") or _Config()
    provider, model = ["", *(config.agent.model_name or "").split("/", 1)][-2:]
    return None, Run(
        id=folder.name,
        folder=folder,
        agent=config.agent.name,
        model=model or None,
        effort=config.agent.effort,
        without_report=[Submission(_ROUND, folder / _SOLUTION)],
        damage=damage,
        logged_id=config.trial_name or folder.name,
        regrade_of=config.regrade_of,
        settings=replace(
            config.settings,
            harness_version=_version_of_the_job(folder.parent),
            provider=config.agent.provider(provider),
        ),
        why_unfinished=why_unfinished,
    )


def _run_of(result: _Result, folder: Path) -> Run:
    # Harbor writes the settings into the result too, and both are the same.
    has_config = "config" in result.model_fields_set
    config = (
        result.config if has_config else _optional(_Config, folder / "config.json") or _Config()
    )
    rewards = result.verifier_result.rewards if result.verifier_result else None
    score = round(100 * rewards.reward, 4) if rewards and rewards.valid else None
    model, error, spent = result.agent_info.model_info, result.exception_info, result.agent_result
    # Harbor logs the version "unknown" for an agent that failed to install.
    version = None if result.agent_info.version == "unknown" else result.agent_info.version
    seconds = result.agent_execution.seconds if result.agent_execution else None
    usage = Usage(spent.n_input_tokens, spent.n_output_tokens, spent.cost_usd) if spent else Usage()
    return Run(
        id=folder.name,
        folder=folder,
        agent=result.agent_info.name,
        model=model.name if model else None,
        effort=config.agent.effort,
        began=result.started_at.timestamp() if result.started_at else None,
        rounds=[Submission(_ROUND, folder / _SOLUTION, seconds, score)],
        without_score=[] if rewards else [_ROUND],
        logged_id=result.trial_name or folder.name,
        unique_id=result.id,
        regrade_of=config.regrade_of,
        settings=replace(
            config.settings,
            harness_version=_version_of_the_job(folder.parent),
            agent_version=version,
            provider=config.agent.provider(model.provider if model else None),
        ),
        usage=None if usage == Usage() else usage,
        why_void=f"Harbor marks its reward invalid, after {error.exception_type}."
        if error and not error.policy.has_valid_reward
        else None,
    )


def _version_of_the_job(job: Path) -> str | None:
    lock = _optional(_Lock, job / "lock.json")
    return lock.harbor.version if lock else None


def _optional(model: type[_Document], path: Path) -> _Document | None:
    try:
        return validated(model, json.loads(path.read_bytes())) if path.is_file() else None
    except _DAMAGE:
        return None
