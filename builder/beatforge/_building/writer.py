"""Builds a task's ZIP from its source files, and copies out the Work payload as the kit.

Each side, Work and Judge, is first gathered as `Content` and then packed as a `Payload`.
"""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path

from beatcommon.scratch import atomic_writer, scratch_folder
from beatforge._building.entries import database_entries
from beatforge._building.outputs import Built
from beatforge._building.payloads import (
    Content,
    Payload,
    judge_content,
    judge_payload,
    render_prompts,
    require_openable,
    work_content,
    work_payload,
)
from beatforge._files import Contents, Files, digests, in_folder, read_tree, to_json
from beatforge._folders import PROJECT
from beatforge._harness.sforge.task_json import Deployment, harness_files
from beatforge._outputs import KIT, PACKAGE, require_replaceable
from beatforge._package.archives import write_zip
from beatforge._package.card import CARD, Card, Subject, is_other_data
from beatforge._package.ledger import (
    FORMAT_VERSION,
    HARNESS,
    LEDGER,
    NOTICE,
    ArrayEntry,
    Digests,
    Ledger,
    provenance_digest,
)
from beatforge._package.locks import LOCK
from beatforge._package.operator_files import ONE_JUDGEMENT_STATEMENT, REFERENCE
from beatforge._sources.source import Source
from beatforge._task.carried import carried_files
from beatforge._task.own_checks import ledger_entries
from beatforge._task.shipped import generated_digests
from beatforge._task.steps import Prepared
from beatforge._task.task import Task
from beatforge._templates import TEMPLATES, render
from beatforge._version import __version__


def write_package(task: Task, source: Source, out: Path, deployment: Deployment) -> Built:
    built = Built(out / f"{task.id}.zip", out / f"{task.id}-work.tar.gz")
    require_replaceable(built.zip, PACKAGE)
    require_replaceable(built.kit, KIT)
    with scratch_folder() as sources, scratch_folder() as scratch:
        return _write(task, _prepare(task, source, sources), scratch, built, deployment)


def _write(
    task: Task, prepared: Prepared, scratch: Path, built: Built, deployment: Deployment
) -> Built:
    with ThreadPoolExecutor() as pool:
        gathering = pool.submit(judge_content, task, prepared)
        for_work, for_judge = work_content(task, prepared), gathering.result()
        packing_judge = pool.submit(judge_payload, task, for_judge, scratch)
        # The oracle is the one reference solution that ships, to show that the task can be solved.
        oracle = read_tree(task.oracle) if task.oracle else {}
        generated = generated_digests(task, prepared)
        card, warnings = _current_card(task, for_work, for_judge, generated, oracle)
        prompt, for_one_judgement = render_prompts(task, prepared, card)
        packing_work = pool.submit(work_payload, task, prepared, for_work, prompt, scratch)
        files = {
            **carried_files(task),
            **in_folder(REFERENCE, oracle),
            **({CARD: card.as_json()} if card else {}),
            LOCK: task.lock.encode(),
            "ATTRIBUTION.md": render(TEMPLATES / "attribution.md.j2", task=task).encode(),
            "LICENSE": (PROJECT / "LICENSE").read_bytes(),
        }
        if for_one_judgement != prompt:
            files[ONE_JUDGEMENT_STATEMENT] = for_one_judgement.encode()
        work, judge = packing_work.result(), packing_judge.result()
    files |= harness_files(task, prompt, work.file, judge.file, deployment)
    files[LEDGER] = to_json(
        _ledger(task, generated, for_work.arrays | for_judge.arrays, work, judge, files)
    )
    payloads = {payload.ledger_entry["path"]: payload.archive for payload in (work, judge)}
    whole: Contents = {**files, **payloads}
    require_openable(task, "the ZIP", whole)
    with (
        atomic_writer(built.zip, "--out") as zip_file,
        atomic_writer(built.kit, "--out") as kit_file,
        work.archive.open("rb") as packed_kit,
    ):
        write_zip(zip_file, task.id, whole)
        shutil.copyfileobj(packed_kit, kit_file)
    return replace(built, warnings=(*prepared.warnings, *warnings))


def _current_card(
    task: Task, for_work: Content, for_judge: Content, generated: Digests, oracle: Files
) -> tuple[Card | None, list[str]]:
    """Return the task's card of baseline scores, or a warning if it is out of date.

    A card holds the digest of its `Subject`, which is all that those scores depend on.
    """
    if not (path := task.folder / CARD).is_file():
        return None, []
    card, sides = Card.read(path), {"work": for_work, "judge": for_judge}
    files = {f"{side}/{n}": file for side, each in sides.items() for n, file in each.files.items()}
    solution = "work/solution/"
    subject = Subject(
        task_id=task.id,
        version=task.version,
        databases=database_entries(task),
        arrays=for_work.arrays | for_judge.arrays,
        provenance=task.provenance,
        files=digests({name: file for name, file in files.items() if is_other_data(name)}),
        # What a family generates follows from its arrays. A task's own code may make anything.
        generated={} if task.family_name else generated,
        limits=task.limits,
        starter=digests(
            {n.removeprefix(solution): file for n, file in files.items() if n.startswith(solution)}
        ),
        reference=digests(oracle),
    )
    if card.subject_sha256 == subject.digest:
        return card, []
    return None, [
        f"{path} was measured on another task, version, data, limits or solutions, so none of its"
        " scores is in the ZIP. Measure it again with `make card`, or remove it"
    ]


def _prepare(task: Task, source: Source, scratch: Path) -> Prepared:
    folders = {database.name: scratch / database.name for database in task.databases}
    # Importing a task's libraries takes longer than verifying its files.
    with ThreadPoolExecutor() as pool:
        preparer = pool.submit(task.family.preparer, task)
        for database in task.databases:
            source.fetch(database, folders[database.name])
    return preparer.result()(task, folders)


def _ledger(
    task: Task,
    generated: Digests,
    arrays: dict[str, ArrayEntry],
    work: Payload,
    judge: Payload,
    files: Files,
) -> Ledger:
    databases = database_entries(task)
    return Ledger(
        format_version=FORMAT_VERSION,
        task_id=task.id,
        notice=NOTICE,
        harness=HARNESS,
        beatforge=__version__,
        about=task.about,
        packages=task.packages,
        extra_packages=task.named_packages(extra=True),
        agent_run=asdict(task.agent_run),
        sealed=task.family.sealed_facts(task),
        provenance=task.provenance,
        databases=databases,
        confirmed_by={database.name: database.confirmed_by for database in task.databases},
        arrays=arrays,
        family=task.family_name,
        generated=generated,
        own_checks=ledger_entries(task),
        payloads={"work": work.ledger_entry, "judge": judge.ledger_entry},
        files=digests(files) | {p.ledger_entry["path"]: p.file.sha256 for p in (work, judge)},
        provenance_sha256=provenance_digest(databases, arrays, task.provenance),
    )
