"""The judge's entry point. Once its arguments are read, it prints exactly one result.

Later releases of beatforge start the judge of an older package with these arguments, so they
are part of the package format.
"""

import argparse
import importlib
import json
import math
import signal
import sys
from pathlib import Path

from beatcommon.errors import InvalidSubmission
from beatcommon.limits import Limits, with_overrides
from beatcommon.scratch import DiskFull
from beatcommon.stopping import STOP_SIGNALS, Stopped, stoppable
from beatjudge._errors import JudgeError
from beatjudge._job import Job, Mode, staged_submission
from beatjudge._result import Result


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="judge")
    parser.add_argument("--work", type=Path, required=True, help="the unpacked Work payload")
    parser.add_argument("--submission", type=Path, required=True)
    parser.add_argument(
        "--mode", type=Mode, choices=list(Mode), default=Mode.HOST, help="where this runs"
    )
    parser.add_argument(
        "--hide", type=Path, action="append", default=[], help="a path to keep from solutions"
    )
    parser.add_argument("--limit", action="append", default=[], metavar="NAME=NUMBER")
    return parser.parse_args()


def _judge_until_stopped(private: Path, options: argparse.Namespace) -> Result:
    # `stoppable` restores these idle handlers when it ends, so that no late signal can keep the
    # result from being printed. Only a signal that the caller ignores, as `nohup` does, stays so.
    for number in (signal.SIGALRM, *STOP_SIGNALS):
        if number in (signal.SIGALRM, signal.SIGTERM) or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    try:
        # The alarm is the judge's own time limit. Its clean-up may take as long as it needs.
        with stoppable(signal.SIGALRM, patience=math.inf):
            return _judge(private, options)
    except Stopped as stop:
        cause = "ran out of time" if stop.number == signal.SIGALRM else f"was stopped by {stop}"
        raise JudgeError(f"the judge {cause}") from None
    except DiskFull as error:
        raise JudgeError(str(error)) from None


def _judge(private: Path, options: argparse.Namespace) -> Result:
    definition = json.loads((private / "task.json").read_text(encoding="utf-8"))
    signal.alarm(definition["judge_seconds"])
    limits = with_overrides(Limits(**definition["limits"]), options.limit)
    work = options.work.resolve()
    # The evaluator, in `private`, imports the kit's library. This copy is not the contestant's.
    sys.path.insert(1, str(work))
    with staged_submission(options.submission, limits, options.mode) as solution:
        evaluate = importlib.import_module("evaluator").evaluate
        result: Result = evaluate(
            Job(solution, work, private, limits, options.mode, tuple(options.hide))
        )
    return result


def main(private: Path) -> int:
    """Judge one submission. `private` is the unpacked Judge payload."""
    options = _arguments()
    status = 0
    try:
        output = _judge_until_stopped(private, options).marked()
    except InvalidSubmission as error:
        output = Result.invalid(error).marked()
    except JudgeError as error:
        output, status = error.as_result().marked(), error.exit_status
    except Exception as error:
        output = Result.judge_error(_describe_fault(error)).marked()
        status = JudgeError.exit_status
    sys.stdout.write(output)
    return status


def _describe_fault(error: Exception) -> str:
    """Say where the judge failed. Only the system's own messages, which quote no data, are kept."""
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}"
    if isinstance(error, OSError):
        return f"{where}: {error.strerror}"
    return f"{where}: {error}" if isinstance(error, ImportError) else where
