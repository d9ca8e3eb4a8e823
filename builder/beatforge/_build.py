"""From verified sources to the task's ZIP and the contestant's kit."""

import tempfile
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from beatforge import _ledger
from beatforge._archives import tar_gz, write_zip
from beatforge._errors import UserError
from beatforge._files import Files, atomic_writer, digests, read_tree, sha256
from beatforge._package import FORMAT_VERSION, LEDGER, NOTICE
from beatforge._sources import fetch
from beatforge._spec import PayloadFile, judge_seconds, schema_problems, task_spec
from beatforge._task import PROJECT, Task
from beatforge._templates import TEMPLATES, render


@dataclass(frozen=True)
class Prepared:
    """What a task's `prepare(task, sources)` makes of its verified source files."""

    work: Files = field(default_factory=dict)
    judge: Files = field(default_factory=dict)
    work_sources: Collection[str] = ()
    """The source files that the kit's own ledger may name."""
    facts: dict[str, Any] = field(default_factory=dict)
    """Values for `prompt.md`."""


@dataclass(frozen=True)
class _Payload:
    file: PayloadFile
    archive: bytes
    ledger_entry: dict[str, Any]
    arrays: dict[str, Any]


def build(task: Task, source: str | None, out: Path, payload_url: str | None) -> tuple[Path, Path]:
    """Write the ZIP and the kit into `out`, and return their paths."""
    prepared = _prepare(task, source)
    prompt = render(task.folder / "prompt.md", task=task, limits=task.limits, **prepared.facts)
    with ThreadPoolExecutor() as pool:
        hidden = pool.submit(_judge_payload, task, prepared)
        work, judge = _work_payload(task, prepared, prompt), hidden.result()
    files = _package_files(task, prompt, work, judge, payload_url)
    zip_path, kit_path = out / f"{task.id}.zip", out / f"{task.id}-work.tar.gz"
    with atomic_writer(zip_path) as zip_file, atomic_writer(kit_path) as kit_file:
        write_zip(zip_file, task.id, files)
        kit_file.write(work.archive)
    return zip_path, kit_path


def _prepare(task: Task, source: str | None) -> Prepared:
    if not task.has_module("prepare"):
        return Prepared()
    with tempfile.TemporaryDirectory(prefix="beatforge-") as scratch:
        folders = {database.name: Path(scratch, database.name) for database in task.databases}
        # Importing a task's libraries takes longer than verifying its files.
        with ThreadPoolExecutor() as pool:
            module = pool.submit(task.module, "prepare")
            for database in task.databases:
                fetch(database, source, folders[database.name])
        prepared: Prepared = module.result().prepare(task, folders)
    return prepared


def _library(name: str) -> Files:
    spec = find_spec(name)
    if spec is None or spec.origin is None:
        raise UserError(f"the task ships the library {name}, which is not installed")
    return read_tree(Path(spec.origin).parent, f"{name}/")


def _definition(task: Task, **more: object) -> bytes:
    fields = {"format_version": FORMAT_VERSION, "task_id": task.id, "limits": asdict(task.limits)}
    return _ledger.to_json(fields | more)


def _work_payload(task: Task, prepared: Prepared, prompt: str) -> _Payload:
    files = {
        **read_tree(task.folder / "kit"),
        **read_tree(task.folder / "starter", "solution/"),
        **{name: data for library in task.libraries for name, data in _library(library).items()},
        **prepared.work,
        "README.md": prompt.encode(),
        "LICENSE": (PROJECT / "LICENSE").read_bytes(),
        "requirements.txt": "".join(f"{pin}\n" for pin in task.packages).encode(),
        "task.json": _definition(task),
    }
    ledger = _ledger.kit_ledger(task, prepared.work_sources, files)
    files[LEDGER] = _ledger.to_json(ledger)
    archive = tar_gz(f"{task.id}-work", files, private=False, empty_folders=["solution"])
    return _payload(task, "work", archive, files, ledger["arrays"])


def _judge_payload(task: Task, prepared: Prepared) -> _Payload:
    evaluator = read_tree(task.folder / "evaluator", "evaluator/")
    if "evaluator/__init__.py" not in evaluator:
        raise UserError(f"{task.folder} needs evaluator/__init__.py, with evaluate(job) in it")
    files = {
        **_library("beatjudge"),
        **evaluator,
        **prepared.judge,
        "task.json": _definition(task, judge_seconds=judge_seconds(task)),
    }
    archive = tar_gz(f"{task.id}-judge", files, private=True)
    return _payload(task, "judge", archive, files, _ledger.array_entries("judge", files))


def _payload(
    task: Task, side: str, archive: bytes, files: Files, arrays: dict[str, Any]
) -> _Payload:
    # The digest in the name keeps a contestant who knows the Work URL from guessing the other.
    digest = sha256(archive)
    file = PayloadFile(f"{task.id}-{side}-{digest[:16]}.tar.gz", digest)
    return _Payload(
        file, archive, {"path": f"payloads/{file.name}", "files": digests(files)}, arrays
    )


def _package_files(
    task: Task, prompt: str, work: _Payload, judge: _Payload, payload_url: str | None
) -> Files:
    spec = task_spec(task, prompt, work.file, judge.file, payload_url)
    if problems := schema_problems(spec):
        raise UserError(f"{task.folder} does not make a valid task JSON: {'; '.join(problems)}")
    readme = render(
        TEMPLATES / "operator.md.j2",
        task=task,
        notice=NOTICE,
        work=work.file,
        judge=judge.file,
        payload_url=payload_url,
    )
    files = {
        "README.md": readme.encode(),
        "ATTRIBUTION.md": render(TEMPLATES / "attribution.md.j2", task=task).encode(),
        "LICENSE": (PROJECT / "LICENSE").read_bytes(),
        "tasks/BENCHMARK.yaml": (PROJECT / "BENCHMARK.yaml").read_bytes(),
        f"tasks/{task.id}.json": _ledger.to_json(spec),
        **{payload.ledger_entry["path"]: payload.archive for payload in (work, judge)},
    }
    payloads = {"work": work.ledger_entry, "judge": judge.ledger_entry}
    ledger = _ledger.package_ledger(task, work.arrays | judge.arrays, payloads, files)
    return files | {LEDGER: _ledger.to_json(ledger)}
