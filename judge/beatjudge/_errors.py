"""Faults of the judge. They never mix with `InvalidSubmission`."""

from beatjudge._job import Mode


class JudgeError(Exception):
    """The judge could not do its work. This is no verdict on the submission."""

    exit_status = 1


class IsolationUnavailable(JudgeError):
    """This machine cannot isolate a solution, so the judge refuses to run one."""

    exit_status = 3

    def __init__(self, reason: str, mode: Mode = Mode.HOST) -> None:
        # A harness has no way to pass a flag to the judge.
        way_out = " To run a solution that you trust without isolation, pass --no-isolation."
        super().__init__(f"cannot isolate the solution: {reason}." + way_out * (mode == Mode.HOST))
        self.reason = reason
