"""From verified sources to the task's ZIP and the contestant's kit."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

from beatcommon.scratch import atomic_writer, scratch_folder
from beatforge._building.entries import database_entries
from beatforge._building.outputs import Built
from beatforge._building.payloads import (
    Payload,
    judge_payload,
    render_prompt,
    require_openable,
    work_payload,
)
from beatforge._files import Contents, Files, digests, read_tree, to_json
from beatforge._folders import PROJECT
from beatforge._harness.sforge.task_json import Deployment, harness_files
from beatforge._package.archives import write_zip
from beatforge._package.card import CARD, Card
from beatforge._package.ledger import (
    FORMAT_VERSION,
    HARNESS,
    LEDGER,
    NOTICE,
    Ledger,
    provenance_digest,
)
from beatforge._package.locks import LOCK
from beatforge._package.operator_files import ONE_JUDGEMENT_STATEMENT, REFERENCE
from beatforge._sources.source import Source
from beatforge._task.family import Prepared
from beatforge._task.task import Task
from beatforge._templates import TEMPLATES, render


def write_package(task: Task, source: Source, out: Path, deployment: Deployment) -> Built:
    with scratch_folder() as sources, scratch_folder() as scratch:
        return _write(task, _prepare(task, source, sources), scratch, out, deployment)


def _write(
    task: Task, prepared: Prepared, scratch: Path, out: Path, deployment: Deployment
) -> Built:
    prompt = render_prompt(task, prepared)
    with ThreadPoolExecutor() as pool:
        hidden = pool.submit(judge_payload, task, prepared, scratch)
        work, judge = work_payload(task, prepared, prompt, scratch), hidden.result()
    files = {
        **harness_files(task, prompt, work.file, judge.file, deployment),
        **(read_tree(task.oracle, REFERENCE) if task.oracle else {}),
        **({CARD: Card.read(card).as_json()} if (card := task.folder / CARD).is_file() else {}),
        LOCK: task.lock.encode(),
        "ATTRIBUTION.md": render(TEMPLATES / "attribution.md.j2", task=task).encode(),
        "LICENSE": (PROJECT / "LICENSE").read_bytes(),
    }
    if (statement := render_prompt(task, prepared, one_judgement=True)) != prompt:
        files[ONE_JUDGEMENT_STATEMENT] = statement.encode()
    files[LEDGER] = to_json(_ledger(task, work, judge, files))
    payloads = {payload.ledger_entry["path"]: payload.archive for payload in (work, judge)}
    whole: Contents = {**files, **payloads}
    require_openable(task, "the ZIP", whole)
    built = Built(zip=out / f"{task.id}.zip", kit=out / f"{task.id}-work.tar.gz")
    with (
        atomic_writer(built.zip, "--out") as zip_file,
        atomic_writer(built.kit, "--out") as kit_file,
        work.archive.open("rb") as kit,
    ):
        write_zip(zip_file, task.id, whole)
        shutil.copyfileobj(kit, kit_file)
    return built


def _prepare(task: Task, source: Source, scratch: Path) -> Prepared:
    folders = {database.name: scratch / database.name for database in task.databases}
    # Importing a task's libraries takes longer than verifying its files.
    with ThreadPoolExecutor() as pool:
        preparer = pool.submit(task.family.preparer, task)
        for database in task.databases:
            source.fetch(database, folders[database.name])
    return preparer.result()(task, folders)


def _ledger(task: Task, work: Payload, judge: Payload, files: Files) -> Ledger:
    databases, arrays = database_entries(task), work.arrays | judge.arrays
    return Ledger(
        format_version=FORMAT_VERSION,
        task_id=task.id,
        notice=NOTICE,
        harness=HARNESS,
        about=task.about,
        packages=task.packages,
        extra_packages=task.named_packages(extra=True),
        agent_run=asdict(task.agent_run),
        sealed=task.family.sealed_facts(task),
        provenance=task.provenance,
        databases=databases,
        arrays=arrays,
        payloads={"work": work.ledger_entry, "judge": judge.ledger_entry},
        files=digests(files) | {p.ledger_entry["path"]: p.file.sha256 for p in (work, judge)},
        provenance_sha256=provenance_digest(databases, arrays, task.provenance),
    )
