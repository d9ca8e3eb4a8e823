"""From a database's files to the records of both payloads."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from beatcommon.process_limits import MAX_OPEN_FILES, reservable_mb
from beatforge.plugin import Prepared, Task, map_in_processes, read_tree
from beatkit.records import SAMPLING_RATE, encode_record

from .definition import definition_of
from .prompt_facts import EncodedRecord, prompt_facts
from .roles import Role, TaskRecord
from .source_files import files_by_record
from .trial import plan_trial
from .wfdb_records import read_marks, read_samples, reading


def prepare(task: Task, sources: dict[str, Path]) -> Prepared:
    definition, files = definition_of(task), files_by_record(task)
    train, hidden = definition.in_role(Role.TRAIN), definition.in_role(Role.HIDDEN)
    encoded = dict(zip(train + hidden, encode_all(train + hidden, sources), strict=True))
    training = {record.name: encoded[record] for record in train}
    example = read_tree(Path(__file__).parent / "reference" / "cnn", "examples/cnn/")
    has_torch = any(pin.name == "torch" for pin in task.package_pins)
    trial = plan_trial(training, [encoded[record] for record in hidden])
    packages = [*task.named_packages(extra=False), *task.named_packages(extra=True)]
    return Prepared(
        work={record.payload_file: encoded[record].data for record in train}
        | (example if has_torch else {}),
        judge={record.payload_file: encoded[record].data for record in hidden},
        work_sources={
            f"{record.database.name}/{record.database.version}/{file}"
            for record in train
            for file in files[record]
        },
        facts=prompt_facts(definition, training)
        | {"has_example": has_torch, "trial_count": len(trial), "packages": packages}
        | {"reservable_mb": reservable_mb(task.limits), "open_files": MAX_OPEN_FILES},
        settings={
            "score": definition.score,
            "packages": packages,
            "trial": trial,
            "hidden_records": len(hidden),
        },
    )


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
