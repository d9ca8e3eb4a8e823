"""The process that hosts a solution. Its working directory is the solution's folder.

An audit starts it by this name in the kit of any ZIP, so the name is part of the package format.
"""

import contextlib
import faulthandler
import importlib
import json
import os
import re
import signal
import sys
import traceback
from typing import IO, Any

from beatcommon.imports import restrict_imports
from beatcommon.packages import lacking_package
from beatkit._alterations import scrambled
from beatkit._jobs import RecordSize
from beatkit._kit import KIT, Settings
from beatkit._returned import BrokenInterface
from beatkit._running.watching import Watch
from beatkit.protocol import receive_record
from beatkit.records import Record, load_training

_MAX_CHARACTERS = 20_000
# Native libraries raise errors of their own for a missing file, so we go by the message.
_NO_SUCH_FILE = re.compile(r"No such file|Could not open|File not found|File doesn't exist")


def explain(error: BaseException, folder: str) -> str:
    """Describe a solution's error. The cause is on the first line, as some lists show no more."""
    if isinstance(error, BrokenInterface):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [
        frame
        for frame in report.stack
        if not re.search(r"importlib|beatkit.(_worker|_running.watching)", frame.filename)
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


def __getattr__(name: str) -> Any:
    """Let pickle find `__main__.Model` for a model saved by running `python predict.py`."""
    if name.startswith("__") or "predict" not in sys.modules:
        raise AttributeError(name)
    return getattr(sys.modules["predict"], name)


class _Host:
    def __init__(self, requests: IO[bytes], training: list[Record] | None) -> None:
        self._requests = requests
        self._training = training
        self._job = Settings.read().task_job
        self._folder = os.getcwd()
        self._finder = restrict_imports()
        self._watch = Watch()
        self._earlier_size: RecordSize | None = None
        sys.path.insert(0, self._folder)

    def reply(self, request: dict[str, Any]) -> dict[str, object]:
        try:
            value = self._answer(request)
            self._require_what_it_asked_for()
        except BaseException as error:
            return {"error": explain(error, self._folder)}
        return {"value": value}

    def _answer(self, request: dict[str, Any]) -> object:
        match request["call"]:
            case self._job.function:
                return self._ask_about_a_record(request)
            case "fit":
                self._fit(request["leave_out"], request.get("scrambled"))
            case "watch":
                self._watch.start(request.get("bounds"))
                if hasattr(faulthandler, "register"):
                    faulthandler.register(signal.SIGUSR1)
            case "doubt":
                return self._doubt(request.get("needs_fit", True))
            case "outside_file":
                return self._watch.outside_file
        return None

    def _ask_about_a_record(self, request: dict[str, Any]) -> object:
        job, record = self._job, receive_record(request, self._requests)
        size, function = RecordSize.of(record), getattr(sys.modules["predict"], job.function)
        returned = function(record.unmarked() if job.finds_beats else record)
        earlier, self._earlier_size = self._earlier_size, size
        return job.to_reply(returned, size, earlier)

    def _fit(self, leave_out: list[str], scrambled_share: float | None) -> None:
        solution, function = importlib.import_module("predict"), self._job.function
        self._require_what_it_asked_for()
        if not callable(getattr(solution, function, None)):
            raise BrokenInterface(f"predict.py does not define {function}(record)")
        if hasattr(solution, "fit"):
            self._watch.is_paused = True
            records = [r for r in self._training or load_training() if r.name not in leave_out]
            self._watch.is_paused = False
            solution.fit(scrambled(records, scrambled_share) if scrambled_share else records)

    def _doubt(self, needs_fit: bool) -> str | None:
        if needs_fit and not hasattr(sys.modules["predict"], "fit"):
            return "has no fit(records)"
        if self._watch.reads_training_records:
            return "reads the training records by itself, past those that fit is given"
        return None

    def _require_what_it_asked_for(self) -> None:
        """Fail if the solution went on without a package that it would find in the judge."""
        for name, importer in self._finder.missed:
            error = f"No module named {name!r}"
            if importer.startswith(self._folder) and lacking_package(KIT, error):
                raise BrokenInterface(error)


def _take_channel() -> tuple[IO[bytes], IO[bytes]]:
    """Keep stdin and stdout for the protocol, so that the solution may read and print freely."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(null if "--discard-output" in sys.argv else 2, 1)
    del sys.argv[1:]
    return requests, replies


def main(training: list[Record] | None = None) -> None:
    requests, replies = _take_channel()
    faulthandler.enable()
    host, pid = _Host(requests, training), os.getpid()
    replies.write(b"ready\n")
    replies.flush()
    for line in requests:
        reply = host.reply(json.loads(line))
        if os.getpid() != pid:
            # A forked copy of the solution fell through to here. Only the original answers.
            os._exit(0)
        with contextlib.suppress(Exception):
            sys.stdout.flush()
        replies.write(json.dumps(reply).encode() + b"\n")
        replies.flush()


if __name__ == "__main__":
    if sys.argv[1:2] == ["--fork-server"]:
        from beatkit._running.forking import serve

        serve(int(sys.argv[2]), sys.argv[3:], main)
    else:
        main()
