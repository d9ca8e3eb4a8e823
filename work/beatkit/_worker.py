"""The process that hosts a solution. Its working directory is the solution's folder."""

import contextlib
import importlib
import json
import os
import sys
import traceback
from typing import IO, Any

import numpy as np

from beatkit.protocol import receive_record
from beatkit.records import TRAINING_FOLDER, load_training
from beatkit.scoring import LABELS

_MAX_ERROR_CHARACTERS = 20_000
_training_reads: list[str] = []


class _BrokenInterface(Exception):
    pass


def __getattr__(name: str) -> Any:
    """Let pickle find `__main__.Model` for a model saved by running `python predict.py`."""
    if name.startswith("__") or "predict" not in sys.modules:
        raise AttributeError(name)
    return getattr(sys.modules["predict"], name)


def joined_labels(result: object, beats: int) -> str:
    if not isinstance(result, list | tuple | np.ndarray):
        kind = type(result).__name__
        raise _BrokenInterface(f"predict returned a {kind}, not a list, tuple or NumPy array")
    if isinstance(result, np.ndarray) and result.ndim != 1:
        raise _BrokenInterface(f"predict returned an array of shape {result.shape}, not ({beats},)")
    if len(result) != beats:
        raise _BrokenInterface(f"predict returned {len(result)} labels for {beats} beats")
    labels = result.tolist() if isinstance(result, np.ndarray) else result
    for position, label in enumerate(labels):
        if not isinstance(label, str) or label not in LABELS:
            raise _BrokenInterface(
                f"label {position} is {label!r:.40}, not one of the strings {', '.join(LABELS)}"
            )
    return "".join(labels)


def _answer(request: dict[str, Any], requests: IO[bytes]) -> object:
    if request["call"] == "predict":
        record = receive_record(request, requests)
        return joined_labels(sys.modules["predict"].predict(record), request["beats"])
    if request["call"] == "watch":
        sys.addaudithook(_note_training_reads)
    elif request["call"] == "fit":
        _fit(request["leave_out"])
    elif not hasattr(sys.modules["predict"], "fit"):
        return "has no fit(records)"
    elif _training_reads:
        return "reads the training records by itself, past those that fit is given"
    return None


def _fit(leave_out: list[str]) -> None:
    solution = importlib.import_module("predict")
    if not callable(getattr(solution, "predict", None)):
        raise _BrokenInterface("predict.py does not define predict(record)")
    if hasattr(solution, "fit"):
        before = len(_training_reads)
        records = [record for record in load_training() if record.name not in leave_out]
        del _training_reads[before:]
        solution.fit(records)


def _note_training_reads(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and str(arguments[0]).startswith(str(TRAINING_FOLDER)):
        _training_reads.append(str(arguments[0]))


def _describe(error: BaseException, folder: str) -> str:
    """The cause on the first line, as lists of submissions show only that much."""
    if isinstance(error, _BrokenInterface):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame
        for frame in report.stack
        if frame.filename != __file__ and "importlib" not in frame.filename
    ]
    cause = f"{type(error).__name__}: {error}".splitlines()[0][:200]
    trace = "".join(report.format())[-_MAX_ERROR_CHARACTERS:]
    return f"{cause}\n{trace}".replace(folder, "solution")


def _take_channel() -> tuple[IO[bytes], IO[bytes]]:
    """Keep stdin and stdout for the protocol, so that the solution may read and print freely."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    if "--discard-output" in sys.argv:
        sys.argv.remove("--discard-output")
        os.dup2(null, 2)
    os.dup2(2, 1)
    return requests, replies


def main() -> None:
    requests, replies = _take_channel()
    folder, pid = os.getcwd(), os.getpid()
    sys.path.insert(0, folder)
    replies.write(b"ready\n")
    replies.flush()
    for line in requests:
        try:
            reply = {"value": _answer(json.loads(line), requests)}
        except BaseException as error:
            reply = {"error": _describe(error, folder)}
        if os.getpid() != pid:
            # A forked copy of the solution fell through to here. Only the original answers.
            os._exit(0)
        with contextlib.suppress(Exception):
            sys.stdout.flush()
        replies.write(json.dumps(reply).encode() + b"\n")
        replies.flush()


if __name__ == "__main__":
    main()
