"""The errors that stop a solution before it has a score."""


class InvalidSubmission(Exception):
    """The submission broke `rule`. The contestant sees the rule and the message."""

    def __init__(self, rule: str, message: str) -> None:
        super().__init__(message)
        self.rule = rule


class PackageLacking(Exception):
    """The solution asked for one of the task's packages, and this machine does not have it."""

    def __init__(self, name: str) -> None:
        super().__init__(f"this Python lacks {name}, which is one of the task's packages")
        self.name = name


class InstallationFailed(Exception):
    """The task's packages could not be installed. The message says why, and what to do."""
