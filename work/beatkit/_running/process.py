"""The kit's handle on one running worker."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from beatcommon.limits import MB, out_of_memory, out_of_time
from beatcommon.output import Tail, last_words
from beatcommon.process_limits import resident_bytes
from beatkit._jobs import TaskJob
from beatkit._kit import KIT
from beatkit._running.forking import ForkedWorker
from beatkit.protocol import SolutionClient

_SECONDS_TO_EXIT = 2
_SECONDS_BETWEEN_LOOKS = 0.1
_SECONDS_TO_SHOW_THE_STACK = 0.3

Process = subprocess.Popen[bytes] | ForkedWorker


class WorkerProcess(SolutionClient):
    """A process in a group of its own. The group ends with it, as in the judge."""

    def __init__(self, process: Process, echo: Callable[[str], object], job: TaskJob) -> None:
        assert process.stdin and process.stdout and process.stderr
        super().__init__(process.stdin, process.stdout, KIT, job=job)
        self._process = process
        self._passed_limit: str | None = None
        self._status: int | None = None
        self._stderr = Tail(process.stderr, echo)
        self._reaper = threading.Thread(target=self._reap, daemon=True)
        self._reaper.start()

    def _reap(self) -> None:
        self._status = self._process.wait()
        self.stop()

    def is_ready(self) -> bool:
        return bool(self._replies.readline())

    def stop(self) -> str | None:
        """End the process. If a limit had already done so, return a fixed phrase for that."""
        with suppress(OSError):
            if sys.platform == "win32":
                self._process.kill()
            else:
                os.killpg(self._process.pid, signal.SIGKILL)
        return self._passed_limit

    def hold_to(self, memory_mb: int) -> None:
        """Stop the process if it takes more memory than this. Only Linux can tell that.

        This returns once the process has ended.
        """
        while self._reaper.is_alive():
            if resident_bytes(f"/proc/{self._process.pid}") > memory_mb * MB:
                self._passed_limit = out_of_memory(memory_mb)
                self.stop()
            self._reaper.join(_SECONDS_BETWEEN_LOOKS)

    def time_out(self, seconds: int) -> None:
        self._passed_limit = out_of_time(seconds)
        if sys.platform != "win32":
            # The worker answers by printing where it stands.
            with suppress(OSError):
                os.kill(self._process.pid, signal.SIGUSR1)
            time.sleep(_SECONDS_TO_SHOW_THE_STACK)
        self.stop()

    def last_words(self) -> str:
        self._reaper.join(_SECONDS_TO_EXIT)
        return last_words(self._status, self._stderr.text())

    def close(self) -> None:
        if self._reaper.is_alive():
            self.stop()
        self._reaper.join()
        self._stderr.text()
        for stream in (self._requests, self._replies):
            with suppress(OSError):
                stream.close()
