"""How a solution is called: from another process, with plain data in both directions.

A request is a line of JSON, followed for a record by the bytes of its signal and its beats.
A reply is a line of JSON. The judge and the kit's commands use the same client and worker.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

# The evaluators of stored task folders import the command from here.
from beatcommon.environment import WORKER_COMMAND  # noqa: F401
from beatcommon.errors import PackageLacking
from beatcommon.packages import lacking_package
from beatkit._jobs import JOBS, RecordSize, TaskJob
from beatkit.detections import Answer
from beatkit.records import Record

_MAX_REPLY_BYTES = 1 << 20


class SolutionFailed(Exception):
    """The solution raised or returned something unusable. The text is the solution's own."""

    place: str | None = None
    """The call that failed, such as `predict, on record 101`."""

    def in_full(self, last_words: Callable[[], str], limit: Callable[[], str | None]) -> str:
        """Describe the failure, its place, and the limit or the exit that ended the process."""
        text = f"{self}: {last_words()}" if isinstance(self, _Ended) else str(self)
        cause, newline, rest = (limit() or text).partition("\n")
        return f"{cause} (in {self.place}){newline}{rest}" if self.place else cause + newline + rest


class SolutionLost(SolutionFailed):
    """The solution's process ended or stopped making sense, and cannot be called again."""


class _Ended(SolutionLost):
    """The solution's process ended before it answered."""


class SolutionClient:
    """Calls a worker that has said it is ready. Trusts nothing that comes back."""

    def __init__(
        self,
        requests: IO[bytes],
        replies: IO[bytes],
        kit: Path | None = None,
        *,
        job: TaskJob = JOBS["classify"],
        detects: bool = False,
    ) -> None:
        """Connect to the process of a solution, which must define the function of `job`.

        Given the `kit`, a missing package raises PackageLacking. The evaluators of stored task
        folders pass `detects` in the place of `job`.
        """
        self._job = JOBS["holter"] if detects else job
        self._requests = requests
        self._replies = replies
        self._kit = kit

    def watch(self, bounds: Mapping[str, object] | None = None) -> None:
        """Have the worker note whether the solution reads `data/` by itself.

        Call this before `fit`.
        """
        self._call({"call": "watch", "bounds": bounds})

    def reason_to_doubt(self, needs_fit: bool = True) -> str | None:
        """Say why leaving records out may have hidden nothing. Call this after the predictions."""
        reason = self._call({"call": "doubt", "needs_fit": needs_fit})
        return reason if isinstance(reason, str) else None

    def outside_file(self) -> str | None:
        """Return a file that the solution opened outside its own folders since `watch`, if any."""
        path = self._call({"call": "outside_file"})
        return path if isinstance(path, str) else None

    def fit(self, leave_out: Sequence[str] = (), scrambled_share: float | None = None) -> None:
        """Call `fit`, if there is one, with the training records less those named.

        With `scrambled_share`, it gets that much of each record, and shuffled labels.
        """
        request = {"call": "fit", "leave_out": list(leave_out), "scrambled": scrambled_share}
        try:
            # The worker in a stored ZIP's kit needs to be told the function.
            self._call(request | {"function": self._job.function})
        except SolutionLost as failure:
            failure.place = "fit, or the import before it"
            raise

    def answer(self, record: Record) -> Answer:
        """Call the job's function, such as `predict`, on a record.

        Only the signal, the leads and the rate are sent, and the beats unless they are to be found.
        """
        signal = np.ascontiguousarray(record.signal, np.float32)
        beats = np.ascontiguousarray(() if self._job.finds_beats else record.beats, np.int64)
        size, function = RecordSize(len(signal), len(beats)), self._job.function
        header = {"call": function, "leads": record.leads, "fs": record.fs, **size._asdict()}
        with _naming_the_call(function, record):
            sent = self._call(header, signal.data, beats.data)
            try:
                return self._job.from_reply(sent, size)
            except ValueError as fault:
                raise SolutionLost(f"the solution's process {fault}") from None

    predict = answer
    """The name by which the evaluators of stored task folders call `answer`."""

    def _call(self, header: dict[str, Any], *arrays: memoryview) -> object:
        # The densest valid beats take less than a byte for each sample.
        most = _MAX_REPLY_BYTES + header.get("samples", 0)
        try:
            self._requests.writelines([json.dumps(header).encode() + b"\n", *arrays])
            self._requests.flush()
            reply = json.loads(self._replies.readline(most))
        except (OSError, ValueError, RecursionError):
            raise _Ended("the solution's process ended before it answered") from None
        match reply:
            case {"value": value}:
                return value
            case {"error": str(message)}:
                if self._kit and (package := lacking_package(self._kit, message)):
                    raise PackageLacking(package)
                raise SolutionFailed(message)
        raise SolutionLost("the solution's process sent something that is no answer")


@contextmanager
def _naming_the_call(function: str, record: Record) -> Iterator[None]:
    try:
        yield
    except SolutionFailed as failure:
        failure.place = f"{function}, on record {record.name}" if record.name else function
        raise


def receive_record(header: dict[str, Any], requests: IO[bytes]) -> Record:
    """Read the record that `SolutionClient.answer` sent. The solution may change its arrays."""
    signal = np.empty((header["samples"], len(header["leads"])), np.float32)
    beats = np.empty(header["beats"], np.int64)
    for array in (signal, beats):
        requests.readinto(array.data)  # type: ignore[attr-defined]
    return Record(signal, tuple(header["leads"]), header["fs"], beats)
