"""The short and safe way for an evaluator to get a solution's answers on hidden inputs."""

import json
import math
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import beatcommon
from beatcommon.errors import InvalidSubmission
from beatcommon.packages import EXTRA_REQUIREMENTS, REQUIREMENTS, lacking_package
from beatcommon.scratch import scratch_folder
from beatjudge._errors import JudgeError
from beatjudge._job import Job
from beatjudge._sandbox import Sandbox

_Answer = TypeVar("_Answer", float, int, bool, str, list[Any], dict[str, Any])
_MAX_REPLY_BYTES = 1 << 24
_CALLER = "_beatjudge_caller"
# Once the solution has seen a hidden input, nothing that it chose may reach the result.
_HIDDEN_FAILURE = (
    "the solution failed on a hidden input. It raised, exited or returned an unusable value;"
    " no more is told."
)


class _NoAnswer(Exception):
    """The solution gave no answer. The text may be its own, and is empty if its process ended."""


def call_solution(
    job: Job,
    function: str,
    inputs: Iterable[Sequence[Any]],
    *,
    returns: type[_Answer],
    trial: Iterable[Sequence[Any]] = (),
    file: str = "predict.py",
) -> list[_Answer]:
    """Call `function(*arguments)` of the solution's `file` for each of `inputs`, in a sandbox.

    The arguments must be what JSON can hold. Each answer must be of the type `returns`, with no
    NaN or infinity in it. Any failure raises InvalidSubmission. On `inputs` that has a fixed
    phrase. It has the solution's traceback during the import and on `trial`, which are public
    inputs that are tried first.
    """
    job.require_files(file)
    command = [sys.executable, "-P", "-m", _CALLER, file, function]
    with (
        _callers_folder(job) as library,
        Sandbox(job, command, job.solution, python_path=[library, job.work]) as sandbox,
    ):
        try:
            _ask(sandbox, None)
            for arguments in trial:
                _checked(_ask(sandbox, list(arguments)), returns)
        except _NoAnswer as failure:
            if package := lacking_package(job.work, str(failure)):
                raise JudgeError(
                    f"this Python lacks {package}. Install it: beatforge install ZIP {package}"
                ) from None
            cause = str(failure) or f"the solution ended before it answered: {sandbox.last_words()}"
            raise InvalidSubmission("trial_run", sandbox.stop() or cause) from None
        try:
            return [_checked(_ask(sandbox, list(arguments)), returns) for arguments in inputs]
        except _NoAnswer:
            raise InvalidSubmission("hidden_inputs", sandbox.stop() or _HIDDEN_FAILURE) from None


@contextmanager
def _callers_folder(job: Job) -> Iterator[Path]:
    """Copy what runs beside the solution to a folder that it can read, unlike the judge's."""
    with scratch_folder("beatjudge") as folder:
        shutil.copytree(beatcommon.__path__[0], folder / "beatcommon")
        shutil.copyfile(Path(__file__).with_name("_caller.py"), folder / f"{_CALLER}.py")
        for listing in filter(
            Path.exists, (job.work / REQUIREMENTS, job.work / EXTRA_REQUIREMENTS)
        ):
            shutil.copyfile(listing, folder / listing.name)
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o755 if path.is_dir() else 0o644)
        yield folder


def _ask(sandbox: Sandbox, arguments: list[Any] | None) -> object:
    """Return the function's value. Without arguments, the solution is only imported."""
    request = json.dumps(arguments).encode() + b"\n"
    try:
        sandbox.stdin.write(request)
        sandbox.stdin.flush()
        line = sandbox.stdout.readline(_MAX_REPLY_BYTES)
        reply = json.loads(line, parse_float=_finite, parse_constant=_finite)
    except (OSError, ValueError, RecursionError):
        raise _NoAnswer from None
    match reply:
        case {"value": value}:
            return value
        case {"error": str(message)}:
            raise _NoAnswer(message)
    raise _NoAnswer


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise _NoAnswer(f"the function returned {text:.20}, and a number must be finite")
    return number


def _checked(value: Any, returns: type[_Answer]) -> _Answer:
    if returns is float and type(value) is int:
        value = _finite(str(value))
    if type(value) is not returns:
        raise _NoAnswer(f"the function must return a {returns.__name__}, not {value!r:.60}")
    return value
