"""The task JSON that sforge loads, and the files that go with it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jsonschema

from beatcommon.environment import path_file_lines
from beatcommon.installing import DEFAULT_TORCH_INDEX, TORCH_INDEX_SETTING, is_from_torch_index
from beatforge._errors import TaskError
from beatforge._files import Files, to_json
from beatforge._folders import PROJECT
from beatforge._harness.sforge.run_commands import (
    EXPERIMENT,
    TEMPLATES,
    experiment_file,
    run_commands,
)
from beatforge._package.agent_run import harness_seconds
from beatforge._package.containers import INSTALL_ROOT, JUDGE_COMMAND, JUDGE_PACKAGES, WORKSPACE
from beatforge._package.ledger import HARNESS, NOTICE
from beatforge._task.task import Task
from beatforge._templates import render

PAYLOAD_HOST = "payloads.beatforge.invalid"
TORCH_INDEX_FILE = "torch-index.txt"
"""On that host. With these options of pip a build finds PyTorch, under the same tags."""


@dataclass(frozen=True)
class PayloadFile:
    name: str
    sha256: str


@dataclass(frozen=True)
class Deployment:
    """What a build's caller chooses. Neither payload depends on it."""

    payload_url: str | None
    platform: str


def harness_files(
    task: Task, prompt: str, work: PayloadFile, judge: PayloadFile, deployment: Deployment
) -> Files:
    """The part of the ZIP that is for sforge and its operator."""
    spec = _task_spec(task, prompt, work, judge, deployment)
    if problems := schema_problems(spec):
        raise TaskError(f"{task.folder} does not make a valid task JSON: {'; '.join(problems)}")
    readme = render(
        TEMPLATES / "operator.md.j2",
        task=task,
        notice=NOTICE,
        sforge_version=HARNESS["version"],
        work=work,
        judge=judge,
        deployment=deployment,
        commands=run_commands(
            task.id, task.agent_run, zip_word=f"{task.id}.zip", folder_word=f'"$PWD"/{task.id}'
        ),
    )
    return {
        "README.md": readme.encode(),
        EXPERIMENT: experiment_file(task.id, task.agent_run),
        "tasks/BENCHMARK.yaml": (PROJECT / "BENCHMARK.yaml").read_bytes(),
        f"tasks/{task.id}.json": to_json(spec),
    }


def _task_spec(
    task: Task, prompt: str, work: PayloadFile, judge: PayloadFile, deployment: Deployment
) -> dict[str, Any]:
    packages = [*task.packages, *map(str, task.extra_pins)]

    def setup(script: str, **values: Any) -> list[str]:
        return render(
            TEMPLATES / script,
            host=PAYLOAD_HOST,
            url=(deployment.payload_url or "").rstrip("/"),
            workspace=WORKSPACE,
            root=INSTALL_ROOT,
            work=work,
            from_torch_index=[str(pin) for pin in task.package_pins if is_from_torch_index(pin)],
            torch_index=DEFAULT_TORCH_INDEX,
            torch_index_file=TORCH_INDEX_FILE,
            torch_index_setting=TORCH_INDEX_SETTING,
            **values,
        ).splitlines()

    return {
        "task_id": task.id,
        "name": task.name,
        "base_image": "python",
        "platform": deployment.platform,
        "cwd": WORKSPACE,
        "submit_paths": ["solution/"],
        "submit_exclude": ["__pycache__"],
        "internet": False,
        "work": {
            "specs_dir": WORKSPACE,
            "agent_query": prompt,
            "setup_cmds": setup(
                "setup_work.sh.j2", packages=packages, path_file=path_file_lines(WORKSPACE)
            ),
        },
        "judge": {
            "setup_cmds": setup(
                "setup_judge.sh.j2", packages=packages + JUDGE_PACKAGES, judge=judge
            ),
            "eval_cmd": JUDGE_COMMAND,
            "eval_timeout": harness_seconds(task.judge_seconds),
            "parser": "structured_json",
            "selection": "valid_then_score",
            "score_direction": "maximize",
            "rescale": {"kind": "linear", "lower": 0, "upper": 100},
        },
    }


def schema_problems(spec: object) -> list[str]:
    """sforge's loader ignores unknown keys and misspelt values; the schema does not."""
    schema = json.loads(Path(__file__).with_name("task.schema.json").read_bytes())
    errors = jsonschema.Draft202012Validator(schema).iter_errors(spec)
    return [f"{error.json_path}: {error.message[:200]}" for error in errors]
