"""Keeps a solution answering through far more records than the judge gives it."""

import threading
import time
from collections.abc import Iterable
from contextlib import ExitStack
from weakref import WeakSet

from beatjudge import InvalidSubmission, Job, Sandbox
from beatkit import Record
from beatkit.protocol import SolutionClient, SolutionFailed, SolutionLost

from ..evaluator import worker_sandbox
from ..evaluator.session import trained_solution
from .answers import StoredAnswer, as_text

_MAX_RESTARTS_IN_A_ROW = 10
_MIN_SECONDS_FOR_A_RECORD = 60
_TIMES_THE_SLOWEST = 10


class Cancelled(Exception):
    pass


class Cancellation:
    """Lets one thread end the solutions that others are waiting for."""

    def __init__(self) -> None:
        self._is_cancelled = False
        self._sandboxes: WeakSet[Sandbox] = WeakSet()
        self._lock = threading.Lock()

    def watch(self, sandbox: Sandbox) -> None:
        with self._lock:
            self._sandboxes.add(sandbox)
        self.raise_if_cancelled()

    def raise_if_cancelled(self) -> None:
        if self._is_cancelled:
            raise Cancelled

    def cancel(self) -> None:
        with self._lock:
            self._is_cancelled = True
            for sandbox in self._sandboxes:
                sandbox.interrupt()


class Runner(ExitStack):
    """Runs a solution under the judge's own limits, and starts it again after a crash."""

    def __init__(self, job: Job, cancellation: Cancellation | None = None) -> None:
        super().__init__()
        self._job = job
        self._cancellation = cancellation or Cancellation()
        self.ran_out_of_time = False
        self._session: tuple[Sandbox, SolutionClient] | None = None
        self._seconds_for_a_record: float = _MIN_SECONDS_FOR_A_RECORD

    def answer_or_fail(self, records: Iterable[Record]) -> list[StoredAnswer]:
        """Answer all records in one process, as the judge does.

        A failure raises InvalidSubmission.
        """
        sandbox, client = self._started()
        answers = []
        for record in records:
            began = time.monotonic()
            try:
                answers.append(as_text(client.answer(record.hidden())))
            except SolutionFailed as failure:
                cause = f"on hidden record {record.name}: {sandbox.stop() or failure}"
                raise InvalidSubmission("hidden_records", cause) from None
            allowed = _TIMES_THE_SLOWEST * (time.monotonic() - began)
            self._seconds_for_a_record = max(self._seconds_for_a_record, allowed)
        return answers

    def answer_with_restarts(self, records: Iterable[Record]) -> list[StoredAnswer]:
        answers, restarts = [], 0
        for record in records:
            if restarts == _MAX_RESTARTS_IN_A_ROW:
                answers.append({"failure": f"not tried, after {restarts} crashes in a row"})
                continue
            answers.append(self._answer(record))
            # Without this check, a solution that was cancelled would be started again.
            self._cancellation.raise_if_cancelled()
            restarts = 0 if self._session else restarts + 1
        return answers

    def _started(self) -> tuple[Sandbox, SolutionClient]:
        if self._session is None:
            with ExitStack() as starting:
                sandbox = starting.enter_context(worker_sandbox(self._job))
                self._cancellation.watch(sandbox)
                client = starting.enter_context(trained_solution(self._job, sandbox))
                self.push(starting.pop_all())
            self._session = sandbox, client
        return self._session

    def _answer(self, record: Record) -> StoredAnswer:
        was_running, began = self._session is not None, time.monotonic()
        try:
            sandbox, client = self._started()
        except InvalidSubmission as failure:
            self.ran_out_of_time |= time.monotonic() - began >= self._job.limits.seconds
            return {"failure": f"it did not start again: {failure}"}
        deadline = time.monotonic() + self._seconds_for_a_record
        timer = threading.Timer(self._seconds_for_a_record, sandbox.interrupt)
        timer.start()
        try:
            return as_text(client.answer(record.hidden()))
        except SolutionLost as failure:
            hung = time.monotonic() >= deadline
            self.ran_out_of_time |= hung or time.monotonic() - began >= self._job.limits.seconds
            limit = sandbox.stop()
            cause = f"no answer in {self._seconds_for_a_record:.0f} s" if hung else str(failure)
        except SolutionFailed as failure:
            return {"failure": str(failure).partition("\n")[0][:200]}
        finally:
            timer.cancel()
        self.close()
        self._session = None
        # The limits are sized for the judge's few records. If earlier records used one up, this
        # record gets another try in a new process.
        return self._answer(record) if limit and was_running else {"failure": limit or cause}
