"""What the library raises for input that it cannot use."""


class UserError(Exception):
    """Something the user can put right. The message names the cause and the cure."""


class TaskError(UserError):
    """There is no such task, or a file in its folder is wrong."""


class SourceError(UserError):
    """The data cannot be had from the source, or is not what the task needs."""


class PackageError(UserError):
    """The ZIP is damaged, too new, or not the task's."""
