"""The settings that a run will have: flags over an experiment file over the task's own."""

import os
from collections.abc import Mapping
from contextlib import redirect_stderr, suppress
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import Any

import docker
import yaml

from beatforge._errors import UserError
from beatforge._harness.sforge.run_commands import EXPERIMENT, run_options
from beatforge._package.agent_run import AgentRun

LIMITS = ("work_cpu_limit", "work_mem_limit", "judge_cpu_limit", "judge_mem_limit")
_LEAST_THAT_DOCKER_TAKES = 6 << 20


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
        if (cores := getattr(config, f"{side}_cpu_limit")) is not None and cores < 0:
            raise UserError(f"{cores} is no limit on CPUs. Write --{side}-cpu-limit like 2.")
    return config


def memory_bytes(config: Any, side: str) -> int | None:
    if (text := getattr(config, f"{side}_mem_limit")) is None:
        return None
    with suppress(docker.errors.DockerException, OverflowError, ValueError):
        if (size := int(docker.utils.parse_bytes(text))) >= _LEAST_THAT_DOCKER_TAKES:
            return size
    raise UserError(f"{text!r} is no limit on memory. Write --{side}-mem-limit like 8g or 512m.")


def _from_experiment(path: Path, task_id: str) -> dict[str, Any]:
    from sforge.harness.experiment import load_experiment, resolve_task_overrides

    try:
        # Its warnings quote unknown fields, and a mistyped key is one.
        with redirect_stderr(said := StringIO()):
            experiment = load_experiment(path)
    except SystemExit:
        cause = said.getvalue().strip().rpartition("Error: ")[2]
        raise UserError(f"sforge cannot read {path}: {cause}") from None
    except (TypeError, AttributeError, RecursionError):
        raise UserError(
            f"sforge cannot read {path}: `model`, `defaults`, `tasks` and each task must be"
            f" mappings, as in the {EXPERIMENT} that `beatforge images` writes"
        ) from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        # Not YAML's own text, which quotes a line that may hold the key.
        mark = getattr(error, "problem_mark", None)
        cause = f"line {mark.line + 1} is not YAML" if mark else str(error)
        raise UserError(f"sforge cannot read {path}: {cause}") from None
    if task_id not in experiment.tasks:
        raise UserError(f"{path} does not list {task_id} under `tasks`. Add it.")
    task = resolve_task_overrides(experiment, task_id)
    if task.internet:
        raise UserError(f"{path} sets `internet`, so the agent could fetch hidden data. Remove it.")
    return {name: getattr(task, name) for name in LIMITS} | {
        "agent_api_key": experiment.model.api_key,
        "agent_model": task.model or experiment.model.model,
        "backend": experiment.defaults.backend,
    }
