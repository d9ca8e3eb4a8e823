"""The settings that a run will have, from its flags and its experiment file or the task."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import redirect_stderr, suppress
from dataclasses import dataclass, fields, replace
from io import StringIO
from pathlib import Path
from typing import Any

import docker
import yaml

from beatforge._errors import UserError
from beatforge._harness.sforge.literal_keys import require_no_literal_key
from beatforge._harness.sforge.run_commands import EXPERIMENT, USUAL_AGENT, run_options
from beatforge._package.agent_run import AgentRun

LIMITS = ("work_cpu_limit", "work_mem_limit", "judge_cpu_limit", "judge_mem_limit")
_LEAST_THAT_DOCKER_TAKES = 6 << 20
_IN_THE_CONFIG = ("agent_api_key", "agent_api_base_url", "agent_model", "agent_effort", "backend")


@dataclass(frozen=True)
class RunSetup:
    config: Any
    """sforge's own settings, as an `SForgeConfig`."""
    agent: str | None
    options: dict[str, Any]
    """The run's options by their names in an experiment file. None means sforge's default."""
    ignored_keys: list[str]
    """The keys of the experiment file that sforge ignores."""


def run_setup(
    task_id: str, run: AgentRun, flags: Mapping[str, Any], experiment: Path | None
) -> RunSetup:
    """Work out the settings that sforge would give a run.

    If there is an experiment file, a setting that it lacks gets sforge's default, not the task's.
    """
    from sforge.harness.config import load_config

    environment, given = dict(os.environ), {n: v for n, v in flags.items() if v is not None}
    stated: dict[str, Any] = {"agent": USUAL_AGENT, **run_options(run)}
    try:
        stated = _from_experiment(experiment, task_id) if experiment else stated
        config = load_config({name: value for name, value in given.items() if name != "agent"})
    except ValueError as error:
        raise UserError(f"sforge cannot read its SFORGE_ variables: {error}") from None
    finally:
        # Loading an experiment sets the variables of its `env`.
        os.environ.clear()
        os.environ.update(environment)
    chosen = {name: stated.get(name) for name in LIMITS if getattr(config, name) is None}
    chosen |= {n: stated[n] for n in _IN_THE_CONFIG if stated.get(n) and not given.get(n)}
    config = replace(config, **chosen)
    for side in ("work", "judge"):
        memory_bytes(config, side)
        if (cores := getattr(config, f"{side}_cpu_limit")) is not None and cores < 0:
            raise UserError(f"{cores} is no limit on CPUs. Write --{side}-cpu-limit like 2.")
    options = stated | {name: getattr(config, name) for name in LIMITS}
    options["timeout"] = stated["timeout"] or config.agent_timeout
    ignored = list(_ignored_keys(experiment)) if experiment else []
    return RunSetup(config, given.get("agent", stated["agent"]), options, ignored)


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
        # sforge's warnings quote unknown fields, and a mistyped API key would be one, so hold them
        # back.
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
        # PyYAML's own message quotes the line, which may hold the API key, so give only its number.
        mark = getattr(error, "problem_mark", None)
        cause = f"line {mark.line + 1} is not YAML" if mark else str(error)
        raise UserError(f"sforge cannot read {path}: {cause}") from None
    require_no_literal_key(path)
    if task_id not in experiment.tasks:
        raise UserError(f"{path} does not list {task_id} under `tasks`. Add it.")
    task = resolve_task_overrides(experiment, task_id)
    if task.internet:
        raise UserError(f"{path} sets `internet`, so the agent could fetch hidden data. Remove it.")
    return dict(vars(task)) | {
        "agent_api_key": experiment.model.api_key,
        "agent_api_base_url": experiment.model.api_base_url,
        "agent_model": task.model or experiment.model.model,
        "agent_effort": task.effort,
        "backend": experiment.defaults.backend,
    }


def _ignored_keys(path: Path) -> Iterator[str]:
    from sforge.harness.experiment import ModelConfig, TaskOverrides

    document = yaml.safe_load(path.read_bytes())
    settings = {field.name for field in fields(TaskOverrides)} | {"cpu_limit", "mem_limit"}
    sections = [
        ("", document, {"env", "model", "defaults", "tasks", "stagger"}),
        ("model.", document.get("model"), {field.name for field in fields(ModelConfig)}),
        ("defaults.", document.get("defaults"), settings),
        *(
            (f"tasks.{task}.", section, settings - {"backend", "judge_url"})
            for task, section in document["tasks"].items()
        ),
    ]
    for place, section, known in sections:
        # Where the space after a colon is missing, the key runs on into the secret.
        unknown = (re.sub(r"(?s)[:=].*", ":…", str(k)) for k in section or () if k not in known)
        yield from (place + key for key in unknown)
