"""A progress bar on a terminal, with a solution's own output above it. A log gets lines instead."""

import math
import sys
import threading
import time

from beatcommon.output import escaped, show

_WIDTH = 30
_SECONDS_BETWEEN_LINES = 20


class Progress:
    """A progress bar that any thread may use. The kit installs too little to have a library's."""

    def __init__(self, steps: int, *, logs_each_quarter: bool = False) -> None:
        self._steps, self._done = steps, 0
        self._started = time.monotonic()
        self._shown = ""
        self._next_line_share = 0.0 if logs_each_quarter else math.inf
        self._next_line_seconds: float = _SECONDS_BETWEEN_LINES
        self._lock = threading.Lock()

    def advance(self, steps: int = 1) -> None:
        with self._lock:
            self._done += steps
            self._draw()

    def say(self, prefix: str, text: str) -> None:
        # If a line redraws itself, as a progress bar does, only its last state is shown.
        line = escaped(text.rstrip().rpartition("\r")[2].expandtabs())
        with self._lock:
            self._erase()
            show(prefix + line, sys.stderr)
            self._draw()

    def close(self) -> None:
        with self._lock:
            self._erase()

    def _draw(self) -> None:
        share, seconds = min(1, self._done / self._steps), time.monotonic() - self._started
        if sys.stderr.isatty():
            self._shown = f"[{'#' * int(share * _WIDTH):-<{_WIDTH}}] {share:4.0%}  {seconds:.0f} s"
            print(f"\r{self._shown}", end="", file=sys.stderr, flush=True)
        elif share >= self._next_line_share or seconds >= self._next_line_seconds:
            show(f"progress: {share:.0%} after {seconds:.0f} s", sys.stderr)
            self._next_line_share = max(self._next_line_share, (math.floor(4 * share) + 1) / 4)
            self._next_line_seconds = seconds + _SECONDS_BETWEEN_LINES

    def _erase(self) -> None:
        if self._shown:
            print(f"\r{' ' * len(self._shown)}\r", end="", file=sys.stderr, flush=True)
            self._shown = ""
