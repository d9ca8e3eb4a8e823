"""Runs the contestant's solution on their own machine, through the judge's worker."""

import os
import shutil
import signal
import site
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from beatcommon.environment import solution_environment
from beatcommon.errors import PackageLacking
from beatcommon.intake import require_files, solution_digest, take_in
from beatcommon.lifeline import Lifeline
from beatcommon.limits import Limits
from beatcommon.listing import FOLDER
from beatcommon.packages import lacking_package
from beatcommon.process_limits import with_the_limit_named
from beatcommon.scratch import scratch_folder
from beatkit._forking import ForkServer, libraries_to_preload
from beatkit._kit import KIT
from beatkit._watching import bounds_here
from beatkit._worker_process import Process, WorkerProcess
from beatkit.protocol import WORKER_COMMAND, SolutionClient, SolutionFailed

# What Python itself may need. The judge passes no variable of its own on.
_SYSTEM_VARIABLES = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT")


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
    with scratch_folder("beatkit") as scratch:
        staged = scratch / FOLDER
        take_in(original, staged, limits)
        yield Solution(original, staged, require_files(staged, "predict.py"))


class Launcher(ExitStack):
    """Starts the solution any number of times, from any thread."""

    def __init__(self, solution: Solution, limits: Limits, threads: int, *, strict: bool) -> None:
        """`strict` is as near to the judge as this machine gets. Otherwise speed comes first."""
        super().__init__()
        self._solution, self._limits, self._threads = solution, limits, threads
        self._bounds = bounds_here(solution.original, limits, enforced=strict)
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
        self._workers: set[WorkerProcess] = set()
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
            home = stack.enter_context(scratch_folder("beatkit"))
            process = self._start(home, stack.enter_context(Lifeline()))
            worker = WorkerProcess(process, lambda text: echo(text.replace(f"{home}{os.sep}", "")))
            stack.callback(worker.close)
            self._workers.add(worker)
            stack.callback(self._workers.discard, worker)
            if self._is_stopped or not worker.stdout.readline():
                raise OSError("Python could not start the worker; its message is above")
            timer = threading.Timer(seconds, worker.time_out, [seconds])
            timer.start()
            stack.callback(timer.cancel)
            if self._bounds["enforced"]:
                memory = [self._limits.memory_mb]
                threading.Thread(target=worker.hold_to, args=memory, daemon=True).start()
            client = SolutionClient(worker.stdin, worker.stdout, KIT)
            try:
                client.watch(self._bounds)
                yield client
            except SolutionFailed as failure:
                cause = failure.in_full(worker.last_words, lambda: worker.passed_limit)
                worker.kill()
                # A child process's error shows only there.
                if package := lacking_package(KIT, worker.last_words()):
                    raise PackageLacking(package) from None
                if self._bounds["enforced"]:
                    cause = with_the_limit_named(cause, self._limits)
                raise SolutionFailed(cause) from None

    def _start(self, home: Path, lifeline: Lifeline) -> Process:
        folder = Path(shutil.copytree(self._solution.staged, home / FOLDER))
        (home / "tmp").mkdir()
        environment = self._environment(home / "tmp")
        process: Process
        if self._server:
            process = self._server.start(folder, environment, *lifeline.for_the_child)
        else:
            process = self._start_afresh(folder, environment, lifeline)
        if sys.platform == "linux":
            lifeline.tie(-process.pid, signal.SIGKILL)
        return process

    def _start_afresh(
        self, folder: Path, environment: dict[str, str], lifeline: Lifeline
    ) -> Process:
        return subprocess.Popen(
            WORKER_COMMAND,
            cwd=folder,
            env=self._inherited | environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=lifeline.for_the_child,
            start_new_session=True,
        )

    def _environment(self, temporary: Path) -> dict[str, str]:
        return solution_environment(str(temporary), self._threads) | {"PYTHONUNBUFFERED": "1"}
