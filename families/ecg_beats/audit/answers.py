"""Collects a submission's answers on every set of records, and keeps them for a resumed audit."""

import contextlib
import json
import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from beatforge.plugin import solution_digest, write_atomically
from beatjudge import InvalidSubmission, Job, Result, staged_submission
from beatkit import Record

from ..evaluator.prefetch import prefetched
from .alterations import SIGNAL_TO_NOISE_DB, disguised, with_noise
from .data import AuditData, StoredRecord
from .runner import Answer, Runner

# Part of a checkpoint's name. Raise it when the records that a solution is given change.
_CHECKPOINT_VERSION = 1
_Source = TypeVar("_Source")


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
            kind = (
                f"{job.mode}-{'clean' if data.noise is None else 'noisy'}-{data.sealed_digest[:16]}"
            )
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
    def counted(make: Callable[[_Source], Record], sources: Iterable[_Source]) -> Iterator[Record]:
        for record in prefetched(make, sources):
            yield record
            tick()

    def disguise(position: int) -> Record:
        return disguised(data.visible[position].load(), disguise_seed(digest, position))

    def add_noise(level: int, stored: StoredRecord) -> Record:
        assert data.noise is not None
        return with_noise(stored.load(), data.noise, level)

    # Shuffled, or a solution could know a disguised record by counting its calls.
    order = random.Random(digest).sample(range(len(data.visible)), len(data.visible))
    levels = () if data.noise is None else SIGNAL_TO_NOISE_DB
    with Runner(job) as runner:
        visible = runner.as_the_judge(counted(StoredRecord.load, data.visible))
        shuffled = dict(zip(order, runner.forgivingly(counted(disguise, order)), strict=True))
        sealed = runner.forgivingly(counted(StoredRecord.load, data.sealed))
        noisy = [runner.forgivingly(counted(partial(add_noise, db), data.visible)) for db in levels]
    return Answers(digest, None, visible, [shuffled[n] for n in sorted(order)], sealed, noisy)
