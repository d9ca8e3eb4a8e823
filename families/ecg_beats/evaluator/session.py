"""Trains a solution, gives it the trial run, and loads the hidden records for it.

The audit uses this too.
"""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from beatcommon.errors import PackageLacking
from beatjudge import InvalidSubmission, Job, JudgeError, Sandbox
from beatkit import Record
from beatkit._kit import Settings
from beatkit._trial import cause_in_full, run_trial, trial_record, trial_steps
from beatkit.protocol import SolutionClient, SolutionFailed
from beatkit.records import read_arrays, read_record, record_files

_Source = TypeVar("_Source")
# The read-ahead is fixed, so that memory does not grow with the number of records. A decoded signal
# is four times its file's size.
_MOST_RECORDS_AHEAD, _FILE_BYTES_AHEAD = 16, 32_000_000


@contextmanager
def trained_solution(job: Job, sandbox: Sandbox) -> Iterator[SolutionClient]:
    """Call the solution's `fit`, and try it on training records, whose errors may be shown."""
    task_job = Settings.read(job.work).task_job
    client = SolutionClient(sandbox.stdin, sandbox.stdout, job.work, job=task_job)
    try:
        _trial_run(job, sandbox, client)
    except PackageLacking as lack:
        raise JudgeError(f"{lack}. Install it: beatforge install ZIP {lack.name}") from None
    try:
        yield client
    except PackageLacking:
        # The package is not named, as a solution could choose the name to leak hidden data.
        raise JudgeError(
            "this Python lacks one of the task's packages. Install all: beatforge install ZIP"
        ) from None


def _trial_run(job: Job, sandbox: Sandbox, client: SolutionClient) -> None:
    # The trial's records are made while the sandbox starts and the solution trains.
    largest_file = largest_size(record_files(job.work / "data"))
    records = prefetched(partial(trial_record, job.work), trial_steps(job.work), largest_file)
    sandbox.await_ready()
    try:
        run_trial(client, job.work, records)
    except SolutionFailed as failure:
        # Damaged training data makes `fit` fail too. That must raise here, as our own fault.
        for path in record_files(job.work / "data"):
            read_record(path)
        cause = cause_in_full(failure, sandbox, job.work, job.limits)
        raise InvalidSubmission("trial_run", cause) from None


def hidden_record_files(job: Job) -> list[Path]:
    """Return the hidden records' files, in an order that tells neither their names nor labels."""

    def beats_digest(path: Path) -> bytes:
        return hashlib.sha256(read_arrays(path, "beats")["beats"].tobytes()).digest()

    return sorted(record_files(job.private / "data"), key=beats_digest)


def largest_size(files: Iterable[Path]) -> int:
    return max((path.stat().st_size for path in files), default=1)


def prefetched(
    make: Callable[[_Source], Record], sources: Iterable[_Source], largest_file: int = 1
) -> Iterator[Record]:
    """Make records in threads, a few ahead of the caller, and yield them in order."""
    pool = ThreadPoolExecutor(2)
    futures = (pool.submit(make, source) for source in sources)
    ahead = deque(islice(futures, min(_MOST_RECORDS_AHEAD, 1 + _FILE_BYTES_AHEAD // largest_file)))

    def results() -> Iterator[Record]:
        with pool:
            while ahead:
                yield ahead.popleft().result()
                ahead.extend(islice(futures, 1))

    return results()
