"""The audit's records: the hidden ones from the package, the sealed and noise from the source."""

import io
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from beatforge.plugin import AuditRequest, Database, PackageError, SourceError, sha256, to_json
from beatjudge import Job
from beatkit.records import Labels, Record, read_record, record_files
from beatkit.scoring import Formula

from ..de_chazal_split import hidden_half_of_a_training_tape
from ..definition import HeartbeatDefinition, definition_of
from ..evaluator.session import hidden_record_files
from ..prepare import encode_all
from ..roles import SAMPLING_RATE, Role
from ..wfdb_records import read_samples

Signal = NDArray[np.float32]


@dataclass(frozen=True)
class StoredRecord:
    """Its signal takes a quarter of the memory until it is needed."""

    name: str
    leads: tuple[str, ...]
    labels: Labels
    encoded: bytes

    @classmethod
    def of(cls, name: str, encoded: bytes) -> "StoredRecord":
        with np.load(io.BytesIO(encoded)) as arrays:
            return cls(name, tuple(arrays["leads"].tolist()), arrays["labels"], encoded)

    def load(self) -> Record:
        return read_record(io.BytesIO(self.encoded), self.name)


@dataclass(frozen=True)
class AuditData:
    title: str
    """What the hidden records are called."""
    formula: Formula
    visible: list[StoredRecord]
    sealed: list[StoredRecord]
    sealed_digest: str
    """Of whatever decides the sealed records, which the package does not."""
    seen_patient: str | None
    """A hidden record whose patient is among the training records too."""
    noise: Signal | None
    noise_blocked: str | None
    """Why there is no noise."""


def load_data(request: AuditRequest, job: Job) -> AuditData:
    definition = definition_of(request.task)
    _require_the_tasks_records(request, definition, job)
    *databases, noise_database = request.task.audit_databases
    records = definition.in_role(Role.SEALED)
    with tempfile.TemporaryDirectory(prefix="beatforge-") as scratch:
        folders = {database.name: Path(scratch, database.name) for database in databases}
        for database in databases:
            request.fetch(database, folders[database.name])
        pairs = zip(records, encode_all(records, folders), strict=True)
        sealed = [StoredRecord.of(record.name, encoded.data) for record, encoded in pairs]
    try:
        noise, noise_blocked = _mixed_noise(request, noise_database), None
    except SourceError as error:
        # The noise has no part in whether a submission is flagged.
        noise, noise_blocked = None, str(error)
    seen = hidden_half_of_a_training_tape(definition.all_records)
    return AuditData(
        title=definition.title(Role.HIDDEN),
        formula=definition.score,
        visible=[StoredRecord.of(p.stem, p.read_bytes()) for p in hidden_record_files(job)],
        sealed=sealed,
        sealed_digest=sha256(to_json([list(map(repr, records)), [db.pins for db in databases]])),
        seen_patient=seen.name if seen else None,
        noise=noise,
        noise_blocked=noise_blocked,
    )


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


def _mixed_noise(request: AuditRequest, database: Database) -> Signal:
    """Baseline wander, electrode motion and muscle noise at equal power, and at 1 together."""

    def unit_power(noise: Signal) -> Signal:
        # As in the Noise Stress Test, power is measured about each second's own mean.
        whole = len(noise) // SAMPLING_RATE * SAMPLING_RATE
        power = noise[:whole].reshape(-1, SAMPLING_RATE, 2).var(axis=1).mean(axis=0)
        return np.asarray((noise - noise.mean(axis=0)) / np.sqrt(power))

    with tempfile.TemporaryDirectory(prefix="beatforge-") as scratch:
        request.fetch(database, Path(scratch))
        paths = [header.with_suffix("") for header in sorted(Path(scratch).glob("*.hea"))]
        kinds = [read_samples(path).counts.astype(np.float32) for path in paths]
    return unit_power(np.sum([unit_power(kind) for kind in kinds], axis=0))
