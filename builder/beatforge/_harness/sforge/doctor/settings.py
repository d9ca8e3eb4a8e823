"""The settings that a run will have: flags over an experiment file over the task's own."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import docker
import yaml

from beatforge._errors import UserError
from beatforge._harness.sforge.run_commands import run_options
from beatforge._task.agent_run import AgentRun

LIMITS = ("work_cpu_limit", "work_mem_limit", "judge_cpu_limit", "judge_mem_limit")


def run_config(
    task_id: str, run: AgentRun, flags: Mapping[str, object], experiment: Path | None
) -> Any:
    """An `SForgeConfig`. With an experiment file, a limit that it lacks is none, as in sforge."""
    from sforge.harness.config import load_config

    environment = dict(os.environ)
    try:
        stated = _from_experiment(experiment, task_id) if experiment else run_options(run)
        config = load_config({name: value for name, value in flags.items() if value is not None})
    except ValueError as error:
        raise UserError(f"sforge cannot read its SFORGE_ variables: {error}") from None
    finally:
        # Loading an experiment sets the variables of its `env`.
        os.environ.clear()
        os.environ.update(environment)
    from_file = ("agent_api_key", "agent_model", "backend")
    chosen = {name: stated.get(name) for name in LIMITS if getattr(config, name) is None}
    chosen |= {name: stated[name] for name in from_file if stated.get(name) and not flags.get(name)}
    config = replace(config, **chosen)
    for side in ("work", "judge"):
        memory_bytes(config, side)
    return config


def memory_bytes(config: Any, side: str) -> int | None:
    if (text := getattr(config, f"{side}_mem_limit")) is None:
        return None
    with suppress(docker.errors.DockerException, OverflowError, ValueError):
        if (size := int(docker.utils.parse_bytes(text))) > 0:
            return size
    raise UserError(f"{text!r} is no limit on memory. Write --{side}-mem-limit like 8g or 512m.")


def _from_experiment(path: Path, task_id: str) -> dict[str, Any]:
    from sforge.harness.experiment import load_experiment, resolve_task_overrides

    try:
        experiment = load_experiment(path)
    except SystemExit:
        raise UserError(f"sforge cannot read {path}; its message is above.") from None
    except (yaml.YAMLError, ValueError, TypeError, AttributeError, RecursionError) as error:
        # Not YAML's own text, which quotes a line that may hold the key.
        mark = getattr(error, "problem_mark", None)
        cause = f"line {mark.line + 1} is not YAML" if mark else error
        raise UserError(f"sforge cannot read {path}: {cause}") from None
    if task_id not in experiment.tasks:
        raise UserError(f"{path} does not list {task_id} under `tasks`. Add it.")
    task = resolve_task_overrides(experiment, task_id)
    return {name: getattr(task, name) for name in LIMITS} | {
        "agent_api_key": experiment.model.api_key,
        "agent_model": task.model or experiment.model.model,
        "backend": experiment.defaults.backend,
    }
