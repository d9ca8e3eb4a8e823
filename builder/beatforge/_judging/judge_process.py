"""Starts a ZIP's judge as a process, from any thread, and can end all that are running."""

import os
import signal
import subprocess
import threading
from collections.abc import Sequence

from beatcommon.lifeline import tied_process
from beatcommon.scratch import scratch_folder
from beatforge._judging.judgement import Judgement
from beatjudge import JudgeError, Result


class JudgeProcesses:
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
            return failed(JudgeError("\n".join([cause, *complaints.splitlines()[-1:]])))
        return Judgement(output, process.returncode)

    def close(self) -> None:
        """Each run, now or later, ends at once as a fault of the judge."""
        with self._lock:
            self._is_closed = True
            for process in self._running:
                process.terminate()


def failed(error: JudgeError) -> Judgement:
    return Judgement(error.as_result().marked(), error.exit_status)
