"""Work for several cores."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")
# More would add memory and save little.
_MAX_WORKERS = 4


def map_in_processes(
    function: Callable[[_Item], _Outcome], items: Iterable[_Item]
) -> Iterator[_Outcome]:
    """Like `map`. Forks, as a fresh process would take longer to import wfdb than to use it.

    A program that runs other threads gets threads instead: a fork would copy the locks that
    they hold, and could wait on one for ever.
    """
    pool = _pool(min(os.cpu_count() or 1, _MAX_WORKERS))
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)


def _pool(workers: int) -> Executor:
    if threading.active_count() > 1:
        return ThreadPoolExecutor(workers)
    ignore_interrupts = signal.signal, (signal.SIGINT, signal.SIG_IGN)
    return ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), *ignore_interrupts)
