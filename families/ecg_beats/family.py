"""Heartbeat classification on any WFDB database. Imports are late: every command loads this."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from beatforge.plugin import (
    AuditOutcome,
    AuditRequest,
    Card,
    Check,
    Database,
    Evaluation,
    EvaluationRequest,
    Family,
    Files,
    Inspection,
    Judge,
    Measurement,
    Obtain,
    PatientScores,
    Prepared,
    RankRequest,
    Secrets,
    Task,
    read_tree,
)

from .records.definition import EcgRequirement, HeartbeatDefinition, definition_of, folder_of
from .records.noise import NOISE, NOISE_FILES
from .records.roles import PAYLOAD_OF, Role
from .records.source_files import databases_for, require_pinned_and_distinct, sealed_facts


class HeartbeatFamily(Family):
    folder: Path = Path(__file__).parent
    definition_model = HeartbeatDefinition
    later_arrays = ("symbols", "rhythm_starts", "rhythm_names")
    sources_requirement = EcgRequirement.VERIFIED_ECG
    what_the_score_measures = "how well a solution labels abnormal heartbeats"

    def variant_folder(self, task: Task) -> Path | None:
        folder = folder_of(definition_of(task).task_job)
        return None if folder == self.folder else folder

    def source_files(self, task: Task, database: Database, obtain: Obtain) -> None:
        from .records.pinning import obtain_records

        if definition_of(task).task_job.adds_noise and database.name == NOISE.name:
            obtain(NOISE_FILES)
        records = definition_of(task).all_records
        obtain_records([each for each in records if each.database.name == database.name], obtain)

    def examine(
        self, task: Task, sources: dict[str, Path], unconfirmed: Collection[str]
    ) -> Prepared:
        from .prepare import payloads_of
        from .records.overview import notes_on, warnings_on
        from .records.pinning import examine_records

        examined = examine_records(task, sources, unconfirmed)
        encoded = {record: each.encoded for record, each in examined.items()}
        qrs_mv = {record: each.qrs_mv for record, each in examined.items()}
        prepared = payloads_of(task, encoded, sources)
        return replace(
            prepared,
            notes=list(notes_on(encoded, qrs_mv)),
            warnings=[*prepared.warnings, *warnings_on(definition_of(task), encoded, qrs_mv)],
        )

    def complete(self, task: Task) -> Task:
        """Fill in the databases that a build needs, and those that an audit needs.

        An audit needs the databases of the sealed records, and the recorded noise.
        """
        require_pinned_and_distinct(task)
        audited = databases_for(task, [Role.SEALED])
        if audited and not definition_of(task).task_job.adds_noise:
            audited.append(NOISE)
        return replace(
            task,
            databases=databases_for(task, PAYLOAD_OF),
            audit_databases=audited,
            provenance=definition_of(task).ledger_facts(),
        )

    def kit_examples(self, task: Task) -> Files:
        if not any(pin.name == "torch" for pin in task.package_pins):
            return {}
        job = definition_of(task).task_job
        return read_tree(folder_of(job) / "reference" / job.example, f"examples/{job.example}/")

    def preparer(self, task: Task) -> Callable[[Task, dict[str, Path]], Prepared]:
        from .prepare import prepare

        return prepare

    def checks(self, task: Task) -> list[Check]:
        from .checks import checks_for

        return checks_for(task)

    def secrets(self, inspection: Inspection) -> list[Secrets]:
        from .checks import secrets

        return [secrets(inspection)]

    def has_audit(self, task: Task) -> bool:
        return bool(definition_of(task).in_role(Role.SEALED))

    def audit_sources(self, task: Task) -> Sequence[Database]:
        return task.audit_databases

    def sealed_facts(self, task: Task) -> dict[str, Any]:
        return sealed_facts(task)

    def known_issues(self, task: Task) -> list[str]:
        from .statement.known_issues import known_issues

        return known_issues(definition_of(task))

    def patient_scores(self, request: RankRequest) -> dict[str, PatientScores]:
        from .results.pipeline import patient_scores

        return patient_scores(request)

    def facts_from_card(self, task: Task, card: Card | None) -> dict[str, Any]:
        from .statement.facts import ladder_of

        return {"ladder": ladder_of(definition_of(task), card)}

    def local_score(self, judge: Judge, solution: Path) -> float | None:
        from .results.local_score import local_score

        return local_score(judge, solution)

    def records(self, task: Task, judge: Judge, role: str) -> list[Any]:
        from .results.shipped_records import labelled_records

        return labelled_records(task, judge, Role(role))

    def evaluate(self, request: EvaluationRequest) -> Evaluation:
        from .results.evaluation import evaluate

        return evaluate(request)

    def audit(self, request: AuditRequest) -> AuditOutcome:
        from .results.pipeline import audit

        return audit(request)

    def measure(self, requests: Sequence[AuditRequest]) -> list[Measurement]:
        from .results.pipeline import measure

        return measure(requests)


FAMILY = HeartbeatFamily()
