"""The audit's records: the hidden ones from the package, the sealed and noise from the source."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from beatforge.plugin import (
    AuditRequest,
    PackageError,
    SourceError,
    scratch_folder,
    sha256,
    to_json,
)
from beatjudge import Job
from beatkit._noise import Signal, mixed
from beatkit.records import Labels, Record, read_arrays, read_record, record_files

from ..de_chazal_split import hidden_half_of_a_training_tape
from ..definition import HeartbeatDefinition, definition_of
from ..evaluator.session import hidden_record_files
from ..prepare import encode_all
from ..roles import Role
from ..wfdb_records import read_samples
from .formula import PackageFormula


@dataclass(frozen=True)
class StoredRecord:
    """Its signal takes a quarter of the memory until it is needed."""

    name: str
    leads: tuple[str, ...]
    labels: Labels
    encoded: bytes

    @classmethod
    def of(cls, name: str, encoded: bytes) -> "StoredRecord":
        arrays = read_arrays(io.BytesIO(encoded), "leads", "labels")
        return cls(name, tuple(arrays["leads"].tolist()), arrays["labels"], encoded)

    def load(self) -> Record:
        return read_record(io.BytesIO(self.encoded), self.name)


@dataclass(frozen=True)
class AuditData:
    job: Job
    """With no solution yet."""
    title: str
    """What the hidden records are called."""
    formula: PackageFormula
    visible: list[StoredRecord]
    sealed: list[StoredRecord]
    cache_key: str
    """For what the package does not decide: the sealed records, and this machine's packages."""
    seen_patient: str | None
    """A hidden record whose patient is among the training records too."""


def load_data(request: AuditRequest) -> AuditData:
    judge, definition = request.judge, definition_of(request.task)
    job = Job(Path(), judge.work, judge.private, judge.limits, judge.mode, judge.hide)
    _require_the_tasks_records(request, definition, job)
    databases, records = request.task.audit_databases[:-1], definition.in_role(Role.SEALED)
    with scratch_folder() as scratch:
        folders = {database.name: scratch / database.name for database in databases}
        for database in databases:
            request.fetch(database, folders[database.name])
        pairs = zip(records, encode_all(records, folders), strict=True)
        sealed = [StoredRecord.of(record.name, encoded.data) for record, encoded in pairs]
    seen = hidden_half_of_a_training_tape(definition.all_records)
    return AuditData(
        job=job,
        title=definition.title(Role.HIDDEN),
        formula=PackageFormula.of(job),
        visible=[StoredRecord.of(p.stem, p.read_bytes()) for p in hidden_record_files(job)],
        sealed=sealed,
        cache_key=sha256(to_json([[sha256(r.encoded) for r in sealed], judge.warnings]))[:16],
        seen_patient=seen.name if seen else None,
    )


def load_noise(request: AuditRequest) -> tuple[Signal | None, str | None]:
    """The mixed noise, or why there is none. It has no part in whether a submission is flagged."""
    with scratch_folder() as scratch:
        try:
            request.fetch(request.task.audit_databases[-1], scratch)
        except SourceError as error:
            return None, str(error)
        paths = [header.with_suffix("") for header in sorted(scratch.glob("*.hea"))]
        return mixed([read_samples(path).counts.astype(np.float32) for path in paths]), None


def _require_the_tasks_records(
    request: AuditRequest, definition: HeartbeatDefinition, job: Job
) -> None:
    """Or a record that is sealed today may be one that this package trains on."""
    for role, folder in ((Role.TRAIN, job.work), (Role.HIDDEN, job.private)):
        shipped = {path.stem for path in record_files(folder / "data")}
        if odd := sorted(shipped ^ {record.name for record in definition.in_role(role)}):
            raise PackageError(
                f"{request.judge.package.path} and records.{role} of {request.task.definition_path}"
                f" differ in record {odd[0]}. Audit with the task folder that built the ZIP."
            )
