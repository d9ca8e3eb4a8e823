"""The task JSON that sforge loads, and the files that go with it."""

import json
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jsonschema

from beatcommon.environment import path_file_lines
from beatcommon.installing import DEFAULT_TORCH_INDEX, TORCH_INDEX_SETTING, is_from_torch_index
from beatforge._errors import TaskError, UserError
from beatforge._files import Files, to_json
from beatforge._folders import PROJECT
from beatforge._harness.sforge.run_commands import (
    EXPERIMENT,
    TEMPLATES,
    experiment_file,
    run_commands,
)
from beatforge._package.agent_run import harness_seconds
from beatforge._package.containers import (
    INSTALL_ROOT,
    JUDGE_COMMAND,
    JUDGE_PACKAGES,
    PLATFORMS,
    WORKSPACE,
    is_one_server,
    require_public_url,
)
from beatforge._package.ledger import HARNESS, NOTICE
from beatforge._task.modules import holds_module
from beatforge._task.task import Task
from beatforge._templates import render
from beatforge._version import __version__

PAYLOAD_HOST = "payloads.beatforge.invalid"
TORCH_INDEX_FILE = "torch-index.txt"
"""A file beside the payloads, with the options by which pip finds PyTorch during a build."""


@dataclass(frozen=True)
class PayloadFile:
    name: str
    sha256: str


@dataclass(frozen=True)
class Deployment:
    """The payloads' URLs and the platform, which a build's caller chooses. No payload has them."""

    payload_url: str | None
    """Where the Work payload will be. The agent can read this address in its image."""
    judge_payload_url: str | None
    platform: str

    def __post_init__(self) -> None:
        work, judge = self.payload_url, self.judge_payload_url
        for url, name in ((work, "the payload URL"), (judge, "the Judge payload's URL")):
            if url is not None:
                require_public_url(url, name)
        if (work is None) != (judge is None) or (work and judge and is_one_server(work, judge)):
            raise UserError(
                "the agent can read the Work payload's address, so the Judge payload needs one of"
                " its own, on another host or port. Give both --payload-url and"
                " --judge-payload-url, or neither."
            )
        if self.platform not in PLATFORMS:
            raise UserError(f"the platform is {self.platform!r}, not one of {', '.join(PLATFORMS)}")


def harness_files(
    task: Task, prompt: str, work: PayloadFile, judge: PayloadFile, deployment: Deployment
) -> Files:
    """Return the files of the ZIP that are for sforge and its operator."""
    spec = _task_spec(task, prompt, work, judge, deployment)
    if problems := schema_problems(spec):
        raise TaskError(f"{task.folder} does not make a valid task JSON: {'; '.join(problems)}")
    readme = render(
        TEMPLATES / "operator.md.j2",
        task=task,
        notice=NOTICE,
        beatforge_version=__version__,
        sforge_version=HARNESS["version"],
        has_own_code=not task.family.folder or holds_module(task.folder, "checks"),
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
                "setup_judge.sh.j2",
                packages=packages + JUDGE_PACKAGES,
                judge=judge,
                judge_url=(deployment.judge_payload_url or "").rstrip("/"),
            ),
            "eval_cmd": JUDGE_COMMAND,
            "eval_timeout": harness_seconds(task.judge_seconds),
            "parser": "structured_json",
            "selection": "valid_then_score",
            "score_direction": "maximize",
            "rescale": {"kind": "linear", "lower": 0, "upper": 100},
        },
    }


def payload_address(setup_commands: list[str]) -> str | None:
    """Return the address from which an image's set-up fetches its last payload, if it has one."""
    stated = [shlex.split(line)[0] for line in setup_commands if line.startswith("from=")]
    address = stated[-1].removeprefix("from=") if stated else None
    return None if address == f"http://{PAYLOAD_HOST}" else address


def schema_problems(spec: object) -> list[str]:
    """List what the schema finds wrong in a task JSON. sforge's own loader ignores typos."""
    schema = json.loads(Path(__file__).with_name("task.schema.json").read_bytes())
    errors = jsonschema.Draft202012Validator(schema).iter_errors(spec)
    return [f"{error.json_path}: {error.message[:200]}" for error in errors]
