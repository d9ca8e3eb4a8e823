"""Text on its way to a terminal: a command's own, and what a solution's process wrote."""

import os
import re
import signal
import sys
import threading
from collections.abc import Callable
from typing import IO

_KEPT_BYTES = 1 << 16
_SHOWN_CHARACTERS = 2000
_SECONDS_TO_DRAIN = 1
# These lines of Python's report of a crash are ours, and would crowd out the solution's.
_NOT_THE_SOLUTIONS = re.compile(
    r'(?m)^(Extension modules: |  File "(<frozen |[^"\n]*[/\\](_worker|_running.forking)\.py"))'
    r".*\n?(    .*\n?)*"
)


def show(text: str, stream: IO[str] | None = None) -> None:
    """Print a text. A reader that closes the pipe early, as `head` does, is no error."""
    stream = stream or sys.stdout
    try:
        print(text, file=stream, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def escaped(text: str) -> str:
    """Escape the characters of a text that a terminal would act on."""
    unprintable = [c for c in set(text) if not c.isprintable() and c != "\n"]
    return text.translate({ord(c): ascii(c)[1:-1] for c in unprintable})


class Tail:
    """Reads a stream to its end in a thread, so that no writer blocks, and keeps the last of it."""

    def __init__(self, stream: IO[bytes], echo: Callable[[str], object] | None = None) -> None:
        self._kept = b""
        self._reader = threading.Thread(target=self._read, args=(stream, echo), daemon=True)
        self._reader.start()

    def _read(self, stream: IO[bytes], echo: Callable[[str], object] | None) -> None:
        read = stream.readline if echo else stream.read1  # type: ignore[attr-defined]
        with stream:
            while piece := read(_KEPT_BYTES):
                self._kept = (self._kept + piece)[-_KEPT_BYTES:]
                if echo:
                    echo(piece.decode(errors="replace"))

    def text(self) -> str:
        """Return the end of the stream as text. Call this once all of its writers have ended."""
        self._reader.join(_SECONDS_TO_DRAIN)
        return self._kept.decode(errors="replace").replace("\r\n", "\n").strip()


def last_words(status: int | None, stderr: str) -> str:
    """Say how a process ended, and then quote its stderr. `status` is as `subprocess` gives it."""
    if status is None:
        ending = "it closed or misused the pipe that carries its answers"
    elif status >= 0:
        ending = f"it exited with status {status}"
    elif -status in list(signal.Signals):
        ending = f"it was killed by {signal.Signals(-status).name}"
    else:
        ending = f"it was killed by signal {-status}"
    stderr = _NOT_THE_SOLUTIONS.sub("", stderr).strip()[-_SHOWN_CHARACTERS:]
    stderr = re.sub(r'File "[^"\n]*?[/\\]solution[/\\]', 'File "solution/', stderr)
    return f"{ending}\nThe end of its stderr:\n{escaped(stderr)}" if stderr else ending
