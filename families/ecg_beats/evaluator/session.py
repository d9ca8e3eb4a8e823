"""Brings a solution to the point where it may see hidden records. The audit does the same."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from beatjudge import InvalidSubmission, Job, Sandbox
from beatkit.protocol import WORKER_COMMAND, SolutionClient, SolutionFailed
from beatkit.records import read_arrays, read_record, record_files


@contextmanager
def trained_solution(
    job: Job, on_start: Callable[[Sandbox], object] = lambda sandbox: None
) -> Iterator[tuple[Sandbox, SolutionClient]]:
    """Start the solution, call `fit`, and try it on a training record, whose errors may show."""
    job.require_files("predict.py")
    training_files = record_files(job.work / "data")
    command = [*WORKER_COMMAND, "--discard-output"]
    with Sandbox(job, command, job.solution, python_path=[job.work]) as sandbox:
        on_start(sandbox)
        client = SolutionClient(sandbox.stdin, sandbox.stdout)
        try:
            client.fit()
            client.predict(read_record(training_files[0]).hidden())
        except SolutionFailed as failure:
            # Damaged training data makes `fit` fail too. That must raise here, as our own fault.
            for path in training_files:
                read_record(path)
            raise InvalidSubmission("trial_run", sandbox.stop() or str(failure)) from None
        yield sandbox, client


def hidden_record_files(job: Job) -> list[Path]:
    """In an order that follows neither the records' names nor their labels."""

    def beats_digest(path: Path) -> bytes:
        return hashlib.sha256(read_arrays(path, "beats")["beats"].tobytes()).digest()

    return sorted(record_files(job.private / "data"), key=beats_digest)
