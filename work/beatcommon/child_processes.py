"""Has Linux signal a child when this process ends, even if it ends by SIGKILL."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Self

_SECONDS_TO_CLEAN_UP = 3


class ParentDeathPipe:
    """A pipe whose closing makes Linux signal a child, as happens when this process ends.

    The child needs no code for this, so it works even if the child is stuck.
    """

    def __init__(self) -> None:
        self._ends: tuple[int, ...] = os.pipe() if sys.platform == "linux" else ()
        self.for_the_child = self._ends[:1]
        """Descriptors that the child must inherit."""

    def signal_on_exit(self, pid: int, number: int) -> None:
        """Have `pid` get this signal when this process ends.

        A negative `pid` is a process group.
        """
        if sys.platform == "linux":
            import fcntl

            with suppress(ProcessLookupError):
                fcntl.fcntl(self._ends[0], fcntl.F_SETOWN, pid)
                fcntl.fcntl(self._ends[0], fcntl.F_SETSIG, number)
                fcntl.fcntl(self._ends[0], fcntl.F_SETFL, os.O_ASYNC)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for end in reversed(self._ends):
            os.close(end)


@contextmanager
def child_process(
    command: Sequence[str], number: int, **options: Any
) -> Iterator["subprocess.Popen[Any]"]:
    """Start a child that gets the signal `number` when the block ends, or this process does."""
    with (
        ParentDeathPipe() as death_pipe,
        subprocess.Popen(command, pass_fds=death_pipe.for_the_child, **options) as process,
    ):
        try:
            death_pipe.signal_on_exit(process.pid, number)
            yield process
        finally:
            if os.name == "posix":
                process.send_signal(number)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_SECONDS_TO_CLEAN_UP)
            process.kill()
