"""The audit's records: DS2 from the package, other patients and recorded noise from PhysioNet."""

import io
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.signal import resample_poly

from beatforge.plugin import Database, Task, UserError, fetch, map_in_processes
from beatkit.records import Labels, Record, encode_record, read_record

from ..split import SAMPLING_RATE, SYMBOLS
from ..wfdb_records import read_beats, read_samples

SEALED_LEADS = ("MLII", "V1")
_SEALED_RATE = 128
# svdb also has one B, a bundle branch block beat.
_SEALED_SYMBOLS = SYMBOLS | {"N": SYMBOLS["N"] + "B"}

Signal = NDArray[np.float32]


@dataclass(frozen=True)
class StoredRecord:
    """Its signal takes a quarter of the memory until it is needed."""

    name: str
    labels: Labels
    encoded: bytes

    @classmethod
    def of(cls, name: str, encoded: bytes) -> "StoredRecord":
        with np.load(io.BytesIO(encoded)) as arrays:
            return cls(name, arrays["labels"], encoded)

    def load(self) -> Record:
        return read_record(io.BytesIO(self.encoded), self.name)


@dataclass(frozen=True)
class AuditData:
    visible: list[StoredRecord]
    sealed: list[StoredRecord]
    noise: Signal | None
    noise_blocked: str | None
    """Why there is no noise."""


def load_data(task: Task, hidden_files: list[Path], source: str | None) -> AuditData:
    visible = [StoredRecord.of(path.stem, path.read_bytes()) for path in hidden_files]
    svdb, nstdb = task.audit_databases
    with tempfile.TemporaryDirectory(prefix="beatforge-") as scratch:
        paths = _fetch_records(svdb, source, Path(scratch))
        sealed = list(map_in_processes(_sealed_record, paths))
        try:
            noise = _mixed_noise(_fetch_records(nstdb, source, Path(scratch)))
        except UserError as error:
            # A source that is svdb alone is enough for the verdict.
            return AuditData(visible, sealed, None, str(error))
    return AuditData(visible, sealed, noise, None)


def _fetch_records(database: Database, source: str | None, scratch: Path) -> list[Path]:
    fetch(database, source, scratch / database.name)
    return [header.with_suffix("") for header in sorted((scratch / database.name).glob("*.hea"))]


def _sealed_record(path: Path) -> StoredRecord:
    samples = read_samples(path, _SEALED_RATE)
    beats, labels = read_beats(path, _SEALED_SYMBOLS)
    counts = np.rint(resampled(samples.counts, SAMPLING_RATE, _SEALED_RATE)).astype(np.int16)
    # The last beat of record 860 is marked one sample past its end.
    moved = np.minimum(np.rint(beats * SAMPLING_RATE / _SEALED_RATE), len(counts) - 1)
    encoded = encode_record(
        counts, samples.counts_per_mv, SEALED_LEADS, SAMPLING_RATE, moved.astype(np.int64), labels
    )
    return StoredRecord(path.name, labels, encoded)


def resampled(signal: NDArray[np.int16] | Signal, up: int, down: int) -> Signal:
    return np.asarray(resample_poly(signal.astype(np.float32), up, down, padtype="edge"))


def _mixed_noise(paths: list[Path]) -> Signal:
    """Baseline wander, electrode motion and muscle noise at equal power, and at 1 together."""

    def unit_power(noise: Signal) -> Signal:
        # As in the Noise Stress Test, power is measured about each second's own mean.
        whole = len(noise) // SAMPLING_RATE * SAMPLING_RATE
        power = noise[:whole].reshape(-1, SAMPLING_RATE, 2).var(axis=1).mean(axis=0)
        return np.asarray((noise - noise.mean(axis=0)) / np.sqrt(power))

    kinds = [read_samples(path, SAMPLING_RATE).counts.astype(np.float32) for path in paths]
    return unit_power(np.sum([unit_power(kind) for kind in kinds], axis=0))
