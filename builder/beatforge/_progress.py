"""How long work tells where it stands, and the bars that the command line draws of that."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

Progress = Callable[[str, int, int], object]
"""Called with the name of a stage, the steps done, and the steps in all."""
SECONDS_TO_TELL_THE_RATE = 10.0
_SLOW_BYTES_A_SECOND = 100_000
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
    """In this run."""
    seconds: float
    seconds_to_wait: float
    """Before the next attempt."""
    other_source: str | None
    """One to try if this is slow."""


@runtime_checkable
class ShowsTraffic(Protocol):
    """A `Progress` that takes a download's bytes in place of its count of files."""

    def show_traffic(self, traffic: Traffic) -> None: ...


class Bars(ExitStack):
    """One for each stage, on a terminal. A log gets only a line now and then."""

    def __init__(self) -> None:
        super().__init__()
        self._stage: object = None
        self._bar: Any = None
        self._has_advised = False

    def __call__(self, stage: str, done: int, total: int) -> None:
        if self._stage != (stage, total):
            self._open((stage, total), total=total, desc=stage, unit="")
        self._bar.update(done - self._bar.n)

    def show_traffic(self, traffic: Traffic) -> None:
        self._advise(traffic)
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

    def _advise(self, traffic: Traffic) -> None:
        if self._has_advised or traffic.seconds < SECONDS_TO_TELL_THE_RATE:
            return
        rate = traffic.received / traffic.seconds
        if rate < _SLOW_BYTES_A_SECOND and traffic.other_source:
            from tqdm import tqdm

            self._has_advised = True
            tqdm.write(
                f"This source gives {rate / 1000:.0f} kB/s. Ctrl-C loses nothing, and PhysioNet's"
                f" open mirror may be faster: --source {traffic.other_source} (in make, SOURCE=)",
                file=sys.stderr,
            )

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
