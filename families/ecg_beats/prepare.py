"""From the encoded records to the content of both payloads."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from beatcommon.process_limits import MAX_FILES_ON_DISK, MAX_OPEN_FILES, reservable_mb
from beatforge.plugin import Prepared, Task, to_json
from beatkit._kit import TrialStep
from beatkit.records import SAMPLING_RATE

from .evaluator.hidden_score import DATABASES_FILE
from .leaks import SEALED_NOISE_FILE, noise_fingerprints
from .records.definition import definition_of
from .records.encoding import EncodedRecord, encode_noise, store_all
from .records.noise import NOISE
from .records.roles import Role, TaskRecord
from .records.size_limits import require_fits_limits
from .records.source_files import files_by_record
from .statement.facts import prompt_facts


def prepare(task: Task, sources: dict[str, Path]) -> Prepared:
    require_fits_limits(task, sources)
    records = [each for each in definition_of(task).all_records if each.role != Role.SEALED]
    return payloads_of(task, dict(zip(records, store_all(records, sources), strict=True)), sources)


def payloads_of(
    task: Task, encoded: Mapping[TaskRecord, EncodedRecord], sources: Mapping[str, Path]
) -> Prepared:
    definition, files = definition_of(task), files_by_record(task)
    job = definition.task_job
    train, hidden = definition.in_role(Role.TRAIN), definition.in_role(Role.HIDDEN)
    training = {record.name: encoded[record] for record in train}
    trial = plan_trial(training, [encoded[record] for record in hidden])
    packages = [*task.named_packages(extra=False), *task.named_packages(extra=True)]
    prepared = Prepared(
        work={record.payload_file: encoded[record].data for record in train},
        judge={record.payload_file: encoded[record].data for record in hidden},
        work_sources={
            f"{record.database.name}/{record.database.version}/{file}"
            for record in train
            for file in files[record]
        },
        facts=prompt_facts(definition, training)
        | {"has_one_lead": any(encoded[record].has_one_lead for record in (*train, *hidden))}
        | {"has_example": bool(task.family.kit_examples(task))}
        | {"trial_count": len(trial), "packages": packages}
        | {"reservable_mb": reservable_mb(task.limits), "open_files": MAX_OPEN_FILES}
        | {"files_on_disk": MAX_FILES_ON_DISK},
        warnings=_warnings_on_the_ladder(task),
        settings={
            "name": task.name,
            "job": job.name,
            "score": definition.formula,
            "packages": packages,
            "trial": trial,
            "hidden_records": len(hidden),
            **job.settings(),
        },
    )
    return _with_noise(prepared, hidden, sources[NOISE.name]) if job.adds_noise else prepared


def _warnings_on_the_ladder(task: Task) -> list[str]:
    if all(rung.hidden is None for rung in definition_of(task).ladder.values()):
        return []
    return [
        "the scores under `ladder` in task.yaml are not used, as the statement takes them from the"
        " task's card. Remove them, and run `make card`"
    ]


def _with_noise(prepared: Prepared, hidden: Collection[TaskRecord], folder: Path) -> Prepared:
    noise = encode_noise(folder)
    private = {
        DATABASES_FILE: to_json({record.name: record.database.name for record in hidden}),
        SEALED_NOISE_FILE: noise_fingerprints(noise[Role.SEALED]),
    }
    return replace(
        prepared,
        work={**prepared.work, **noise[Role.TRAIN]},
        judge={**prepared.judge, **noise[Role.HIDDEN], **private},
    )


def plan_trial(
    training: Mapping[str, EncodedRecord], hidden: Collection[EncodedRecord]
) -> list[TrialStep]:
    """Plan the trial run, which tries a solution on training records before the hidden ones.

    All that it reveals of those is their pairs of leads, and their lengths to a power of two.
    """
    every, names = [*training.values(), *hidden], sorted(training)
    shortest = _power_of_two_below(min(record.seconds for record in every))
    longest = 2 * _power_of_two_below(max(record.seconds for record in every))
    usual = training[names[0]].leads
    pairs = sorted({record.leads for record in every} - {usual})
    # The trial always has one long record and one short one. Any others are short, to save time.
    pairs += [usual] * (2 - len(pairs))
    lengths = [longest, *[shortest] * (len(pairs) - 1)]
    steps, others = [TrialStep(record=names[0])], cycle([*names[1:], names[0]])
    for leads, seconds in zip(pairs, lengths, strict=True):
        name = next((n for n in names[1:] if training[n].leads == leads), None) or next(others)
        steps.append(TrialStep(record=name, samples=seconds * SAMPLING_RATE))
        if training[name].leads != leads:
            steps[-1]["leads"] = list(leads)
    return steps


def _power_of_two_below(seconds: float) -> int:
    return 1 << max(1, int(seconds)).bit_length() - 1
