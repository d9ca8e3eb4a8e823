"""Faults of the judge. They never mix with `InvalidSubmission`."""


class JudgeError(Exception):
    """The judge could not do its work. This is no verdict on the submission."""

    exit_status = 1


class IsolationUnavailable(JudgeError):
    """This machine cannot isolate a solution, so the judge refuses to run one."""

    exit_status = 3

    def __init__(self, reason: str) -> None:
        super().__init__(
            f"cannot isolate the solution: {reason}."
            " To run a solution that you trust without isolation, pass --no-isolation."
        )
        self.reason = reason
