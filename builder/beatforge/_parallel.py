"""Work for several cores."""

import gc
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")
# More would add memory and save little.
_MAX_PROCESSES = 4


def map_in_processes(
    function: Callable[[_Item], _Outcome], items: Iterable[_Item]
) -> Iterator[_Outcome]:
    """Like `map`. Forks, as a fresh process would take longer to import wfdb than to use it."""
    # Otherwise each collection in a child touches, and so copies, every page of the imports.
    gc.freeze()
    # Having freed one large block, glibc keeps smaller ones for reuse (see mallopt(3)). That
    # halves the page faults of array work.
    bytes(30_000_000)
    pool = ProcessPoolExecutor(
        min(os.cpu_count() or 1, _MAX_PROCESSES),
        multiprocessing.get_context("fork"),
        signal.signal,
        (signal.SIGINT, signal.SIG_IGN),
    )
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)
