"""Faults of the judge. They never mix with `InvalidSubmission`."""

import os
from dataclasses import replace

from beatjudge._job import Mode
from beatjudge._result import Result


class JudgeError(Exception):
    """The judge could not do its work. This is no verdict on the submission."""

    exit_status = 1

    def as_result(self) -> Result:
        return Result.judge_error(str(self))


class IsolationUnavailable(JudgeError):
    """This machine cannot isolate a solution, so the judge refuses to run one."""

    exit_status = 3

    def __init__(self, reason: str, mode: Mode = Mode.HOST) -> None:
        # A harness has no way to pass a flag to the judge.
        way_out = " To run a solution that you trust without isolation, pass --no-isolation."
        super().__init__(f"cannot isolate the solution: {reason}." + way_out * (mode == Mode.HOST))
        self.reason = reason

    def as_result(self) -> Result:
        return replace(super().as_result(), metrics={"no_isolation": self.reason})


def require_processes_as_on_unix() -> None:
    """Refuse a system without `fork`, which even a trusted solution is started by."""
    if not hasattr(os, "fork"):
        raise IsolationUnavailable("the judge needs Linux. On Windows, use WSL 2", Mode.TRUSTED)
