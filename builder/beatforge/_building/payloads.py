"""The two payloads: what the contestant gets, and what only the judge has."""

from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path

from beatcommon.packages import EXTRA_REQUIREMENTS, REQUIREMENTS
from beatforge._building.entries import array_entries, database_entries
from beatforge._errors import TaskError
from beatforge._files import Contents, Files, digest_of, digests, read_tree, size_of, to_json
from beatforge._folders import PROJECT
from beatforge._harness.sforge.task_json import PayloadFile
from beatforge._package.archives import write_tar_gz
from beatforge._package.ledger import (
    FORMAT_VERSION,
    LEDGER,
    ArrayEntry,
    Digests,
    KitLedger,
    PayloadEntry,
    Side,
)
from beatforge._package.reader import MAX_UNPACKED_BYTES
from beatforge._task.family import Prepared
from beatforge._task.task import Task
from beatforge._templates import render

COMMON_LIBRARY = "beatcommon"
"""The judge needs it, and so may any library of the kit."""


@dataclass(frozen=True)
class Payload:
    file: PayloadFile
    archive: Path
    ledger_entry: PayloadEntry
    arrays: dict[str, ArrayEntry]


def render_prompt(task: Task, prepared: Prepared, *, one_judgement: bool = False) -> str:
    folders = task.template_folders
    prompt = next((f for f in folders if (f / "prompt.md").exists()), task.folder) / "prompt.md"
    values = {"task": task, "limits": task.limits, "one_judgement": one_judgement}
    return render(prompt, folders, **values | prepared.facts)


def work_files(task: Task, prepared: Prepared, prompt: str) -> Contents:
    libraries = [*task.libraries, COMMON_LIBRARY] if task.libraries else []
    extra = task.extra_requirements.encode()
    return {
        **task.kit_files,
        **read_tree(task.path("starter"), "solution/"),
        **{name: data for each in libraries for name, data in _library(task, each).items()},
        **prepared.work,
        "README.md": prompt.encode(),
        "LICENSE": (PROJECT / "LICENSE").read_bytes(),
        **({EXTRA_REQUIREMENTS: extra} if extra else {}),
        REQUIREMENTS: "".join(f"{pin}\n" for pin in task.packages).encode(),
        "task.json": _settings(task, prepared),
    }


def judge_files(task: Task, prepared: Prepared) -> Contents:
    evaluator = read_tree(task.path("evaluator"), "evaluator/")
    if "evaluator/__init__.py" not in evaluator:
        raise TaskError(f"{task.folder} needs evaluator/__init__.py, with evaluate(job) in it")
    return {
        **_library(task, "beatjudge"),
        **_library(task, COMMON_LIBRARY),
        **evaluator,
        **prepared.judge,
        "task.json": _settings(task, prepared, judge_seconds=task.judge_seconds),
    }


def work_payload(task: Task, prepared: Prepared, prompt: str, scratch: Path) -> Payload:
    files = work_files(task, prepared, prompt)
    ledger = KitLedger(
        format_version=FORMAT_VERSION,
        task_id=task.id,
        databases=database_entries(task, prepared.work_sources),
        arrays=array_entries("work", files),
        files=digests(files),
    )
    own = {LEDGER: to_json(ledger)}
    archive = _packed(task, "work", {**files, **own}, scratch)
    listed = ledger["files"] | digests(own)
    return _payload(task, "work", archive, listed, ledger["arrays"])


def judge_payload(task: Task, prepared: Prepared, scratch: Path) -> Payload:
    files = judge_files(task, prepared)
    archive = _packed(task, "judge", files, scratch)
    return _payload(task, "judge", archive, digests(files), array_entries("judge", files))


def require_openable(task: Task, what: str, files: Contents) -> None:
    if (size := size_of(files)) > MAX_UNPACKED_BYTES:
        raise TaskError(
            f"{what} of {task.id} would hold {size / 1e6:,.0f} MB, and beatforge opens at most"
            f" {MAX_UNPACKED_BYTES / 1e6:,.0f}. Give the task less data."
        )


def _packed(task: Task, side: Side, files: Contents, scratch: Path) -> Path:
    require_openable(task, f"the {side} payload", files)
    top, empty = f"{task.id}-{side}", ["solution"] if side == "work" else []
    with (scratch / side).open("wb") as file:
        write_tar_gz(file, top, files, private=side == "judge", empty_folders=empty)
    return scratch / side


def _library(task: Task, name: str) -> Files:
    try:
        spec = find_spec(name)
    except (ImportError, ValueError):
        spec = None
    if spec is None or spec.origin is None:
        raise TaskError(f"{task.definition_path}: libraries names {name}, which is not installed")
    return read_tree(Path(spec.origin).parent, f"{name}/")


def _settings(task: Task, prepared: Prepared, **more: object) -> bytes:
    fields = {"format_version": FORMAT_VERSION, "task_id": task.id, "limits": asdict(task.limits)}
    return to_json(prepared.settings | fields | more)


def _payload(
    task: Task, side: str, archive: Path, files: Digests, arrays: dict[str, ArrayEntry]
) -> Payload:
    # The digest in the name keeps a contestant who knows the Work URL from guessing the other.
    digest = digest_of(archive)
    file = PayloadFile(f"{task.id}-{side}-{digest[:16]}.tar.gz", digest)
    entry = PayloadEntry(path=f"payloads/{file.name}", files=files)
    return Payload(file, archive, entry, arrays)
