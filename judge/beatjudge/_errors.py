"""A bad submission and a fault of the judge are different exceptions, and never mix."""


class InvalidSubmission(Exception):
    """The submission broke `rule`. The contestant sees the rule and the message."""

    def __init__(self, rule: str, message: str) -> None:
        super().__init__(message)
        self.rule = rule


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
