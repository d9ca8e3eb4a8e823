"""Runs the contestant's solution on their own machine, through the judge's worker."""

import os
import shutil
import signal
import site
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from beatcommon.environment import solution_environment
from beatcommon.errors import PackageLacking
from beatcommon.intake import FOLDER, require_files, solution_digest, take_in
from beatcommon.limits import Limits, out_of_time
from beatcommon.output import Tail, last_words
from beatcommon.packages import lacking_package
from beatkit._forking import ForkedWorker, ForkServer, libraries_to_preload
from beatkit._kit import KIT
from beatkit._watching import bounds_here
from beatkit.protocol import WORKER_COMMAND, SolutionClient, SolutionFailed

# What Python itself may need. The judge passes no variable of its own on.
_SYSTEM_VARIABLES = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT")
_SECONDS_TO_EXIT = 2
_SECONDS_TO_SHOW_THE_STACK = 0.3


@dataclass(frozen=True)
class Solution:
    original: Path
    staged: Path
    """What the judge would take in. Edits to the original no longer reach it."""
    files: list[str]

    @property
    def name(self) -> str:
        """As `SOLUTION=` takes it."""
        path = self.original.resolve()
        return (path.relative_to(KIT) if path.is_relative_to(KIT) else path).as_posix()

    @cached_property
    def digest(self) -> str:
        return solution_digest(self.staged)


@contextmanager
def taken_in(original: Path, limits: Limits) -> Iterator[Solution]:
    with tempfile.TemporaryDirectory(prefix="beatkit-") as scratch:
        staged = Path(scratch, FOLDER)
        take_in(original, staged, limits)
        yield Solution(original, staged, require_files(staged, "predict.py"))


class _Worker:
    """A process in a group of its own. The group ends with it, as in the judge."""

    def __init__(
        self, process: "subprocess.Popen[bytes] | ForkedWorker", echo: Callable[[str], object]
    ) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.stdin, self.stdout = process.stdin, process.stdout
        self.timed_out = False
        self._process = process
        self._status: int | None = None
        self._stderr = Tail(process.stderr, echo)
        self._reaper = threading.Thread(target=self._reap, daemon=True)
        self._reaper.start()

    def _reap(self) -> None:
        self._status = self._process.wait()
        self.kill()

    def kill(self) -> None:
        with suppress(OSError):
            if sys.platform == "win32":
                self._process.kill()
            else:
                os.killpg(self._process.pid, signal.SIGKILL)

    def time_out(self) -> None:
        self.timed_out = True
        if sys.platform != "win32":
            # The worker answers by printing where it stands.
            with suppress(OSError):
                os.kill(self._process.pid, signal.SIGUSR1)
            time.sleep(_SECONDS_TO_SHOW_THE_STACK)
        self.kill()

    def last_words(self) -> str:
        self._reaper.join(_SECONDS_TO_EXIT)
        return last_words(self._status, self._stderr.text())

    def close(self) -> None:
        if self._reaper.is_alive():
            self.kill()
        self._reaper.join()
        self._stderr.text()
        for stream in (self.stdin, self.stdout):
            with suppress(OSError):
                stream.close()


class Launcher(ExitStack):
    """Starts the solution any number of times, from any thread."""

    def __init__(self, solution: Solution, limits: Limits, threads: int, *, strict: bool) -> None:
        """`strict` is as near to the judge as this machine gets. Otherwise speed comes first."""
        super().__init__()
        self._solution, self._threads = solution, threads
        self._bounds = bounds_here(solution.original, limits.memory_mb, enforced=strict)
        self._inherited = {
            name: value
            for name, value in os.environ.items()
            if (name in _SYSTEM_VARIABLES if strict else not name.startswith("XDG_"))
        } | {
            # As in the judge, `python` is the one that has the task's packages.
            "PATH": os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()]),
            "PYTHONPATH": str(KIT),
            "PYTHONUSERBASE": site.getuserbase(),
        }
        self._workers: set[_Worker] = set()
        self._is_stopped = False
        self._server = None
        if sys.platform == "linux" and not strict:
            environment = self._inherited | self._environment(solution.staged.parent)
            self._server = ForkServer(libraries_to_preload(solution.staged), environment)
            self.callback(self._server.close)

    def stop(self) -> None:
        """End every run, and start no more."""
        self._is_stopped = True
        for worker in self._workers.copy():
            worker.kill()

    @contextmanager
    def running(self, seconds: int, echo: Callable[[str], object]) -> Iterator[SolutionClient]:
        """A fresh process, with fresh folders: the solution's, the temporary one and the home."""
        with ExitStack() as stack:
            scratch = tempfile.TemporaryDirectory(prefix="beatkit-", ignore_cleanup_errors=True)
            home = Path(stack.enter_context(scratch)).resolve()
            worker = self._start(home, lambda text: echo(text.replace(f"{home}{os.sep}", "")))
            stack.callback(worker.close)
            self._workers.add(worker)
            stack.callback(self._workers.discard, worker)
            if self._is_stopped or not worker.stdout.readline():
                raise OSError("Python could not start the worker; its message is above")
            timer = threading.Timer(seconds, worker.time_out)
            timer.start()
            stack.callback(timer.cancel)
            client = SolutionClient(worker.stdin, worker.stdout, KIT)
            try:
                client.watch(self._bounds)
                yield client
            except SolutionFailed as failure:
                limit = out_of_time(seconds) if worker.timed_out else None
                cause = failure.in_full(worker.last_words, lambda: limit)
                worker.kill()
                # A child process's error shows only there.
                if package := lacking_package(KIT, worker.last_words()):
                    raise PackageLacking(package) from None
                raise SolutionFailed(cause) from None

    def _start(self, home: Path, echo: Callable[[str], object]) -> _Worker:
        folder = Path(shutil.copytree(self._solution.staged, home / FOLDER))
        (home / "tmp").mkdir()
        environment = self._environment(home / "tmp")
        if self._server:
            return _Worker(self._server.start(folder, environment), echo)
        process = subprocess.Popen(
            WORKER_COMMAND,
            cwd=folder,
            env=self._inherited | environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        return _Worker(process, echo)

    def _environment(self, temporary: Path) -> dict[str, str]:
        return solution_environment(str(temporary), self._threads) | {"PYTHONUNBUFFERED": "1"}
