"""A solution's exception, as its author should read it."""

import os
import re
import traceback

from beatkit._kit import Settings

_MAX_CHARACTERS = 20_000
# As native libraries put it. They raise classes of their own.
_NO_SUCH_FILE = re.compile(r"No such file|Could not open|File not found|File doesn't exist")


class BrokenInterface(Exception):
    pass


def explain(error: BaseException, folder: str) -> str:
    """The cause on the first line, as lists of submissions show only that much."""
    if isinstance(error, BrokenInterface):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame
        for frame in report.stack
        if not re.search(r"importlib|beatkit[/\\]_(worker|watching)", frame.filename)
    ]
    cause = f"{type(error).__name__}: {error}".splitlines()[0][:200]
    trace = "".join(report.format())[-_MAX_CHARACTERS:]
    return f"{cause}\n{trace}{_advice(error)}".replace(folder, "solution")


def _advice(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError) and (packages := Settings.read().packages):
        return (
            f"The task's packages are {', '.join(packages)}, and what those need."
            " Any other must be copied into solution/."
        )
    if _is_about_a_relative_path(error):
        return (
            "The working directory is solution/ itself, so solution/model.pkl is opened as"
            " model.pkl. Empty folders are not submitted: make them with os.makedirs."
        )
    return ""


def _is_about_a_relative_path(error: BaseException) -> bool:
    if isinstance(error, FileNotFoundError):
        return not os.path.isabs(str(error.filename))
    return bool(_NO_SUCH_FILE.search(str(error)))
