"""Runs a solution several times at once."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from typing import Any

from beatcommon.limits import Limits
from beatkit._local import Launcher, Solution
from beatkit._progress import Progress
from beatkit.protocol import SolutionClient

_SECONDS_BETWEEN_DRAWS = 0.5


@dataclass(frozen=True)
class Pool:
    threads: ThreadPoolExecutor
    progress: Progress
    _launcher: Launcher
    _seconds: int

    def running(
        self, title: str, *, passes: int = 1, quietly: bool = False
    ) -> AbstractContextManager[SolutionClient]:
        """The solution's output is shown under `title`. Each pass gets the judge's time."""

        def echo(text: str) -> None:
            if not quietly:
                self.progress.say(f"{title}| {text.rstrip().rpartition(chr(13))[2]}")

        return self._launcher.running(self._seconds * passes, echo)

    def finish(self, futures: Sequence[Future[Any]]) -> None:
        """Wait for all, or raise the first failure."""
        while True:
            done, pending = wait(futures, _SECONDS_BETWEEN_DRAWS, FIRST_EXCEPTION)
            for future in futures:
                if future in done:
                    future.result()
            if not pending:
                return
            self.progress.advance(0)


def _cores() -> int:
    affinity: Callable[[int], set[int]] | None = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


@contextmanager
def open_pool(
    solution: Solution, limits: Limits, runs: int, jobs: int | None, steps: int
) -> Iterator[Pool]:
    at_once = min(runs, jobs or _cores())
    threads = max(1, min(limits.cores, _cores() // at_once))
    # A run that has less than the judge's cores gets as much more time.
    seconds = math.ceil(limits.seconds * max(1, limits.cores * at_once / _cores()))
    with (
        closing(Progress(steps)) as progress,
        Launcher(solution, limits, threads, strict=False) as launcher,
    ):
        executor = ThreadPoolExecutor(at_once)
        try:
            yield Pool(executor, progress, launcher, seconds)
        finally:
            launcher.stop()
            executor.shutdown(cancel_futures=True)
