"""The judge's entry point. Prints exactly one result, whatever happens.

Later releases of beatforge start the judge of an older package with these arguments, so they
are part of the package format.
"""

import argparse
import dataclasses
import importlib
import json
import signal
import sys
from pathlib import Path
from typing import NoReturn

from beatcommon.errors import InvalidSubmission
from beatcommon.limits import Limits
from beatjudge._errors import IsolationUnavailable, JudgeError
from beatjudge._job import Job, Mode
from beatjudge._result import Result
from beatjudge._staging import staged_submission

_STOP_SIGNALS = (signal.SIGALRM, signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="judge")
    parser.add_argument("--work", type=Path, required=True, help="the unpacked Work payload")
    parser.add_argument("--submission", type=Path, required=True)
    parser.add_argument("--mode", type=Mode, choices=list(Mode), default=Mode.HOST)
    parser.add_argument("--hide", type=Path, action="append", default=[])
    parser.add_argument("--limit", action="append", default=[], metavar="NAME=NUMBER")
    return parser.parse_args()


def _interrupt(number: int, frame: object) -> NoReturn:
    if number == signal.SIGALRM:
        raise JudgeError("the judge ran out of time")
    raise JudgeError(f"the judge was stopped by {signal.Signals(number).name}")


def _judge(private: Path, options: argparse.Namespace) -> Result:
    definition = json.loads((private / "task.json").read_text(encoding="utf-8"))
    signal.alarm(definition["judge_seconds"])
    changed = {name: int(value) for name, value in (item.split("=") for item in options.limit)}
    limits = dataclasses.replace(Limits(**definition["limits"]), **changed)
    work = options.work.resolve()
    sys.path.insert(1, str(work))
    with staged_submission(options.submission, limits, options.mode) as solution:
        evaluate = importlib.import_module("evaluator").evaluate
        result: Result = evaluate(
            Job(solution, work, private, limits, options.mode, tuple(options.hide))
        )
    return result


def main(private: Path) -> int:
    options = _arguments()
    for number in _STOP_SIGNALS:
        signal.signal(number, _interrupt)
    status = 0
    try:
        try:
            output = _judge(private, options).marked()
        finally:
            for number in _STOP_SIGNALS:
                signal.signal(number, signal.SIG_IGN)
    except InvalidSubmission as error:
        output = Result.invalid(error).marked()
    except JudgeError as error:
        metrics = {"no_isolation": error.reason} if isinstance(error, IsolationUnavailable) else {}
        output = dataclasses.replace(Result.judge_error(str(error)), metrics=metrics).marked()
        status = error.exit_status
    except Exception as error:
        output = Result.judge_error(_describe_fault(error)).marked()
        status = JudgeError.exit_status
    sys.stdout.write(output)
    return status


def _describe_fault(error: Exception) -> str:
    """Where it happened, but no message that could quote hidden data to the contestant."""
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}"
    if isinstance(error, OSError):
        return f"{where}: {error.strerror}"
    return f"{where}: {error}" if isinstance(error, ImportError) else where
