"""What `beatforge pin` needs of a heartbeat task: its files, and that they can be trusted."""

import io
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path, PurePosixPath

from beatforge.plugin import Obtain, Task, TaskError, map_in_processes, sha256
from beatkit.records import read_record

from .definition import definition_of
from .encoding import EncodedRecord, encode
from .roles import TaskRecord
from .wfdb_records import files_named_in, reading, require_undamaged


def obtain_records(records: Sequence[TaskRecord], obtain: Obtain) -> None:
    """Each record's header, and then whatever that names."""
    wanted = {file: r for r in records for file in (r.header_file, r.annotation_file)}
    had: set[str] = set()
    while wanted:
        folder = obtain(wanted)
        had.update(wanted)
        named = {}
        for file, record in wanted.items():
            with reading(record):
                for name in files_named_in(folder / file) if file.endswith(".hea") else ():
                    named[str(PurePosixPath(file).with_name(name))] = record
        wanted = {file: record for file, record in named.items() if file not in had}


def examine_records(
    task: Task, sources: Mapping[str, Path], unconfirmed: Collection[str]
) -> dict[TaskRecord, EncodedRecord]:
    """The sealed ones too: no build reads them, and an audit may come after twelve hours."""
    records = definition_of(task).all_records
    jobs = [(r, sources[r.database.name], r.database.name in unconfirmed) for r in records]
    seen: dict[str, TaskRecord] = {}
    encoded = {}
    for record, (each, signal) in zip(records, map_in_processes(_examined, jobs), strict=True):
        encoded[record] = each
        first = seen.setdefault(signal, record)
        if first.role != record.role:
            raise TaskError(
                f"{task.definition_path}: {first} ({first.role}) and {record} ({record.role})"
                " have the same signal. Give that recording one role."
            )
    return encoded


def _examined(job: tuple[TaskRecord, Path, bool]) -> tuple[EncodedRecord, str]:
    """With the digest of its signal."""
    record, folder, is_unconfirmed = job
    encoded = encode((record, folder))
    if is_unconfirmed:
        with reading(record):
            require_undamaged(folder / record.source_name, record.database.annotator)
    return encoded, sha256(read_record(io.BytesIO(encoded.data)).signal.tobytes())
