"""The judge's handle on one isolated process tree."""

import contextlib
import json
import select
import socket
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import IO, Self

from beatcommon.limits import MB, Limits, container_bytes, container_gib, out_of_memory, out_of_time
from beatcommon.machine import MemoryGroup
from beatcommon.output import Tail, last_words
from beatjudge._errors import IsolationUnavailable, JudgeError, require_processes_as_on_unix
from beatjudge._job import Job, Mode

_PACKAGE = Path(__file__).resolve().parent
# This must be less than the margin between the judge's own deadline and sforge's.
_SECONDS_TO_CLEAN_UP = 45
_SECONDS_TO_EXIT = 2
_START_WARDEN = (
    "import sys; sys.path.insert(0, sys.argv[1]);"
    " from beatjudge._isolation.warden import main; main(int(sys.argv[2]))"
)


class Sandbox:
    """Runs `command` in a copy of `folder`, isolated and within the job's limits.

    The command is the task's own driver. Before it touches the submission it writes the line
    `ready`: a failure up to there is the judge's, not the solution's. Only the end of its stderr
    is kept. `python_path` is readable and importable inside. Entering waits for `ready`, unless
    `waits` is false: then call `await_ready` before anything else.
    """

    def __init__(
        self,
        job: Job,
        command: Sequence[str],
        folder: Path,
        python_path: Sequence[Path] = (),
        *,
        waits: bool = True,
    ) -> None:
        self._waits, self._is_ready = waits, False
        self._limits, self._mode = job.limits, job.mode
        self._plan = {
            "command": list(command),
            "folder": str(folder),
            "python_path": [str(path) for path in python_path],
            "hide": [str(path.resolve()) for path in (job.private, _PACKAGE, *job.hide)],
            "limits": asdict(job.limits),
            "mode": job.mode,
        }
        self._ending: dict[str, str] | None = None

    def __enter__(self) -> Self:
        require_processes_as_on_unix()
        self._memory = MemoryWatch(self._limits, self._mode, MemoryGroup.find())
        self._control, theirs = socket.socketpair()
        with theirs:
            # The warden is a fresh interpreter, so that no process near the solution has ever held
            # a label.
            self._warden = subprocess.Popen(
                [
                    *(sys.executable, "-E", "-P", "-c", _START_WARDEN),
                    *(str(_PACKAGE.parent), str(theirs.fileno())),
                ],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        assert self._warden.stdin and self._warden.stdout and self._warden.stderr
        self.stdin: IO[bytes] = self._warden.stdin
        self.stdout: IO[bytes] = self._warden.stdout
        self._stderr = Tail(self._warden.stderr)
        # A larger pipe is only faster, so this may fail, as it does past a quota and off Linux.
        with contextlib.suppress(OSError, AttributeError):
            import fcntl

            fcntl.fcntl(self.stdin, fcntl.F_SETPIPE_SZ, 1 << 20)
        try:
            self._control.sendall(json.dumps(self._plan).encode() + b"\n")
            if self._waits:
                self.await_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        took_too_much = self._finish().get("cause") == "memory"
        for stream in (self.stdin, self.stdout, self._control):
            with contextlib.suppress(OSError):
                stream.close()
        if not took_too_much:
            # A shortage of memory replaces any verdict, as even valid answers may have suffered
            # from it.
            self._memory.require_no_shortage()

    def interrupt(self) -> None:
        """Have every process ended, without waiting. Safe to call from another thread."""
        with contextlib.suppress(OSError):
            self._control.shutdown(socket.SHUT_WR)

    def stop(self) -> str | None:
        """End every process. If a limit had already done so, return a fixed phrase for it."""
        ending = self._finish()
        if "cause" not in ending:
            raise JudgeError("the process that watches the solution failed")
        return {
            "time": out_of_time(self._limits.seconds),
            "memory": out_of_memory(self._limits.memory_mb),
            "disk": f"the solution used more than {self._limits.disk_mb:,} MB of disk",
        }.get(ending["cause"])

    def last_words(self) -> str:
        """End every process, and say how the command ended and what it last wrote to stderr.

        The solution chooses this text, so never show it once the solution has had hidden data.
        """
        if self._ending is None:
            # A process's pipes close a moment before its status can be had.
            select.select([self._control], [], [], _SECONDS_TO_EXIT)
        status = self._finish().get("status")
        return last_words(int(status) if status else None, self._stderr.text())

    def _finish(self) -> dict[str, str]:
        if self._ending is None:
            self.interrupt()
            self._ending = {}
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._warden.wait(_SECONDS_TO_CLEAN_UP)
            self._warden.kill()
            self._control.setblocking(False)
            with contextlib.suppress(OSError, ValueError):
                self._ending = json.loads(self._control.recv(1 << 16).partition(b"\n")[0])
        return self._ending

    def await_ready(self) -> None:
        """Wait until the command has said `ready`, or raise the judge's fault if it never does."""
        self._is_ready = self._is_ready or self.stdout.readline(16) == b"ready\n"
        if self._is_ready:
            return
        ending = self._finish()
        if "refusal" in ending:
            raise IsolationUnavailable(ending["refusal"], self._mode)
        if "fault" in ending:
            raise JudgeError(ending["fault"])
        last_line = self._stderr.text().rpartition("\n")[2]
        raise JudgeError(
            f"Python did not start in the sandbox ({last_line or 'no message'})."
            " Check that the task's packages are installed and readable by every user,"
            " and that the limits leave it room."
        )


class MemoryWatch:
    """Tells a machine that has too little memory from a solution that takes too much.

    It is made before the solution starts. A group that is large enough is never at fault.
    """

    def __init__(self, limits: Limits, mode: Mode, group: MemoryGroup) -> None:
        self._limits, self._mode, self._group = limits, mode, group
        self._is_too_small = group.limit_bytes < container_bytes(limits)
        self._earlier_kills = group.kills
        if self._is_too_small and mode == Mode.CONTAINER and group.dies_as_a_whole:
            raise self._fault("has only")

    def require_no_shortage(self) -> None:
        if self._is_too_small and self._group.kills > self._earlier_kills:
            raise self._fault("ran out of its")

    def _fault(self, verb: str) -> JudgeError:
        wanted, limit = container_gib(self._limits), self._group.limit_bytes
        place, cure = "machine or container", f"Give it {wanted} GiB."
        if self._mode == Mode.CONTAINER and limit < self._group.machine_bytes:
            place = "container"
            cure = (
                f"Run sforge with --judge-mem-limit {wanted}g, or Harbor with"
                f" memory_mb = {wanted * 1024} for the verifier."
            )
        return JudgeError(
            f"the judge's {place} {verb} {limit / MB:,.0f} MB of memory, and needs"
            f" {container_bytes(self._limits) // MB:,} to give a solution its"
            f" {self._limits.memory_mb:,}. {cure}"
        )
