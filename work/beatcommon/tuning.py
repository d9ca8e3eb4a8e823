"""Settings that save up to a quarter of the time, but that only a process's owner may make."""

import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


@contextmanager
def tuned_for_a_short_life() -> Iterator[None]:
    # Imports make many objects and no garbage, and a fork's collection copies them all.
    gc.set_threshold(200_000)
    _reuse_freed_memory()
    yield
    # Or Python would go through them all once more as it ends.
    gc.freeze()


def _reuse_freed_memory() -> None:
    """glibc would hand each record's arrays back to the kernel, and fault in new pages."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 128 << 20)
