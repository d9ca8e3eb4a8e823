"""Which of a task's pinned files belong to which record."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from beatforge.plugin import Database, Task, TaskError, pin_command, pins_path, sha256, to_json

from . import de_chazal_split
from .definition import definition_of
from .noise import NOISE, NOISE_FILES
from .roles import Role, TaskRecord


def files_by_record(task: Task) -> dict[TaskRecord, dict[str, str]]:
    """Return the pins of each record's source files.

    They have the record's name or, if it is in segments, its name and a suffix. A header may name
    any other file, which then belongs to no record in particular.
    """
    records = definition_of(task).all_records
    by_name = {(record.database.name, record.source_name): record for record in records}
    files: dict[TaskRecord, dict[str, str]] = {record: {} for record in records}
    for database in (*task.databases, *task.audit_databases):
        for file, pin in database.pins.items():
            stem = file.rpartition(".")[0]
            owners = (
                by_name.get((database.name, name)) for name in (stem, stem.rpartition("_")[0])
            )
            if owner := next(filter(None, owners), None):
                files[owner][file] = pin
    return files


def databases_for(task: Task, roles: Collection[Role]) -> list[Database]:
    """Return the databases that these roles need, without the files of other roles' records."""
    files = files_by_record(task)
    used = {record.database.name for record in files if record.role in roles}
    used |= {NOISE.name} if used and definition_of(task).task_job.adds_noise else set()
    others = {(r.database.name, file) for r in files if r.role not in roles for file in files[r]}
    return [
        replace(each, pins={n: p for n, p in each.pins.items() if (each.name, n) not in others})
        for each in task.databases
        if each.name in used
    ]


def sealed_facts(task: Task) -> dict[str, Any]:
    """Return the ledger's facts on the sealed records. Messages name a fact by its key."""
    definition = definition_of(task)
    facts: dict[str, Any] = {
        f"the sealed files of {each.name}": sha256(to_json(sorted(each.pins.items())))
        for each in task.audit_databases
        if not each.is_optional
    }
    for database in definition.databases:
        if names := definition.records.sealed.get(database.name):
            read_as = database.model_dump(mode="json", include={"channels", "leads", "annotator"})
            later = {"excerpt", "patients"}
            read_as |= database.model_dump(mode="json", include=later, exclude_defaults=True)
            facts |= {f"the {key} of {database.name}": value for key, value in read_as.items()}
            facts[f"records.sealed.{database.name}"] = sorted(names)
    return facts


def is_the_known_mitdb(database: Database) -> bool:
    return database.name.lower() == de_chazal_split.DATABASE and database.is_known


def problem_with_mitdb(task: Task) -> str | None:
    """Describe files that have mitdb's name but are not PhysioNet's, or return None.

    Papers compare their results on PhysioNet's files, so no others may have that name.
    """
    for database in filter(is_the_known_mitdb, (*task.databases, *task.audit_databases)):
        if others := database.unpublished_files:
            return (
                f"{len(others)} of the files of {database.name} {database.version}, such as"
                f" {others[0]}, are not those that PhysioNet publishes. Pin a true copy, or give"
                " your own database another name"
            )
    return None


def require_pinned_and_distinct(task: Task) -> None:
    for database in task.databases:
        if database.name == NOISE.name and definition_of(task).task_job.adds_noise:
            _require_pins(task, database.name, NOISE_FILES, database.pins)
    seen: dict[frozenset[str], TaskRecord] = {}
    for record, pins in files_by_record(task).items():
        described = (record.header_file, record.annotation_file)
        _require_pins(task, record.database.name, described, pins)
        signal = frozenset(pin for file, pin in pins.items() if file not in described)
        first = seen.setdefault(signal, record)
        if signal and first.role != record.role:
            raise TaskError(
                f"{task.definition_path}: {first} ({first.role}) and {record} ({record.role})"
                " have the same signal file. Give that recording one role."
            )


def _require_pins(task: Task, database: str, files: Collection[str], pins: Collection[str]) -> None:
    if unpinned := [file for file in files if file not in pins]:
        raise TaskError(
            f"{pins_path(task.folder, database)} has no pin for {unpinned[0]}."
            f" Run {pin_command(task.id)}."
        )
