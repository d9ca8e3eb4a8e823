"""Finds a task by its ID, and loads it over its family's defaults."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from beatforge._errors import TaskError
from beatforge._folders import PROJECT, AnyPath, as_path, task_roots
from beatforge._package.agent_run import harness_seconds
from beatforge._sources.database import Database
from beatforge._task.definition import (
    DatabaseSection,
    TaskDefinition,
    keep_field_as_string,
    not_a_definition,
    read_fields,
)
from beatforge._task.family import Family
from beatforge._task.modules import holds_module, import_from
from beatforge._task.pins import pin_command, pins_path, read_confirmation, read_pins
from beatforge._task.standalone import STEPS, Standalone, StandaloneDefinition
from beatforge._task.task import DEFINITION_FILE, Task
from beatforge._validation import InvalidDocument, validated
from beatjudge import Limits


class UnknownTask(TaskError):
    pass


def task_folder(task_id: str, tasks: AnyPath | None = None) -> Path:
    if tasks and not as_path(tasks).is_dir():
        raise TaskError(f"{tasks} is not a folder of tasks")
    found = (
        path for root in task_roots(tasks) for path in sorted(root.glob(f"*/{DEFINITION_FILE}"))
    )
    folders = {path.parent.name: path.parent.resolve() for path in found}
    if task_id not in folders:
        raise UnknownTask(
            f"there is no task {task_id!r}. Choose from: {', '.join(folders)}."
            " For a task of your own, give the folder that holds its folder as BEATFORGE_TASKS,"
            " or as --tasks to a command that takes its ZIP."
        )
    return folders[task_id]


def load_task(task_id: str, tasks: AnyPath | None = None) -> Task:
    return load_folder(task_id, task_folder(task_id, tasks))


def load_folder(task_id: str, folder: Path, *, is_from_a_zip: bool = False) -> Task:
    task = _load_as_written(task_id, folder, is_from_a_zip)
    for database in (*task.databases, *task.audit_databases):
        if not (path := pins_path(task.folder, database.name)).exists():
            raise TaskError(f"{path} is missing. Write it with {pin_command(task_id)}.")
    return task.family.complete(task)


def load_as_written(task_id: str, tasks: AnyPath | None = None) -> Task:
    """Load a task with the pins that it has so far, before its family has completed it."""
    return _load_as_written(task_id, task_folder(task_id, tasks), is_from_a_zip=False)


def _load_as_written(task_id: str, folder: Path, is_from_a_zip: bool) -> Task:
    if not re.fullmatch(r"[a-z0-9]+(_[a-z0-9]+)*", task_id):
        raise TaskError(f"{folder} is named for its ID: use small letters, digits and single _")
    path = folder / DEFINITION_FILE
    written = read_fields(path)
    family = _family(written.get("family"), path)
    try:
        definition = validated(family.definition_model, whole_definition(path, family, written))
    except InvalidDocument as error:
        raise not_a_definition(path, error) from None

    def database(section: DatabaseSection) -> Database:
        pins = read_pins(pins_path(folder, section.name))
        return Database.of(section, pins, read_confirmation(folder, section.name, pins))

    def pinned(sections: tuple[DatabaseSection, ...]) -> list[Database]:
        return list(map(database, sections))

    task = Task(
        id=task_id,
        folder=folder,
        name=definition.name,
        requirements=definition.requirements,
        limits=Limits(**definition.limits.model_dump()),
        runs=definition.runs,
        max_zip_mb=definition.max_zip_mb,
        libraries=definition.libraries,
        databases=pinned(definition.databases),
        audit_databases=[],
        provenance=definition.provenance,
        family=family,
        definition=definition,
        is_from_a_zip=is_from_a_zip,
    )
    _require_consistent(task, definition)
    if isinstance(definition, StandaloneDefinition):
        return replace(task, audit_databases=pinned(definition.audit_databases))
    return task


def _require_consistent(task: Task, definition: TaskDefinition) -> None:
    try:
        task.agent_run.require_fits_limits(task.limits, harness_seconds(task.judge_seconds))
    except ValueError as error:
        raise not_a_definition(task.definition_path, error) from None
    if definition.oracle is not None and not task.oracle and not task.is_from_a_zip:
        names = ", ".join(path.name for path in task.references) or "none"
        cause = f"oracle is {definition.oracle!r}, not one of the reference solutions: {names}"
        raise not_a_definition(task.definition_path, cause)


def _family(name: object, path: Path) -> Family:
    if name is None:
        return Standalone()
    names = sorted(found.parent.name for found in PROJECT.glob("families/*/family.py"))
    if name not in names:
        raise not_a_definition(path, f"family is {name!r}, not one of {', '.join(names)}")
    for step in STEPS:
        if holds_module(path.parent, step):
            raise TaskError(
                f"{path.parent} has its own {step}, which would not run: the family {name} does"
                " that. Remove it, or make this a task without a family."
            )
    family: Family = import_from(PROJECT / "families" / str(name), "family").FAMILY
    return family


def whole_definition(path: Path, family: Family, written: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of the `task.yaml` at `path`, over the defaults of its family."""
    model = family.definition_model
    defaults = read_fields(family.folder / "defaults.yaml") if family.folder else {}
    fields = defaults | written
    if isinstance(written.get("limits"), dict):
        fields["limits"] = defaults.get("limits", {}) | written["limits"]
    if isinstance(own := written.get("libraries"), list):
        fields["libraries"] = [*(n for n in defaults.get("libraries", []) if n not in own), *own]
    if model.TEXT_FIELDS:
        typed = read_fields(path, as_typed=True)
        for name in model.TEXT_FIELDS:
            fields = keep_field_as_string(name.split("."), fields, typed)
    return fields
