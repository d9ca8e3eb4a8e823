"""Runs a package's own judge on this machine, confined unless its code is the user's own."""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import beatjudge
from beatcommon.child_processes import child_process
from beatcommon.limits import with_overrides
from beatcommon.listing import is_folder_or_tar_gz
from beatcommon.scratch import scratch_folder
from beatforge._folders import INSTALLED, AnyPath, cache_folder
from beatforge._judging.confinement import confined, obstacle_to_confinement
from beatforge._judging.judgement import Judgement
from beatforge._judging.packages import package_differences
from beatforge._package.agent_run import AgentRun
from beatforge._package.operator_files import recommended_run
from beatforge._package.reader import Package
from beatjudge import (
    InvalidSubmission,
    IsolationUnavailable,
    JudgeError,
    Limits,
    Mode,
    Result,
    staged_submission,
)
from beatjudge._errors import require_processes_as_on_unix

Completed = subprocess.CompletedProcess[str]


class JudgeProcesses:
    """Starts a ZIP's code from any thread, and can end all of it that is running."""

    def __init__(self) -> None:
        self._running: set[subprocess.Popen[str]] = set()
        self._is_closed = False
        self._lock = threading.Lock()

    def run(
        self, command: Sequence[str], environment: Mapping[str, str], folder: Path | None = None
    ) -> Completed:
        with child_process(
            command,
            signal.SIGTERM,
            env=environment,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as process:
            with self._lock:
                self._running.add(process)
                if self._is_closed:
                    process.kill()
            try:
                output, complaints = process.communicate()
            finally:
                with self._lock:
                    self._running.discard(process)
        return Completed(command, process.returncode, output, complaints)

    def close(self) -> None:
        """Stop the judge. Every run, also a later one, ends at once as a fault of the judge."""
        with self._lock:
            self._is_closed = True
            for process in self._running:
                process.terminate()


def _judgement_in(done: Completed) -> Judgement:
    try:
        Result.from_marked(done.stdout)
    except (ValueError, KeyError, TypeError):
        cause = f"the judge ended with status {done.returncode} and no result"
        return _failed(JudgeError("\n".join([cause, *done.stderr.splitlines()[-1:]])))
    return Judgement(done.stdout, done.returncode)


def _failed(error: JudgeError) -> Judgement:
    return Judgement(error.as_result().marked(), error.exit_status)


@dataclass(frozen=True)
class Judge:
    """An unpacked package, ready for any number of submissions."""

    package: Package
    root: Path
    mode: Mode
    cache: Path = field(default_factory=cache_folder)
    _processes: JudgeProcesses = field(default_factory=JudgeProcesses, compare=False, repr=False)
    is_own_code: bool = False
    """Whether the ZIP's code is byte for byte that of an installed task."""

    @property
    def is_confined(self) -> bool:
        return not self.is_own_code and self.mode != Mode.TRUSTED

    @property
    def work(self) -> Path:
        return self.root / "work"

    @property
    def private(self) -> Path:
        return self.root / "judge"

    @property
    def hide(self) -> tuple[Path, ...]:
        """The paths that no solution may see, such as the installed evaluator and references."""
        installed = (INSTALLED, Path(beatjudge.__file__).parent)
        return tuple(path.resolve() for path in (*installed, self.package.path, self.cache))

    @property
    def warnings(self) -> tuple[str, ...]:
        return package_differences(self.package)

    @property
    def limits(self) -> Limits:
        return Limits(**json.loads((self.private / "task.json").read_bytes())["limits"])

    @property
    def recommended_run(self) -> AgentRun:
        return recommended_run(self.package, self.limits)

    def run(
        self, submission: Path, limits: Sequence[str] = (), *, watcher: str | None = None
    ) -> Judgement:
        """Judge a submission. `watcher` is the source of a program that starts the judge itself."""
        try:
            require_processes_as_on_unix()
            self.require_safe_to_run()
            with self._stage_as_folder(submission.resolve(), limits) as taken:
                arguments = [
                    *("-P", *(("-c", watcher) if watcher else ()), str(self.private / "beatjudge")),
                    *(f"--work={self.work}", f"--submission={taken}", f"--mode={self.mode}"),
                    *(f"--hide={path}" for path in self.hide),
                    *(f"--limit={limit}" for limit in limits),
                ]
                return _judgement_in(self._python(arguments, [self.private, taken]))
        except InvalidSubmission as error:
            return Judgement(Result.invalid(error).marked(), 0)
        except JudgeError as error:
            return _failed(error)

    def run_python(self, arguments: Sequence[str], folder: Path) -> Completed:
        """Run Python in `folder`, on code from the ZIP, with no more rights than its judge gets.

        It can read the kit too. Whatever it changes in the folder may be lost.
        """
        self.require_safe_to_run()
        return self._python(["-B", *arguments], [folder], folder)

    def require_safe_to_run(self) -> None:
        if self.is_confined and (obstacle := obstacle_to_confinement()):
            raise IsolationUnavailable(
                "the ZIP's code is not byte for byte that of an installed task, and cannot be"
                f" confined here: {obstacle}. If the task is your own, set BEATFORGE_TASKS to the"
                " folder above it, and build the ZIP again"
            )

    def _python(
        self, arguments: Sequence[str], needed: Sequence[Path], folder: Path | None = None
    ) -> Completed:
        command = [sys.executable, "-E", *arguments]
        with scratch_folder() as scratch:
            if not self.is_confined:
                # The judge of an earlier ZIP does not always remove its copy of the submission.
                return self._processes.run(command, os.environ | {"TMPDIR": str(scratch)}, folder)
            return self._processes.run(
                *confined(
                    command,
                    scratch,
                    readable=[self.work],
                    copied=needed,
                    hidden=self.hide,
                    working_folder=folder or Path("/"),
                )
            )

    def _stage_as_folder(
        self, submission: Path, limits: Sequence[str]
    ) -> AbstractContextManager[Path]:
        """Give the submission a form that every release's judge takes: a folder or a .tar.gz."""
        # A confined judge gets the solution alone, and not the folder around it.
        if is_folder_or_tar_gz(submission) and not self.is_confined:
            return nullcontext(submission)
        return staged_submission(submission, with_overrides(self.limits, limits))


@contextmanager
def open_judge(
    package: Package,
    *,
    isolated: bool = True,
    cache: AnyPath | None = None,
    is_own_code: Callable[[Path], bool] = lambda root: False,
) -> Iterator[Judge]:
    """Unpack a ZIP's judge. `is_own_code` is asked about the folder that holds the payloads."""
    with package.unpacked() as root:
        mode = Mode.HOST if isolated else Mode.TRUSTED
        # Without isolation nothing is confined, so it does not matter whose the code is.
        is_own = isolated and is_own_code(root)
        yield Judge(package, root, mode, cache_folder(cache), is_own_code=is_own)
