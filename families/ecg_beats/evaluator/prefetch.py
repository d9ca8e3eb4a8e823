"""Prepares the next records while the solution starts up, or works on this one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from beatkit import Record

_Source = TypeVar("_Source")
# Fixed, so that memory does not grow with the number of records.
_RECORDS_AHEAD = 8


def prefetched(make: Callable[[_Source], Record], sources: Iterable[_Source]) -> Iterator[Record]:
    """Like `map`, but the work begins at once."""
    pool = ThreadPoolExecutor(2)
    futures = (pool.submit(make, source) for source in sources)
    ahead = deque(islice(futures, _RECORDS_AHEAD))

    def results() -> Iterator[Record]:
        with pool:
            while ahead:
                yield ahead.popleft().result()
                ahead.extend(islice(futures, 1))

    return results()
