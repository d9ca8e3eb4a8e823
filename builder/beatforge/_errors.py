from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from beatforge._judging.judgement import Judgement


class UserError(Exception):
    """Something the user can put right. The message names the cause and the cure."""


class TaskError(UserError):
    """There is no such task, or a file in its folder is wrong."""


class SourceError(UserError):
    """The data cannot be had from the source, or is not what the task needs."""


class PackageError(UserError):
    """The ZIP is damaged, too new, or not the task's."""


class JudgeFault(UserError):
    """The judge or its machine failed, which says nothing of the submission."""

    def __init__(self, summary: str, judgement: "Judgement | None" = None) -> None:
        super().__init__(summary)
        self.judgement = judgement
        """What the judge printed, if it ran as a process of its own."""
