"""A task's records, as the files that ship."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from beatforge.plugin import map_in_processes
from beatkit.records import SAMPLING_RATE, Labels, encode_record

from .roles import Role, TaskRecord
from .wfdb_records import read_marks, read_samples, reading


@dataclass(frozen=True)
class EncodedRecord:
    data: bytes
    leads: tuple[str, ...]
    seconds: float
    labels: Labels


def encode_all(
    records: Sequence[TaskRecord], sources: Mapping[str, Path]
) -> Iterator[EncodedRecord]:
    return map_in_processes(encode, [(each, sources[each.database.name]) for each in records])


def encode(job: tuple[TaskRecord, Path]) -> EncodedRecord:
    record, folder = job
    database, path = record.database, folder / record.source_name
    with reading(record):
        samples = read_samples(path, database.channels)
        marks = read_marks(path, database.annotator, samples)
    leads = tuple(database.leads or samples.leads)
    data = encode_record(
        *(samples.counts, samples.counts_per_mv, leads, SAMPLING_RATE, marks.beats, marks.labels),
        # They describe the patient.
        symbols=marks.symbols if record.role == Role.TRAIN else None,
        rhythms=marks.rhythms,
    )
    return EncodedRecord(data, leads, len(samples.counts) / SAMPLING_RATE, marks.labels)
