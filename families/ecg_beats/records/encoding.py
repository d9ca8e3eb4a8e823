"""A task's records, as the files that ship."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from beatforge.plugin import Files, map_in_processes
from beatkit.holter import RECORDINGS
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


def encode_noise(folder: Path) -> dict[Role, Files]:
    """Each recording, cut in three by time. A part is a record without beats."""
    parts: dict[Role, Files] = {role: {} for role in Role}
    no_beats = np.empty(0, np.int64), np.empty(0, str)
    for name in RECORDINGS:
        with reading(f"the noise recording {name}"):
            noise = read_samples(folder / name)
        for role, counts in zip(Role, np.array_split(noise.counts, len(Role)), strict=True):
            parts[role][f"noise/{name}.npz"] = encode_record(
                counts, noise.counts_per_mv, noise.leads, SAMPLING_RATE, *no_beats
            )
    return parts
