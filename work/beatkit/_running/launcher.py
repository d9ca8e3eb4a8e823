"""Runs the contestant's solution on their own machine, through the judge's worker."""

import math
import os
import shutil
import signal
import site
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from beatcommon.child_processes import ParentDeathPipe
from beatcommon.environment import WORKER_COMMAND, solution_environment
from beatcommon.intake import require_files, solution_digest, take_in
from beatcommon.limits import Limits
from beatcommon.listing import FOLDER
from beatcommon.machine import cores
from beatcommon.scratch import scratch_folder
from beatkit._feature_cache import FOLDER_VARIABLE
from beatkit._kit import KIT, Settings
from beatkit._running.forking import ForkServer, libraries_to_preload
from beatkit._running.process import Process, WorkerProcess
from beatkit._running.progress import Progress
from beatkit._running.watching import bounds_here
from beatkit._trial import cause_in_full
from beatkit.protocol import SolutionFailed
from beatkit.weights import NOTE_SUFFIX

# Python itself may need these. Like the judge, `make check` passes on no other variable.
_SYSTEM_VARIABLES = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT")
_SECONDS_BETWEEN_DRAWS = 0.5


@dataclass(frozen=True)
class Solution:
    original: Path
    staged: Path
    """A copy of the solution, as the judge would take it in. Later edits do not reach it."""
    files: list[str]

    @property
    def name(self) -> str:
        """The solution's path, as `SOLUTION=` takes it."""
        path = self.original.resolve()
        return (path.relative_to(KIT) if path.is_relative_to(KIT) else path).as_posix()

    @property
    def noted_weights(self) -> list[str]:
        """The files of weights that `note_training` was called on."""
        present = set(self.files)
        return sorted(name for name in present if name + NOTE_SUFFIX in present)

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
    """Starts the solution any number of times, from its `threads` or any other."""

    def __init__(
        self,
        solution: Solution,
        settings: Settings,
        steps: int,
        *,
        at_once: int = 1,
        strict: bool = False,
        is_scoring: bool = False,
    ) -> None:
        """Prepare to run a solution: like the judge if `strict`, or else for speed."""
        super().__init__()
        limits = settings.limits
        self._solution, self._limits, self._job = solution, limits, settings.task_job
        share = limits.cores if strict else min(limits.cores, cores() / at_once)
        self._cores = max(1, int(share))
        # A run that has less than the judge's cores gets as much more time.
        self._seconds = math.ceil(limits.seconds * limits.cores / share)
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
            FOLDER_VARIABLE: str(KIT / "features/.cached") if is_scoring else "",
        }
        self._workers: set[WorkerProcess] = set()
        self._is_stopped = False
        self.progress = Progress(steps, logs_each_quarter=is_scoring)
        self.callback(self.progress.close)
        self._server = None
        if sys.platform == "linux" and not strict:
            environment = self._inherited | self._environment(solution.staged.parent)
            self._server = ForkServer(libraries_to_preload(solution.staged), environment)
            self.callback(self._server.close)
        self.threads = ThreadPoolExecutor(at_once)
        self.callback(self._stop)

    def _stop(self) -> None:
        self._is_stopped = True
        for worker in self._workers.copy():
            worker.stop()
        self.threads.shutdown(cancel_futures=True)

    def finish(self, futures: Sequence[Future[Any]]) -> None:
        """Wait until all the futures are done, or raise the error of the first one that fails."""
        while True:
            done, pending = wait(futures, _SECONDS_BETWEEN_DRAWS, FIRST_EXCEPTION)
            for future in futures:
                if future in done:
                    future.result()
            if not pending:
                return
            self.progress.advance(0)

    @contextmanager
    def running(
        self, prefix: str | None, passes: int = 1, without: Sequence[str] = ()
    ) -> Iterator[WorkerProcess]:
        """Start the solution in a fresh process and fresh folders. Each pass gets the judge's time.

        The lines that it prints are shown behind `prefix`, unless that is None. Its copy of the
        solution lacks the files in `without`.
        """

        def echo(text: str) -> None:
            if prefix is not None:
                self.progress.say(prefix, text.replace(f"{home}{os.sep}", ""))

        is_strict, seconds = self._bounds["enforced"], self._seconds * passes
        with ExitStack() as stack:
            home = stack.enter_context(scratch_folder("beatkit"))
            process = self._start(home, without, stack.enter_context(ParentDeathPipe()))
            worker = WorkerProcess(process, echo, self._job)
            stack.callback(worker.close)
            self._workers.add(worker)
            stack.callback(self._workers.discard, worker)
            if self._is_stopped or not worker.is_ready():
                raise OSError("Python could not start the worker; its message is above")
            timer = threading.Timer(seconds, worker.time_out, [seconds])
            timer.start()
            stack.callback(timer.cancel)
            if is_strict:
                memory = [self._limits.memory_mb]
                threading.Thread(target=worker.hold_to, args=memory, daemon=True).start()
            try:
                worker.watch(self._bounds)
                yield worker
            except SolutionFailed as failure:
                enforced = self._limits if is_strict else None
                raise SolutionFailed(cause_in_full(failure, worker, KIT, enforced)) from None

    def _start(self, home: Path, without: Sequence[str], death_pipe: ParentDeathPipe) -> Process:
        folder = Path(shutil.copytree(self._solution.staged, home / FOLDER))
        for name in without:
            (folder / name).unlink()
        (home / "tmp").mkdir()
        environment = self._environment(home / "tmp")
        process: Process
        if self._server:
            process = self._server.start(folder, environment, *death_pipe.for_the_child)
        else:
            process = self._start_afresh(folder, environment, death_pipe)
        if sys.platform == "linux":
            death_pipe.signal_on_exit(-process.pid, signal.SIGKILL)
        return process

    def _start_afresh(
        self, folder: Path, environment: dict[str, str], death_pipe: ParentDeathPipe
    ) -> Process:
        return subprocess.Popen(
            WORKER_COMMAND,
            cwd=folder,
            env=self._inherited | environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=death_pipe.for_the_child,
            start_new_session=True,
        )

    def _environment(self, temporary: Path) -> dict[str, str]:
        return solution_environment(str(temporary), self._cores) | {"PYTHONUNBUFFERED": "1"}
