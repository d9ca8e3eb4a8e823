"""Heartbeat classification on any WFDB database. Imports are late: every command loads this."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

from beatforge.plugin import (
    AuditOutcome,
    AuditRequest,
    Check,
    Database,
    Family,
    Inspection,
    Measurement,
    Obtain,
    Prepared,
    Secrets,
    Task,
    pins_path,
    read_pins,
)

from .definition import HeartbeatDefinition, definition_of
from .roles import PAYLOAD_OF, Role
from .source_files import databases_for, require_pinned_and_distinct

_FOLDER = Path(__file__).parent


def _noise_database() -> Database:
    return Database(
        name="nstdb",
        version="1.0.0",
        title="MIT-BIH Noise Stress Test Database",
        doi="10.13026/C2HS3T",
        licence="Open Data Commons Attribution License v1.0"
        " (https://opendatacommons.org/licenses/by/1-0/)",
        credit="Only its three noise recordings are used.",
        pins=read_pins(pins_path(_FOLDER, "nstdb")),
    )


class HeartbeatFamily(Family):
    folder = _FOLDER
    definition_model = HeartbeatDefinition
    later_arrays = ("symbols", "rhythm_starts", "rhythm_names")

    def source_files(self, task: Task, database: Database, obtain: Obtain) -> None:
        from .pinning import obtain_records

        records = definition_of(task).all_records
        obtain_records([each for each in records if each.database.name == database.name], obtain)

    def examine(self, task: Task, sources: dict[str, Path], unconfirmed: Collection[str]) -> None:
        from .pinning import examine_records

        examine_records(task, sources, unconfirmed)

    def complete(self, task: Task) -> Task:
        """`audit_databases` becomes those of the sealed records, and last the recorded noise."""
        require_pinned_and_distinct(task)
        sealed = databases_for(task, [Role.SEALED])
        return replace(
            task,
            databases=databases_for(task, PAYLOAD_OF),
            audit_databases=[*sealed, _noise_database()] if sealed else [],
            provenance=definition_of(task).ledger_facts(),
        )

    def preparer(self, task: Task) -> Callable[[Task, dict[str, Path]], Prepared]:
        from .prepare import prepare

        return prepare

    def checks(self, task: Task) -> list[Check]:
        from .checks import checks_for

        return checks_for(definition_of(task))

    def secrets(self, inspection: Inspection) -> list[Secrets]:
        from .checks import secrets

        return [secrets(inspection)]

    def has_audit(self, task: Task) -> bool:
        return bool(definition_of(task).in_role(Role.SEALED))

    def audit(self, request: AuditRequest) -> AuditOutcome:
        from .audit.auditing import audit

        return audit(request)

    def measure(self, requests: Sequence[AuditRequest]) -> list[Measurement]:
        from .audit.ranking import measure

        return measure(requests)


FAMILY = HeartbeatFamily()
