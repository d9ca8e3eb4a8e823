"""A task's records, as the files that ship."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from beatforge.plugin import Files, content, map_in_processes, write_tree
from beatkit.holter import RECORDINGS
from beatkit.records import SAMPLING_RATE, Labels, encode_record

from .roles import Role, TaskRecord
from .wfdb_headers import reading
from .wfdb_marks import read_marks
from .wfdb_signals import read_samples

_STORED = ".encoded"


@dataclass(frozen=True)
class EncodedRecord:
    data: bytes | Path
    leads: tuple[str, ...]
    seconds: float
    labels: Labels
    has_one_lead: bool
    beats_before_the_start: int
    unknown_symbols: set[str]


def encode_all(
    records: Sequence[TaskRecord], sources: Mapping[str, Path]
) -> Iterator[EncodedRecord]:
    return map_in_processes(encode, [(each, sources[each.database.name]) for each in records])


def store_all(
    records: Sequence[TaskRecord], sources: Mapping[str, Path]
) -> Iterator[EncodedRecord]:
    """Encode each record into a file beside its source, so that they are never all in memory."""
    return map_in_processes(store, [(each, sources[each.database.name]) for each in records])


def store(job: tuple[TaskRecord, Path]) -> EncodedRecord:
    (record, folder), encoded = job, encode(job)
    write_tree(folder / _STORED, {record.name: content(encoded.data)})
    return replace(encoded, data=folder / _STORED / record.name)


def encode(job: tuple[TaskRecord, Path]) -> EncodedRecord:
    record, folder = job
    database, path = record.database, folder / record.source_name
    with reading(record):
        samples = read_samples(path, database.channels, database.excerpt)
        marks = read_marks(path, database.annotator, samples)
    leads = tuple(database.leads or samples.leads)
    data = encode_record(
        *(samples.counts, samples.counts_per_mv, leads, SAMPLING_RATE, marks.beats, marks.labels),
        # Only training records keep symbols and rhythms, which would reveal a patient's diagnosis.
        symbols=marks.symbols if record.role == Role.TRAIN else None,
        rhythms=marks.rhythms,
        patient=record.patient,
    )
    return EncodedRecord(
        data=data,
        leads=leads,
        seconds=len(samples.counts) / SAMPLING_RATE,
        labels=marks.labels,
        has_one_lead=samples.has_one_lead,
        beats_before_the_start=marks.before_the_start,
        unknown_symbols=marks.unknown_symbols,
    )


def encode_noise(folder: Path) -> dict[Role, Files]:
    """Cut each noise recording into a part for each role, encoded as a record without beats."""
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
