"""Judges a submission as sforge 2 does, by its written contract."""

import json
import tomllib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, Self

from beatforge._errors import UserError
from beatforge._harness.sforge.auto_removed import auto_removed_containers
from beatforge._harness.sforge2.export import RESULT
from beatforge._package.archives import tar_gz
from beatforge._validation import validated


@dataclass(frozen=True)
class WorkSection:
    platform: str
    cwd: str
    cpus: int
    memory: str


@dataclass(frozen=True)
class JudgeSection:
    cmd: str
    timeout_sec: int
    cpus: int
    memory: str


@dataclass(frozen=True)
class TaskFile:
    environment: WorkSection
    judge: JudgeSection

    @classmethod
    def read(cls, benchmark: Path, task_id: str) -> Self:
        path = benchmark / "tasks" / task_id / "task.toml"
        cure = "Name the folder that `beatforge export ZIP --format edgebench` wrote."
        if not path.is_file():
            raise UserError(f"{benchmark} has no tasks/{task_id}/task.toml. {cure}")
        try:
            return validated(cls, tomllib.loads(path.read_text(encoding="utf-8")))
        except (ValueError, RecursionError) as error:
            raise UserError(f"{path} is not an exported task: {error}. {cure}") from None


@dataclass(frozen=True)
class Evaluation:
    result: dict[str, Any] | None
    """The judge's result, or None if it left no readable file."""
    output: str


def evaluate(client: Any, image: str, task: TaskFile, archive: bytes) -> Evaluation:
    """Judge a .tar.gz of solution/ in a new container of the Judge image."""
    judge, cwd, folder = task.judge, task.environment.cwd, PurePosixPath(RESULT).parent
    with auto_removed_containers(client) as engine:
        container = engine.containers.create(
            image,
            "true",
            network_mode="none",
            nano_cpus=judge.cpus * 10**9,
            mem_limit=judge.memory,
            environment={"SFORGE_CPUS": judge.cpus, "SFORGE_MEMORY": judge.memory},
        )
        container.start()
        handed_in = tar_gz(folder.name, {"submission.tar.gz": archive}, private=False)
        container.put_archive(str(folder.parent), handed_in)
        done = container.exec_run(["tar", "xzf", f"{folder}/submission.tar.gz"], workdir=cwd)
        if not done.exit_code:
            command = ["timeout", str(judge.timeout_sec), "/bin/bash", "-c", judge.cmd]
            done = container.exec_run(command, workdir=cwd)
        written = container.exec_run(["cat", RESULT])
    output = done.output.decode(errors="replace")
    try:
        return Evaluation(json.loads(written.output), output)
    except ValueError:
        return Evaluation(None, output)
