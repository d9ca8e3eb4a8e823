"""What only the owner of the process may do. It saves a quarter of a build's time."""

import ctypes
import gc
import os
import signal
import sys
from collections.abc import Callable

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def run_as_owner(main: Callable[[], int]) -> int:
    # Importing pandas makes many objects and no garbage, and a fork's collection copies them all.
    gc.set_threshold(200_000)
    # Or OpenBLAS's threads spin on the other cores as NumPy is imported.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    _reuse_freed_memory()
    # Before and after the command there is nothing to unwind, and so no traceback to show.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    status = main()
    gc.freeze()
    return status


def _reuse_freed_memory() -> None:
    """glibc would hand each record's arrays back to the kernel, and fault in new pages."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 128 << 20)
