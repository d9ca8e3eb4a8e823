"""What `beatforge pin` needs of a heartbeat task: its files, and that they can be trusted."""

import io
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from beatforge.plugin import Obtain, SourceError, Task, TaskError, content, map_in_processes, sha256
from beatkit.holter import qrs_size
from beatkit.records import read_record

from .de_chazal_split import in_words, one_tape_in_two_roles
from .definition import definition_of
from .encoding import EncodedRecord, store
from .overlap import Beats, shared_recording
from .roles import Role, TaskRecord
from .size_limits import require_fits_limits
from .source_files import problem_with_mitdb
from .wfdb_headers import UnusableRecord, files_named_in, reading
from .wfdb_marks import require_whole_marks
from .wfdb_signals import require_its_checksums

# This range fits any patient, and still catches a unit that is wrong by a factor of a thousand.
SMALLEST_QRS_MV, _LARGEST_QRS_MV = 0.02, 30


def obtain_records(records: Sequence[TaskRecord], obtain: Obtain) -> None:
    """Fetch each record's header and annotations, and then the files that the header names."""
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


@dataclass(frozen=True)
class Examined:
    encoded: EncodedRecord
    signal_digest: str
    beats: Beats
    qrs_mv: list[float]
    """The size of the record's usual QRS complex in each lead."""


def examine_records(
    task: Task, sources: Mapping[str, Path], unconfirmed: Collection[str]
) -> dict[TaskRecord, Examined]:
    """Read every record of a task, and refuse any that is unfit or has two roles.

    That includes the sealed ones, which nothing else reads until an audit, twelve hours later.
    """
    definition = definition_of(task)
    records = definition.all_records
    if not definition.claims_de_chazal_split and (tape := one_tape_in_two_roles(records)):
        raise TaskError(
            f"{task.definition_path}: {in_words(tape)}, so one patient would have two roles."
            " Leave one of them out, or give both one role."
        )
    if problem := problem_with_mitdb(task):
        raise SourceError(f"{problem}.")
    require_fits_limits(task, sources)
    jobs = [(r, sources[r.database.name], r.database.name in unconfirmed) for r in records]
    examined = dict(zip(records, map_in_processes(_examined, jobs), strict=True))

    def refuse(one: TaskRecord, other: TaskRecord, cause: str) -> None:
        raise TaskError(
            f"{task.definition_path}: {one} ({one.role}) and {other} ({other.role}) {cause}."
            " Give that recording one role."
        )

    seen: dict[str, TaskRecord] = {}
    for record, each in examined.items():
        if (first := seen.setdefault(each.signal_digest, record)).role != record.role:
            refuse(first, record, "have the same signal")
    by_role = ({r: each.beats for r, each in examined.items() if r.role == role} for role in Role)
    if pair := shared_recording(*by_role):
        refuse(*pair, "have the same intervals between beats, so they are parts of one recording")
    return examined


def _examined(job: tuple[TaskRecord, Path, bool]) -> Examined:
    record, folder, is_unconfirmed = job
    if is_unconfirmed:
        with reading(record):
            require_whole_marks(folder / record.source_name, record.database.annotator)
    encoded = store((record, folder))
    shipped = read_record(io.BytesIO(content(encoded.data)))
    sizes = qrs_size(shipped).tolist()
    with reading(record):
        if is_unconfirmed:
            require_its_checksums(folder / record.source_name)
        if not SMALLEST_QRS_MV <= (size := max(sizes)) <= _LARGEST_QRS_MV:
            raise UnusableRecord(
                f"has QRS complexes of {size:.3g} mV, and a heart gives {SMALLEST_QRS_MV} to"
                f" {_LARGEST_QRS_MV}. Check the gain and the unit in its header, and `channels`"
            )
    return Examined(encoded, sha256(shipped.signal.tobytes()), shipped.beats, sizes)
