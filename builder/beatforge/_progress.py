"""The callback by which long work reports its progress, and the command line's bars for it."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from beatcommon.output import show

Progress = Callable[[str, int, int], object]
"""A function that is called with the name of a stage, the steps done, and the steps in all."""
SECONDS_TO_TELL_THE_RATE = 10.0
_SECONDS_BETWEEN_LOG_LINES = 30
# Many logs show nothing of a line until it ends.
_LOG_LINE = "{desc}: {n_fmt}/{total_fmt} [{elapsed}<{remaining}, {rate_fmt}{postfix}]\n"


def silent(stage: str, done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class Traffic:
    """Where a download stands, in bytes."""

    name: str
    stored: int
    expected: int
    received: int
    """The bytes that were received in this run."""
    seconds_to_wait: float
    """The seconds until the next attempt."""


@runtime_checkable
class ShowsTraffic(Protocol):
    """A `Progress` that takes a download's bytes in place of its count of files."""

    def announce(self, notice: str) -> None: ...

    def show_traffic(self, traffic: Traffic) -> None: ...


class Bars(ExitStack):
    """Shows a progress bar for each stage on a terminal, or an occasional line in a log."""

    def __init__(self) -> None:
        super().__init__()
        self._stage: object = None
        self._bar: Any = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        if self._stage != (stage, total):
            self._open((stage, total), total=total, desc=stage, unit="")
        self._bar.update(done - self._bar.n)

    def announce(self, notice: str) -> None:
        self.close()
        self._stage = None
        show(notice, sys.stderr)

    def show_traffic(self, traffic: Traffic) -> None:
        is_waiting = traffic.seconds_to_wait >= 1
        if self._stage != traffic.name:
            if not (traffic.received or is_waiting):
                return
            self._open(
                traffic.name, desc=traffic.name, unit="B", unit_scale=True, miniters=0, smoothing=0
            )
        self._bar.n, self._bar.total = traffic.stored, traffic.expected
        # What an earlier run stored does not count towards the rate.
        self._bar.initial = traffic.stored - traffic.received
        waiting = f"trying again in {traffic.seconds_to_wait:.0f} s"
        self._bar.set_postfix_str(waiting if is_waiting else "", refresh=False)
        self._bar.update(0)

    def _open(self, stage: object, **options: Any) -> None:
        from tqdm import tqdm

        if not sys.stderr.isatty():
            options |= {
                "delay": SECONDS_TO_TELL_THE_RATE,
                "mininterval": _SECONDS_BETWEEN_LOG_LINES,
                "bar_format": _LOG_LINE,
            }
        self.close()
        self._stage, self._bar = stage, self.enter_context(tqdm(**options))
