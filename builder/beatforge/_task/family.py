"""The contract between the core and the code that makes a task."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from beatforge._errors import TaskError
from beatforge._files import Files
from beatforge._task.definition import TaskDefinition

if TYPE_CHECKING:
    from beatforge._results.audit import AuditRequest
    from beatforge._results.measurement import Measurement
    from beatforge._results.outcome import AuditOutcome
    from beatforge._task.task import Database, Task
    from beatforge._verify.check import Check
    from beatforge._verify.inspection import Inspection
    from beatforge._verify.leaks import Secrets

Obtain = Callable[[Collection[str]], Path]
"""Copies these files of a database from the source, and returns the folder that holds them."""


@dataclass(frozen=True)
class Prepared:
    """What a task's `prepare(task, sources)` makes of its verified source files."""

    work: Files = field(default_factory=dict)
    judge: Files = field(default_factory=dict)
    work_sources: Collection[str] = ()
    """The source files that the kit's own ledger may name: `100.dat`, or `mitdb/1.0.0/100.dat`."""
    facts: dict[str, Any] = field(default_factory=dict)
    """Values for `prompt.md`."""
    settings: dict[str, Any] = field(default_factory=dict)
    """More fields for the `task.json` of both payloads."""


class Family(ABC):
    """What tasks of one kind share. `families/<name>/family.py` has one, named `FAMILY`."""

    folder: Path | None = None
    """Holds `defaults.yaml`, and every file that a task's folder lacks."""
    definition_model: ClassVar[type[TaskDefinition]]
    later_arrays: ClassVar[tuple[str, ...]] = ()
    """Names of arrays that earlier releases did not ship. A ZIP or pins may lack them."""

    @abstractmethod
    def source_files(self, task: Task, database: Database, obtain: Obtain) -> None:
        """For `beatforge pin`: obtain every file of the database that the task needs."""

    def examine(  # noqa: B027
        self, task: Task, sources: dict[str, Path], unconfirmed: Collection[str]
    ) -> None:
        """For `beatforge pin`: refuse unfit files. `unconfirmed` had no list of checksums."""

    def complete(self, task: Task) -> Task:
        """The task with whatever follows from its definition and its pins."""
        return task

    @abstractmethod
    def preparer(self, task: Task) -> Callable[[Task, dict[str, Path]], Prepared]:
        """A step of its own, so that slow imports overlap with fetching the sources."""

    def checks(self, task: Task) -> list[Check]:
        """They always run, beside the core's and those in the task's own `checks.py`."""
        return []

    def secrets(self, inspection: Inspection) -> list[Secrets]:
        return []

    @abstractmethod
    def has_audit(self, task: Task) -> bool: ...

    @abstractmethod
    def audit(self, request: AuditRequest) -> AuditOutcome: ...

    def measure(self, requests: Sequence[AuditRequest]) -> list[Measurement]:
        """For `rank`: one for each request. They differ only in their submissions."""
        raise TaskError(
            f"{requests[0].task.id} cannot be ranked, as it has no family with sealed records."
            " Use `beatforge audit`."
        )
