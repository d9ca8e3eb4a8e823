"""Refuses, from the headers alone, a task that could not be opened or trained on."""

from collections.abc import Mapping
from pathlib import Path

from beatforge.plugin import MAX_UNPACKED_BYTES, Task, TaskError
from beatkit.records import SAMPLING_RATE

from .definition import definition_of
from .roles import PAYLOAD_OF, Role, TaskRecord
from .wfdb_headers import reading
from .wfdb_signals import seconds_in

# A sample of both leads takes two bytes in a file, plus a little for the beats, and eight in
# memory.
_FILE_BYTES_A_SECOND, _MEMORY_BYTES_A_SECOND = 2.05 * SAMPLING_RATE, 8 * SAMPLING_RATE
# Memory must also hold the record that a solution is asked about, which the trial run makes up to
# twice as long. So it counts as this many of the longest.
_RECORDS_AT_WORK = 3
_CURE = "Take a part of each record with `excerpt: {minutes: 30}`, or fewer records"


def require_fits_limits(task: Task, sources: Mapping[str, Path]) -> None:
    records = [each for each in definition_of(task).all_records if each.role in PAYLOAD_OF]
    lengths = [_seconds(record, sources[record.database.name]) for record in records]
    seconds = dict.fromkeys(PAYLOAD_OF, 0.0)
    for record, length in zip(records, lengths, strict=True):
        seconds[record.role] += length
    for role, total in seconds.items():
        if (size := total * _FILE_BYTES_A_SECOND) > MAX_UNPACKED_BYTES:
            raise TaskError(
                f"{task.definition_path}: the {total / 3600:,.0f} hours of records.{role} would"
                f" take {size / 1e6:,.0f} MB, and a payload may hold"
                f" {MAX_UNPACKED_BYTES / 1e6:,.0f}. {_CURE}."
            )
    in_memory = seconds[Role.TRAIN] + _RECORDS_AT_WORK * max(lengths)
    if (needed_mb := in_memory * _MEMORY_BYTES_A_SECOND / 1e6) > task.limits.memory_mb:
        raise TaskError(
            f"{task.definition_path}: a solution would need {needed_mb:,.0f} MB only to hold its"
            f" records, and limits.memory_mb is {task.limits.memory_mb:,}. {_CURE}, or raise that."
        )


def _seconds(record: TaskRecord, folder: Path) -> float:
    with reading(record):
        return seconds_in(folder / record.source_name, record.database.excerpt)
