"""Runs a package's own judge on this machine."""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import beatjudge
from beatcommon.lifeline import tied_process
from beatcommon.limits import changed
from beatcommon.listing import is_as_sforge_takes_it
from beatcommon.scratch import scratch_folder
from beatforge._folders import INSTALLED, AnyPath, cache_folder
from beatforge._judging.judgement import Judgement
from beatforge._judging.packages import package_differences
from beatforge._package.agent_run import AgentRun
from beatforge._package.operator_files import recommended_run
from beatforge._package.reader import Package
from beatjudge import InvalidSubmission, JudgeError, Limits, Mode, Result, staged_submission
from beatjudge._errors import require_processes_as_on_unix


class JudgeProcesses:
    """Starts a judge from any thread, and can end all that are running."""

    def __init__(self) -> None:
        self._running: set[subprocess.Popen[str]] = set()
        self._is_closed = False
        self._lock = threading.Lock()

    def run(self, command: Sequence[str]) -> Judgement:
        with (
            # The judge of an earlier ZIP does not always remove its copy of the submission.
            scratch_folder() as temporary,
            tied_process(
                command,
                signal.SIGTERM,
                env=os.environ | {"TMPDIR": str(temporary)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
            ) as process,
        ):
            with self._lock:
                self._running.add(process)
                if self._is_closed:
                    process.kill()
            try:
                output, complaints = process.communicate()
            finally:
                with self._lock:
                    self._running.discard(process)
        try:
            Result.from_marked(output)
        except (ValueError, KeyError, TypeError):
            cause = f"the judge ended with status {process.returncode} and no result"
            return _failed(JudgeError("\n".join([cause, *complaints.splitlines()[-1:]])))
        return Judgement(output, process.returncode)

    def close(self) -> None:
        """Each run, now or later, ends at once as a fault of the judge."""
        with self._lock:
            self._is_closed = True
            for process in self._running:
                process.terminate()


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

    @property
    def work(self) -> Path:
        return self.root / "work"

    @property
    def private(self) -> Path:
        return self.root / "judge"

    @property
    def hide(self) -> tuple[Path, ...]:
        """Installed from a wheel, the evaluator and the references lie among the packages."""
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

    def run(self, submission: Path, limits: Sequence[str] = ()) -> Judgement:
        try:
            require_processes_as_on_unix()
            with self._as_every_judge_takes_it(submission.resolve(), limits) as taken:
                return self._processes.run(self._command(taken, limits))
        except InvalidSubmission as error:
            return Judgement(Result.invalid(error).marked(), 0)
        except JudgeError as error:
            return _failed(error)

    def _as_every_judge_takes_it(
        self, submission: Path, limits: Sequence[str]
    ) -> AbstractContextManager[Path]:
        if is_as_sforge_takes_it(submission):
            return nullcontext(submission)
        return staged_submission(submission, changed(self.limits, limits))

    def _command(self, submission: Path, limits: Sequence[str]) -> list[str]:
        return [
            *(sys.executable, "-E", "-P", str(self.private / "beatjudge")),
            *(f"--work={self.work}", f"--submission={submission}", f"--mode={self.mode}"),
            *(f"--hide={path}" for path in self.hide),
            *(f"--limit={limit}" for limit in limits),
        ]


@contextmanager
def open_judge(
    package: Package, *, isolated: bool = True, cache: AnyPath | None = None
) -> Iterator[Judge]:
    with package.unpacked() as root:
        yield Judge(package, root, Mode.HOST if isolated else Mode.TRUSTED, cache_folder(cache))
