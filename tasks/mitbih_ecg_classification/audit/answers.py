"""Collects a submission's answers on every set of records, and keeps them for a resumed audit."""

import contextlib
import json
import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from beatforge.plugin import solution_digest, write_atomically
from beatjudge import InvalidSubmission, Job, Result, staged_submission
from beatkit import Record

from .alterations import SIGNAL_TO_NOISE_DB, disguised, with_noise
from .data import AuditData
from .runner import Answer, Runner

# Part of a checkpoint's name. Raise it when the records that a solution is given change.
_CHECKPOINT_VERSION = 1


@dataclass(frozen=True)
class Answers:
    sha256: str | None
    invalid: str | None = None
    """The cause, if the judge would not score the submission."""
    visible: list[Answer] = field(default_factory=list)
    disguised: list[Answer] = field(default_factory=list)
    sealed: list[Answer] = field(default_factory=list)
    noisy: list[list[Answer]] = field(default_factory=list)
    """One list for each signal-to-noise ratio."""


def disguise_seed(sha256: str, position: int) -> int:
    """From the submission itself: repeatable, yet no solution can ship its own disguises."""
    return int(sha256[:16], 16) + position


def collect(
    submission: Path,
    job: Job,
    data: AuditData,
    checkpoints: Path | None,
    tick: Callable[[], object],
) -> Answers:
    digest = None
    try:
        with staged_submission(submission, job.limits) as solution:
            digest = solution_digest(solution)
            kind = f"{job.mode}-{'clean' if data.noise is None else 'noisy'}"
            saved = checkpoints and checkpoints / f"v{_CHECKPOINT_VERSION}-{kind}-{digest}.json"
            if saved:
                with contextlib.suppress(OSError, ValueError, TypeError):
                    return Answers(**json.loads(saved.read_bytes()))
            answers = _run(replace(job, solution=solution), digest, data, tick)
    except InvalidSubmission as error:
        return Answers(digest, invalid=Result.invalid(error).summary)
    if saved:
        write_atomically(saved, json.dumps(asdict(answers)).encode())
    return answers


def record_count(data: AuditData) -> int:
    passes = 2 if data.noise is None else 2 + len(SIGNAL_TO_NOISE_DB)
    return passes * len(data.visible) + len(data.sealed)


def _run(job: Job, digest: str, data: AuditData, tick: Callable[[], object]) -> Answers:
    def counted(records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            yield record
            tick()

    def visible() -> Iterator[Record]:
        return counted(stored.load() for stored in data.visible)

    def disguised_answers(runner: Runner) -> list[Answer]:
        # Shuffled, or a solution could know a record by counting its calls.
        order = random.Random(digest).sample(range(len(data.visible)), len(data.visible))
        copies = (disguised(data.visible[n].load(), disguise_seed(digest, n)) for n in order)
        by_position = dict(zip(order, runner.forgivingly(counted(copies)), strict=True))
        return [by_position[position] for position in sorted(order)]

    with Runner(job) as runner:
        return Answers(
            digest,
            visible=runner.as_the_judge(visible()),
            disguised=disguised_answers(runner),
            sealed=runner.forgivingly(counted(stored.load() for stored in data.sealed)),
            noisy=[
                runner.forgivingly(with_noise(record, data.noise, level) for record in visible())
                for level in SIGNAL_TO_NOISE_DB
                if data.noise is not None
            ],
        )
