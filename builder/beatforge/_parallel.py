"""Spreads work over several cores."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from typing import TypeVar

from beatcommon.machine import cores
from beatcommon.stopping import STOP_SIGNALS

_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")
# More workers would add memory and save little time.
_MAX_WORKERS = 4


def worker_count() -> int:
    return min(cores(), _MAX_WORKERS)


def map_in_processes(
    function: Callable[[_Item], _Outcome], items: Iterable[_Item]
) -> Iterator[_Outcome]:
    """Apply a function to each item in forked processes, and yield the results in order.

    A fresh process would take longer to import wfdb than to use it. Threads are used instead on
    Windows, in a program that has other threads, whose locks a fork would copy and wait on, and in
    a worker of `multiprocessing.Pool`, which may not start processes.
    """
    pool = _pool(worker_count())
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)


def _pool(workers: int) -> Executor:
    can_fork = "fork" in multiprocessing.get_all_start_methods()
    if not can_fork or threading.active_count() > 1 or multiprocessing.current_process().daemon:
        return ThreadPoolExecutor(workers)
    return ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _follow_the_parent)


def _follow_the_parent() -> None:
    """Set up a worker so that it leaves signals to its parent, and exits when the parent does."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    # Leave the process group. A worker that Ctrl-C ended halfway through a reply would leave the
    # pool waiting for the rest.
    os.setpgrp()

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
