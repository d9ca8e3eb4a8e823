"""A progress bar on a terminal, with a solution's own output scrolling above it."""

import sys
import threading
import time

from beatcommon.output import escaped, show

_WIDTH = 30


class Progress:
    """Any thread may use it. It is no library's, as the kit installs as little as it can."""

    def __init__(self, steps: int) -> None:
        self._steps, self._done = steps, 0
        self._started = time.monotonic()
        self._shown = ""
        self._lock = threading.Lock()

    def advance(self, steps: int = 1) -> None:
        with self._lock:
            self._done += steps
            self._draw()

    def say(self, prefix: str, text: str) -> None:
        # Of a line that redraws itself, as another progress bar does, the last state is enough.
        line = escaped(text.rstrip().rpartition("\r")[2].expandtabs())
        with self._lock:
            self._erase()
            show(prefix + line, sys.stderr)
            self._draw()

    def close(self) -> None:
        with self._lock:
            self._erase()

    def _draw(self) -> None:
        if sys.stderr.isatty():
            share = min(1, self._done / self._steps)
            seconds = time.monotonic() - self._started
            self._shown = f"[{'#' * int(share * _WIDTH):-<{_WIDTH}}] {share:4.0%}  {seconds:.0f} s"
            print(f"\r{self._shown}", end="", file=sys.stderr, flush=True)

    def _erase(self) -> None:
        if self._shown:
            print(f"\r{' ' * len(self._shown)}\r", end="", file=sys.stderr, flush=True)
            self._shown = ""
