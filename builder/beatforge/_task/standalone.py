"""A task without a family, whose steps are modules in its own folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from beatforge._errors import TaskError
from beatforge._runs.outcomes import AuditOutcome
from beatforge._sources.database import Database
from beatforge._task.definition import DatabaseSection, TaskDefinition
from beatforge._task.family import Family
from beatforge._task.steps import AuditRequest, Obtain, Prepared
from beatforge._task.task import Task

STEPS = ("prepare", "audit")
"""The steps that a task's own code may have. Each is a module with a function of its name."""


class ListedDatabase(DatabaseSection):
    files: tuple[str, ...] = ()


class StandaloneDefinition(TaskDefinition):
    databases: tuple[ListedDatabase, ...] = ()
    audit_databases: tuple[ListedDatabase, ...] = ()


class Standalone(Family):
    definition_model = StandaloneDefinition

    def source_files(self, task: Task, database: Database, obtain: Obtain) -> None:
        assert isinstance(task.definition, StandaloneDefinition)
        sections = (*task.definition.databases, *task.definition.audit_databases)
        listed = [name for each in sections if each.name == database.name for name in each.files]
        if not listed and not database.pins:
            raise TaskError(
                f"{task.definition_path} does not say which files of {database.name} to pin."
                " List them in its entry, as `files`."
            )
        obtain(listed or database.pins)

    def preparer(self, task: Task) -> Callable[[Task, dict[str, Path]], Prepared]:
        if not task.has_module("prepare"):
            return lambda task, sources: Prepared()
        step = _step(task, "prepare")

        def prepare(task: Task, sources: dict[str, Path]) -> Prepared:
            if not isinstance(prepared := step(task, sources), Prepared):
                raise TaskError(f"prepare in {task.folder} must return a Prepared")
            return prepared

        return prepare

    def has_audit(self, task: Task) -> bool:
        return task.has_module("audit")

    def audit(self, request: AuditRequest) -> AuditOutcome:
        outcome: AuditOutcome = _step(request.task, "audit")(request)
        return outcome


def _step(task: Task, name: str) -> Callable[..., Any]:
    module = task.module(name)
    step: Callable[..., Any] | None = vars(module).get(name)
    if not callable(step):
        raise TaskError(f"{module.__file__ or task.folder / name} must define the function {name}")
    return step
