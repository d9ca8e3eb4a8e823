"""The two payloads: what the contestant gets, and what only the judge has."""

from dataclasses import asdict, dataclass
from pathlib import Path

from beatcommon.packages import EXTRA_REQUIREMENTS, REQUIREMENTS
from beatforge._building.entries import array_entries, database_entries
from beatforge._errors import TaskError
from beatforge._files import Contents, digest_of, digests, size_of, to_json
from beatforge._folders import PROJECT
from beatforge._harness.sforge.task_json import PayloadFile
from beatforge._package.archives import write_tar_gz
from beatforge._package.card import Card
from beatforge._package.ledger import (
    FORMAT_VERSION,
    LEDGER,
    ArrayEntry,
    Digests,
    KitLedger,
    PayloadEntry,
    Side,
)
from beatforge._package.locks import LOCK
from beatforge._package.reader import MAX_UNPACKED_BYTES
from beatforge._task.shipped import payload_files
from beatforge._task.steps import Prepared
from beatforge._task.task import Task
from beatforge._templates import render_each


@dataclass(frozen=True)
class Content:
    """A payload's files before it has its statement and is packed."""

    files: Contents
    arrays: dict[str, ArrayEntry]


@dataclass(frozen=True)
class Payload:
    file: PayloadFile
    archive: Path
    ledger_entry: PayloadEntry


def render_prompts(task: Task, prepared: Prepared, card: Card | None) -> tuple[str, str]:
    """Return the usual statement, and the one for a harness that judges only once, at the end."""
    folders = task.template_folders
    prompt = next((f for f in folders if (f / "prompt.md").exists()), task.folder) / "prompt.md"
    facts = task.family.facts_from_card(task, card) | prepared.facts
    values = {"task": task, "limits": task.limits}
    usual, for_one_judgement = render_each(
        prompt, folders, [values | {"one_judgement": once} | facts for once in (False, True)]
    )
    return usual, for_one_judgement


def work_content(task: Task, prepared: Prepared) -> Content:
    _require_no_unused_files(task)
    extra = task.extra_requirements.encode()
    files = {
        **payload_files(task, "work", prepared),
        "LICENSE": (PROJECT / "LICENSE").read_bytes(),
        **({EXTRA_REQUIREMENTS: extra} if extra else {}),
        REQUIREMENTS: "".join(f"{pin}\n" for pin in task.packages).encode(),
        "task.json": _settings(task, prepared),
    }
    return Content(files, array_entries("work", files))


def judge_content(task: Task, prepared: Prepared) -> Content:
    files = {
        **payload_files(task, "judge", prepared),
        "task.json": _settings(task, prepared, judge_seconds=task.judge_seconds),
    }
    if "evaluator/__init__.py" not in files:
        raise TaskError(f"{task.folder} needs evaluator/__init__.py, with evaluate(job) in it")
    return Content(files, array_entries("judge", files))


def _require_no_unused_files(task: Task) -> None:
    """Refuse a file in the task's folder that looks meant for the kit, but would not reach it."""
    lists = list(filter(Path.exists, (task.folder / EXTRA_REQUIREMENTS, task.folder / LOCK)))
    if lists and task.path(REQUIREMENTS).parent != task.folder:
        raise TaskError(
            f"{lists[0]} would not be used, as the packages are the family's. Copy"
            f" {task.path(REQUIREMENTS)} beside it, or remove it."
        )
    if (task.folder / "solution").exists() and not (task.folder / "starter").exists():
        raise TaskError(
            f"{task.folder / 'solution'} would not be used. The kit's solution/ comes from"
            " starter/: rename it, or move it into reference/."
        )


def work_payload(
    task: Task, prepared: Prepared, content: Content, prompt: str, scratch: Path
) -> Payload:
    files = {**content.files, "README.md": prompt.encode()}
    ledger = KitLedger(
        format_version=FORMAT_VERSION,
        task_id=task.id,
        databases=database_entries(task, prepared.work_sources),
        arrays=content.arrays,
        files=digests(files),
    )
    own = {LEDGER: to_json(ledger)}
    archive = _packed(task, "work", {**files, **own}, scratch)
    return _payload(task, "work", archive, ledger["files"] | digests(own))


def judge_payload(task: Task, content: Content, scratch: Path) -> Payload:
    archive = _packed(task, "judge", content.files, scratch)
    return _payload(task, "judge", archive, digests(content.files))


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


def _settings(task: Task, prepared: Prepared, **more: object) -> bytes:
    fields = {"format_version": FORMAT_VERSION, "task_id": task.id, "limits": asdict(task.limits)}
    return to_json(prepared.settings | fields | more)


def _payload(task: Task, side: str, archive: Path, files: Digests) -> Payload:
    digest = digest_of(archive)
    file = PayloadFile(f"{task.id}-{side}-{digest[:16]}.tar.gz", digest)
    return Payload(file, archive, PayloadEntry(path=f"payloads/{file.name}", files=files))
